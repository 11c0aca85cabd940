"""The guard that every command puts on its outputs before it starts to work."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from typer import Context

from groundnli.core.errors import GroundnliError
from groundnli.formats.files.captioned_folders import CAPTION_EXTENSIONS
from groundnli.formats.shards import shards_of
from groundnli.runtime.files import PHOTO_EXTENSIONS, locked, refuse_overlap

_OUTPUT_PARAMETERS = "output out report explain plot write_foils rejected export decisions".split()
_READ_FROM_FOLDERS = """run.json vocabulary.json model.safetensors config.json study.json
answers.sqlite train.tsv dev.tsv test.tsv hard.tsv hard_ids.txt""".split()
"""The files of a run, a model, a study and a corpus."""


def claim_outputs(context: Context, *outputs: Path | None, inputs: Iterable[Path] = ()) -> None:
    """Refuse outputs that overlap each other or an input, and lock them until the command ends.

    The inputs are whatever the command's other parameters name, so that a new option is protected
    from the start. `inputs` adds those that the command line does not show.
    """
    paths = [path for path in outputs if path]
    refuse_overlap(paths, chain(inputs, _named_files(context, paths)))
    for path in paths:
        context.with_resource(locked(path))


def _named_files(context: Context, outputs: list[Path]) -> Iterator[Path]:
    media = [p for p in outputs if p.suffix.lower() in (*PHOTO_EXTENSIONS, *CAPTION_EXTENSIONS)]
    for parameter, path in _named_paths(context):
        yield from (path, Path(f"{path}.review"), *(path / name for name in _READ_FROM_FOLDERS))
        with suppress(GroundnliError, OSError, ValueError):  # It may be a claim, and no path.
            yield from (file for file in media if path.resolve() in file.resolve().parents)
            if parameter != "images":
                yield from shards_of(path)


def _named_paths(context: Context) -> Iterator[tuple[str, Path]]:
    """Each parameter with its value, and with each path in `a.tsv,b.tsv` or `NAME=FILE`."""
    for name, given in context.params.items():
        for value in given if isinstance(given, list | tuple) else [given]:
            if isinstance(value, str | Path) and name not in _OUTPUT_PARAMETERS:
                texts = {str(value), str(value).partition("=")[2], *str(value).split(",")}
                yield from ((name, Path(text.strip())) for text in texts if text.strip())
