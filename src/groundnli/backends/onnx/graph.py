"""Writing an ONNX graph as one would write the formula."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from onnx import helper, numpy_helper

from groundnli.backends.onnx.checkpoint import Module

_OPSETS = {"": 23, "com.microsoft": 1}
_IR_VERSION = 11
_MAX_INLINE_BYTES = 1024
_ALIGNMENT = 64


def write_graph(path: Path, weight_bits: int | None, build: Callable[["Graph"], None]) -> None:
    """Write the graph to `path`, and its weights to a file beside it."""
    with path.with_suffix(".weights").open("wb") as weights_file:
        graph = Graph(weight_bits, weights_file)
        build(graph)
    onnx.save(graph.model, path)


class Graph:
    """Weights go to their file as they are added, so memory never holds the whole model."""

    def __init__(self, weight_bits: int | None, weights_file: BinaryIO) -> None:
        """With no `weight_bits`, its linear layers stay in float32."""
        self.weight_bits, self._weights_file = weight_bits, weights_file
        opsets = [helper.make_opsetid(*opset) for opset in _OPSETS.items()]
        self.model = onnx.ModelProto(ir_version=_IR_VERSION, opset_import=opsets)
        self._graph = self.model.graph

    def input(self, name: str, dtype: type, *shape: int | str) -> "Value":
        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._graph.input.append(helper.make_tensor_value_info(name, element, shape))
        return Value(self, name)

    def optional_input(self, name: str, default: Any) -> "Value":
        """An input whose empty axes may have any length."""
        self._graph.initializer.append(numpy_helper.from_array(default, name))
        return self.input(name, default.dtype, *(n or f"{name}.length" for n in default.shape))

    def output(self, name: str, value: "Value") -> None:
        self._graph.node.append(helper.make_node("Identity", [value.name], [name]))
        self._graph.output.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None))

    def constant(self, content: Any) -> "Value":
        """A Python float is stored in float32."""
        array = np.asarray(content, np.float32 if isinstance(content, float) else None)
        name = f"constant{len(self._graph.initializer)}"
        is_small = array.nbytes <= _MAX_INLINE_BYTES
        tensor = numpy_helper.from_array(array, name) if is_small else self._external(array, name)
        self._graph.initializer.append(tensor)
        return Value(self, name)

    def apply(self, operator: str, *inputs: Any, outputs: int = 1, **options: Any) -> list["Value"]:
        """An input that is not a `Value` becomes a constant, and None is left out."""
        names = [
            "" if item is None else (item if isinstance(item, Value) else self.constant(item)).name
            for item in inputs
        ]
        results = [f"value{len(self._graph.node)}.{index}" for index in range(outputs)]
        domain, _, operator = operator.rpartition(".")
        node = helper.make_node(operator, names, results, domain=domain, **options)
        self._graph.node.append(node)
        return [Value(self, name) for name in results]

    def embed(self, embedding: Module, ids: "Value") -> "Value":
        """A quantized graph stores the table in float16."""
        table = embedding.weight.astype(np.float16 if self.weight_bits else np.float32, copy=False)
        return self.constant(table).then("Gather", ids).then("Cast", to=onnx.TensorProto.FLOAT)

    def _external(self, array: Any, name: str) -> onnx.TensorProto:
        file = self._weights_file
        file.write(bytes(-file.tell() % _ALIGNMENT))
        tensor = onnx.TensorProto(
            name=name,
            dims=array.shape,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=onnx.TensorProto.EXTERNAL,
        )
        where = {"location": Path(file.name).name, "offset": file.tell(), "length": array.nbytes}
        for key, value in where.items():
            tensor.external_data.add(key=key, value=str(value))
        file.write(np.ascontiguousarray(array).data)
        return tensor


@dataclass(frozen=True)
class Value:
    """A tensor in a graph."""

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

    def layer_norm(self, norm: Module, epsilon: float) -> "Value":
        return self.then("LayerNormalization", norm.weight, norm.bias, epsilon=epsilon)

    def __add__(self, other: Any) -> "Value":
        return self.then("Add", other)

    def __mul__(self, other: Any) -> "Value":
        return self.then("Mul", other)

    def __matmul__(self, other: Any) -> "Value":
        return self.then("MatMul", other)


def stack(values: Sequence[Value]) -> Value:
    first, *rest = (value.then("Unsqueeze", [0]) for value in values)
    return first.then("Concat", *rest, axis=0)
