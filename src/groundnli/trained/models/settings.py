"""What shapes each family of model. The recipes hold the values. This file needs no torch."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, PositiveInt

from groundnli.core.examples import Source

Activation = Literal["relu", "tanh", "sigmoid"]
Operation = Literal["mul", "add"]
Strategy = Literal["full", "max-pooling", "attentive", "max-attentive"]
Matching = Literal["HP", "HI", "PI"]
"""Two of the hypothesis, the premise and the image."""


class Shape(BaseModel, frozen=True, extra="forbid"):
    @property
    def sources(self) -> frozenset[Source]:
        raise NotImplementedError


class _ClassifierShape(Shape, frozen=True):
    hidden: PositiveInt
    head_width: PositiveInt
    activation: Activation
    dropout: Annotated[float, Field(ge=0, lt=1)]


class EncoderShape(_ClassifierShape, frozen=True):
    premise: bool
    pooling: Literal["max", "last"]
    fusion: Literal["none", "merge", "init", "par", "attend"]
    fuse_with: Literal["hypothesis", "premise", "both"]
    operation: Operation
    product: bool | None = None
    """Whether the head also gets p*h. Left unset, it does only where there is no photo."""

    @property
    def has_product(self) -> bool:
        return self.premise and (self.fusion == "none" if self.product is None else self.product)

    @property
    def sources(self) -> frozenset[Source]:
        return _sources(premise=self.premise, image=self.fusion != "none")


class BimpmShape(_ClassifierShape, frozen=True):
    matchings: Annotated[tuple[Matching, ...], Field(min_length=1)]
    strategies: Annotated[tuple[Strategy, ...], Field(min_length=1)]
    perspectives: PositiveInt
    character_width: PositiveInt
    aggregation: Literal["lstm", "max"]
    aggregation_width: PositiveInt

    @property
    def sources(self) -> frozenset[Source]:
        matched = "".join(self.matchings)
        return _sources(premise="P" in matched, image="I" in matched)


class GeneratorShape(Shape, frozen=True):
    premise: bool
    fusion: Literal["none", "init", "merge", "attend"]
    hidden: PositiveInt
    dropout: Annotated[float, Field(ge=0, lt=1)]

    @property
    def sources(self) -> frozenset[Source]:
        return _sources(premise=self.premise, image=self.fusion != "none")


def _sources(*, premise: bool, image: bool) -> frozenset[Source]:
    read: dict[Source, bool] = {"premise": premise, "image": image}
    return frozenset(source for source in read if read[source])
