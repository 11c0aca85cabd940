"""Every setting that a recipe can hold, for each family of model."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from groundnli.core.examples import Source
from groundnli.core.labels import Label
from groundnli.trained.models.settings import BimpmShape, EncoderShape, GeneratorShape, Shape


class _Schedule(Shape, frozen=True, allow_inf_nan=False):
    epochs: PositiveInt
    patience: NonNegativeInt
    batch_size: PositiveInt
    learning_rate: Annotated[float, Field(gt=0)]
    l2: Annotated[float, Field(ge=0)]
    precision: Literal["auto", "float32"]


class WordSettings(_Schedule, frozen=True):
    """For the models that learn their own reading of words."""

    word_vectors: str
    word_width: PositiveInt
    freeze_word_vectors: bool
    min_count: PositiveInt
    max_vocabulary: PositiveInt
    max_tokens: PositiveInt
    backbone: str


class EncoderSettings(WordSettings, EncoderShape, frozen=True):
    model: Literal["encoder"]

    @model_validator(mode="after")
    def _photo_has_a_place(self) -> Self:
        if self.fusion in ("par", "attend") and self.fuse_with != "both":
            raise ValueError(f'one BiLSTM reads both sentences, so "{self.fusion}" fuses with both')
        if self.fuse_with == "premise" and not self.premise:
            raise ValueError('fuse_with = "premise" needs premise = true')
        return self


class BimpmSettings(WordSettings, BimpmShape, frozen=True):
    model: Literal["bimpm"]

    @model_validator(mode="after")
    def _claim_is_read(self) -> Self:
        if self.matchings == ("PI",):
            raise ValueError("matchings must hold HP or HI, or the claim is never read")
        return self


class GeneratorSettings(WordSettings, GeneratorShape, frozen=True):
    model: Literal["generator"]
    labels: Annotated[tuple[Label, ...], Field(min_length=1)]

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if not self.premise and self.fusion != "merge":
            raise ValueError('premise = false needs fusion = "merge"')
        if len(self.labels) > 1 and self.fusion != "attend":
            raise ValueError('only fusion = "attend" is told the label, so name just one')
        return self


class ProbeSettings(_Schedule, frozen=True):
    model: Literal["probe"]
    vision_model: str
    scorer_version: Literal[1]
    depth: Annotated[float, Field(gt=0, le=1)]

    @property
    def sources(self) -> frozenset[Source]:
        return frozenset({"image"})


Settings = Annotated[
    EncoderSettings | BimpmSettings | GeneratorSettings | ProbeSettings,
    Field(discriminator="model"),
]
