"""Making a study from a data set, and from what systems made of it."""

import logging
import random
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from itertools import compress
from pathlib import Path

from more_itertools import unique_everseen

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import BOTH, Example, Photo, Source, Use, sources_of
from groundnli.core.generators import Decoding
from groundnli.core.labels import gold_name
from groundnli.core.messages import counted
from groundnli.core.validation import Requirements
from groundnli.evaluation.evaluating import verdicts_of
from groundnli.evaluation.generated.evaluating import write_one_each
from groundnli.evaluation.predictions import predicted_sentences
from groundnli.evaluation.statistics.comparison import only_right
from groundnli.formats.photos import photo_problem
from groundnli.formats.rows import read_lines
from groundnli.jobs.datasets import Dataset
from groundnli.loading import JudgeSpec, build_generator, load_side
from groundnli.research.studies.design import (
    PHOTO,
    TAGS,
    TEXT,
    Choice,
    Design,
    Item,
    Kind,
    Trial,
    latin_square,
    shared_out,
)
from groundnli.research.studies.folder import StudyFolder

log = logging.getLogger(__name__)

_FEWEST_SPARES = 5
_PREMISE: frozenset[Source] = frozenset({"premise"})


@dataclass(frozen=True)
class StudyMaker:
    data: Dataset
    folder: StudyFolder
    items: int
    people: int
    seed: int

    def rating(self, systems: Mapping[str, str], shown: Mapping[str, Use]) -> Design:
        """systems: for each condition, a generator or a file of its sentences."""
        generators = {
            name: build_generator(system, JudgeSpec(), Decoding(), rate=False)
            for name, system in systems.items()
            if not Path(system).is_file()
        }
        rows = list(self.data.file.read())
        in_data = frozenset().union(*(row.sources for row in rows))
        shows = {
            name: generators[name].sources if name in generators else in_data for name in systems
        }
        shows |= {name: sources_of(use) for name, use in shown.items()}
        needed = frozenset().union(*shows.values())
        usable, skipped = self.data.usable(Requirements(needed, needed), labels=["entailment"])
        skipped.report()
        examples = self._sample(list(unique_everseen(usable, lambda e: (e.photo_key, e.premise))))
        sentences = {
            name: write_one_each(generators[name], examples)
            if name in generators
            else predicted_sentences(Path(system), rows, examples)
            for name, system in systems.items()
        }
        is_said = [all(map(str.strip, own)) for own in zip(*sentences.values(), strict=True)]
        if not any(is_said):
            raise GroundnliError("No item has a sentence in every condition.")
        if not all(is_said):
            log.warning(
                "Left out, for an empty sentence: %s.", counted(is_said.count(False), "item")
            )
        examples = list(compress(examples, is_said))
        sentences = {name: list(compress(own, is_said)) for name, own in sentences.items()}
        return self._create(
            "rating",
            examples,
            sentences,
            shows,
            latin_square(len(examples[: self.items]), list(systems)),
        )

    def tagging(self, tag_list: Path | None) -> Design:
        usable, skipped = self.data.usable(Requirements(_PREMISE, _PREMISE))
        skipped.report()
        choices = _read_tags(tag_list) if tag_list else None
        return self._shared("tagging", self._sample(usable), {TAGS: _PREMISE}, choices)

    def mismatch(self, text_model: str, photo_model: str) -> Design:
        a, b = (
            list(load_side(side, JudgeSpec().for_snli()).values())
            for side in (text_model, photo_model)
        )
        runs, skipped = verdicts_of([*a, *b], self.data)
        skipped.report()
        spoiled = [
            runs[0][place].example for place in only_right(runs[: len(a)], runs[len(a) :])["a"]
        ]
        examples = [e for e in spoiled if e.premise and e.image and not photo_problem(e.image)]
        if not examples:
            raise GroundnliError(
                f"{text_model} alone is right on {counted(len(spoiled), 'pair')}, and none has "
                "its photo and premise."
            )
        return self._shared("mismatch", self._sample(examples), {TEXT: _PREMISE, PHOTO: BOTH})

    def _sample(self, examples: Sequence[Example]) -> list[Example]:
        """The items, and after them the spares."""
        if len(examples) < self.items:
            log.warning("The study has only %s: no more qualify.", counted(len(examples), "item"))
        draw = random.Random(self.seed).sample
        chosen = draw(range(len(examples)), min(self.items, len(examples)))
        rest = sorted(set(range(len(examples))).difference(chosen))
        spares = draw(rest, min(max(_FEWEST_SPARES, self.items // 5), len(rest)))
        return [examples[place] for place in (*chosen, *spares)]

    def _shared(
        self,
        kind: Kind,
        examples: Sequence[Example],
        steps: Mapping[str, frozenset[Source]],
        choices: list[Choice] | None = None,
    ) -> Design:
        claims = dict.fromkeys(steps, [example.claim for example in examples])  # noqa: RUF024
        groups = shared_out(len(examples[: self.items]), self.people, list(steps))
        return self._create(kind, examples, claims, steps, groups, choices)

    def _create(
        self,
        kind: Kind,
        examples: Sequence[Example],
        sentences: Mapping[str, Sequence[str]],
        shows: Mapping[str, frozenset[Source]],
        groups: list[list[Trial]],
        choices: list[Choice] | None = None,
    ) -> Design:
        texts = tomllib.loads((files("groundnli.research.studies") / "texts.toml").read_text())
        has_ids = len({example.id for example in examples} - {None}) == len(examples)
        photos: dict[str, Photo] = {}
        items = []
        for place, example in enumerate(examples):
            name = f"{place + 1}.jpg"
            if example.image and any("image" in sources for sources in shows.values()):
                photos[name] = example.image
            items.append(
                Item(
                    id=str(example.id if has_ids else example.origin),
                    premise=example.premise,
                    photo=name if name in photos else None,
                    label=None if example.label is None else gold_name(example.label),
                    sentences={condition: own[place] for condition, own in sentences.items()},
                )
            )
        design = Design(
            kind=kind,
            instructions=texts[kind]["instructions"],
            consent=texts["consent"],
            items=items[: self.items],
            spares=items[self.items :],
            shows={condition: sorted(sources) for condition, sources in shows.items()},
            choices=choices or texts[kind]["choices"],
            groups=groups,
            seed=self.seed,
        )
        self.folder.create(design, photos)
        return design


def _read_tags(path: Path) -> list[Choice]:
    """One tag a line, with its meaning after a colon or a tab."""
    choices = {}
    for number, line in read_lines(path):
        name, meaning, *_ = [*map(str.strip, re.split("[:\t]", line, maxsplit=1)), ""]
        if re.search("[,;|]", name):
            raise GroundnliError(
                f"{path}, row {number}: write one tag, then a colon and its meaning."
            )
        if name:
            choices[name] = Choice(name=name, meaning=meaning)
    if not choices:
        raise GroundnliError(f"{path} lists no tags.")
    return list(choices.values())
