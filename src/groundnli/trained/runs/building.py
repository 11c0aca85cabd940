"""From settings to a model."""

from collections.abc import Sequence

import torch
from torch import nn

from groundnli.core.errors import GroundnliError
from groundnli.trained.models.bimpm import Bimpm
from groundnli.trained.models.encoders import EncoderClassifier
from groundnli.trained.models.inputs import Sizes
from groundnli.trained.models.probe import Probe
from groundnli.trained.models.seq2seq import AttendingWriter, MergingWriter
from groundnli.trained.recipes.settings import (
    BimpmSettings,
    EncoderSettings,
    GeneratorSettings,
    ProbeSettings,
    Settings,
    WordSettings,
)
from groundnli.trained.runs.batching import Collator
from groundnli.trained.runs.items import Item
from groundnli.trained.words.vectors import starting_vectors
from groundnli.trained.words.vocabulary import END, Vocabulary


def build_model(settings: Settings, sizes: Sizes) -> nn.Module:
    match settings:
        case EncoderSettings():
            return EncoderClassifier(settings, sizes)
        case BimpmSettings():
            return Bimpm(settings, sizes)
        case GeneratorSettings():
            writer = AttendingWriter if settings.fusion == "attend" else MergingWriter
            return writer(settings, sizes)
        case ProbeSettings():
            return Probe(sizes)


def build_collator(
    settings: Settings, vocabulary: Vocabulary, sizes: Sizes, device: torch.device
) -> Collator:
    reads_regions = "image" in settings.sources and (
        isinstance(settings, BimpmSettings) or getattr(settings, "fusion", None) == "attend"
    )
    return Collator(vocabulary, device, reads_regions, sizes.written_words)


def untrained_model(
    settings: Settings, items: Sequence[Item]
) -> tuple[nn.Module, Vocabulary, Sizes]:
    """A model that is ready to be trained on `items`."""
    features = items[0].features
    widths = (
        {} if features is None else {n: features[n].shape[-1] for n in features.dtype.names or ()}
    )
    photo_widths = widths.get("pooled", 0), widths.get("regions", 0)
    if not isinstance(settings, WordSettings):
        vocabulary, sizes = Vocabulary([]), Sizes(0, 0, *photo_widths)
        probe = Probe(sizes)
        probe.standardise_by(
            build_collator(settings, vocabulary, sizes, torch.device("cpu"))(items).pooled
        )
        return probe, vocabulary, sizes
    sentences = (sentence for item in items for sentence in (item.premise, item.claim))
    vocabulary = Vocabulary.count(sentences, settings.min_count, settings.max_vocabulary)
    written: list[str] = []
    if isinstance(settings, GeneratorSettings):
        # What it can write depends on the hypotheses alone, so that perplexities compare.
        claims = (item.claim for item in items)
        written = Vocabulary.count(claims, settings.min_count, settings.max_vocabulary).words
        if len(written) == END + 1:
            raise GroundnliError(
                f"No word occurs {settings.min_count} times in the claims. Set a lower min_count."
            )
        vocabulary = Vocabulary(list(dict.fromkeys([*written, *vocabulary.words])))
    vectors = starting_vectors(settings.word_vectors, vocabulary, settings.word_width)
    sizes = Sizes(len(vocabulary), vectors.shape[1], *photo_widths, len(written))
    model = build_model(settings, sizes)
    words = model.get_parameter("words.weight")
    words.detach().copy_(vectors)
    words.requires_grad_(not settings.freeze_word_vectors)
    return model, vocabulary, sizes
