"""Writing an ONNX graph as one would write the formula."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from torch import Tensor, nn

_OPSETS = {"": 23, "com.microsoft": 1}
_IR_VERSION = 11


class Graph:
    def __init__(self, weight_bits: int | None) -> None:
        """With no `weight_bits`, its linear layers stay in float32."""
        self.weight_bits = weight_bits
        opsets = [helper.make_opsetid(*opset) for opset in _OPSETS.items()]
        self._model = onnx.ModelProto(ir_version=_IR_VERSION, opset_import=opsets)
        self._graph = self._model.graph

    def input(self, name: str, dtype: type, *shape: int | str) -> "Value":
        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._graph.input.append(helper.make_tensor_value_info(name, element, shape))
        return Value(self, name)

    def output(self, name: str, value: "Value") -> None:
        self._graph.node.append(helper.make_node("Identity", [value.name], [name]))
        self._graph.output.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None))

    def constant(self, content: Any) -> "Value":
        """Tensors of real numbers, and Python's floats, are stored in float32."""
        if isinstance(content, Tensor):
            content = (content.float() if content.is_floating_point() else content).numpy(
                force=True
            )
        array = np.asarray(content, np.float32 if isinstance(content, float) else None)
        name = f"constant{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return Value(self, name)

    def apply(self, operator: str, *inputs: Any, outputs: int = 1, **options: Any) -> list["Value"]:
        """An input that is not a `Value` becomes a constant, and None is left out."""
        names = [
            "" if own is None else (own if isinstance(own, Value) else self.constant(own)).name
            for own in inputs
        ]
        made = [f"value{len(self._graph.node)}.{place}" for place in range(outputs)]
        domain, _, operator = operator.rpartition(".")
        self._graph.node.append(helper.make_node(operator, names, made, domain=domain, **options))
        return [Value(self, name) for name in made]

    def embedded(self, table: nn.Embedding, tokens: "Value") -> "Value":
        rows = self.constant(table.weight.half().numpy(force=True)).then("Gather", tokens)
        return rows.then("Cast", to=onnx.TensorProto.FLOAT)

    def save(self, path: Path) -> None:
        onnx.save(self._model, path, save_as_external_data=True, location=f"{path.stem}.weights")


@dataclass(frozen=True)
class Value:
    graph: Graph
    name: str

    def then(self, operator: str, *inputs: Any, **options: Any) -> "Value":
        """The result of an ONNX operator, with this as its first input."""
        return self.graph.apply(operator, self, *inputs, **options)[0]

    def split(self, *widths: int) -> list["Value"]:
        return self.graph.apply("Split", self, widths, outputs=len(widths), axis=-1)

    def reshape(self, *shape: int) -> "Value":
        """A zero keeps that axis as it is."""
        return self.then("Reshape", shape)

    def transpose(self, *axes: int) -> "Value":
        return self.then("Transpose", perm=axes)

    def layer_norm(self, norm: nn.LayerNorm) -> "Value":
        return self.then("LayerNormalization", norm.weight, norm.bias, epsilon=norm.eps)

    def __add__(self, other: Any) -> "Value":
        return self.then("Add", other)

    def __mul__(self, other: Any) -> "Value":
        return self.then("Mul", other)

    def __matmul__(self, other: Any) -> "Value":
        return self.then("MatMul", other)


def stacked(values: Sequence[Value]) -> Value:
    first, *rest = (value.then("Unsqueeze", [0]) for value in values)
    return first.then("Concat", *rest, axis=0)
