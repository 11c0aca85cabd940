"""How a result points at the row of the input that it is about."""

import json
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

from groundnli.core.errors import GroundnliError
from groundnli.core.examples import Example, Pointer
from groundnli.formats.columns import first_release_columns
from groundnli.formats.examples import ExampleFile
from groundnli.formats.shards import root_of

FORMAT = 2
"""Version 2 added `columns`."""


def source_of(whole: ExampleFile, part: ExampleFile, results: Path) -> Pointer:
    """What the rows of `part` share. That is the whole input, or a shard of it."""
    options = {
        "images": whole.images and seen_from(results, whole.images),
        "columns": dict(whole.columns),
        "encoding": whole.encoding != "utf-8" and whole.encoding,
        "caption_per_line": whole.caption_per_line,
    }
    shared: Pointer = {"format": FORMAT, "input": seen_from(results, whole.path)}
    if shard := shard_name(whole, part):
        shared["shard"] = shard
    if given := {name: value for name, value in options.items() if value}:
        shared["options"] = json.dumps(given)
    return shared | {"columns": urlencode(whole.mapping, safe="*", errors="surrogatepass")}


def pointing(examples: Iterator[Example], shared: Pointer, part: ExampleFile) -> Iterator[Example]:
    """Gives each example that is read from `part` the source that points at its row."""
    shared = shared | {"fingerprint": part.fingerprint}
    for row, example in enumerate(examples, 1):
        # Nothing else holds the example yet, and copying it would take a sixth of the reading.
        object.__setattr__(example, "source", shared | {"row": row})
        yield example


def input_of(source: Pointer, results: Path, moved_to: Path | None = None) -> ExampleFile:
    """The input of a result, to be read by the very columns that it was judged by."""
    if int(source.get("format") or FORMAT) > FORMAT:
        raise GroundnliError(f"{results} was written by a later groundnli. Upgrade it.")
    options = json.loads(source.get("options") or "{}")
    file = ExampleFile(
        moved_to or _resolved(results, source["input"]),
        options.get("images") and _resolved(results, options["images"]),
        options.get("columns", {}),
        options.get("encoding", "utf-8"),
        caption_per_line=options.get("caption_per_line", False),
    )
    if not source.get("columns"):
        return replace(file, resolve=first_release_columns)
    mapping = dict(parse_qsl(source["columns"], errors="surrogatepass"))
    file.log_mapping(mapping)
    return replace(file, settled=mapping)


def shard_name(whole: ExampleFile, part: ExampleFile) -> str:
    return part.path.relative_to(root_of(whole.path)).as_posix() if whole.shards else ""


def seen_from(results: Path, path: Path) -> str:
    """Relative, so that a project can be moved; but not what lies plainly outside it."""
    folder = results.resolve().parent
    whole = path.parent.resolve() / path.name
    is_near = any(whole.is_relative_to(near) for near in (Path.cwd(), folder))
    if (path.is_absolute() and not is_near) or whole.anchor != folder.anchor:
        return whole.as_posix()
    return Path(os.path.relpath(whole, folder)).as_posix()


def _resolved(results: Path, name: str) -> Path:
    path = Path(os.path.normpath(results.resolve().parent / name))
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
