"""Finding a recipe, and resolving it to settings."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from groundnli.core.errors import GroundnliError, first_line
from groundnli.core.messages import option
from groundnli.formats.rows import open_text
from groundnli.trained.recipes.settings import Settings

_FOLDER = Path(__file__).with_name("shipped")
_BASE_OF_MODEL = {"encoder": "bilstm", "bimpm": "bimpm", "generator": "gen-text", "probe": "probe"}


@dataclass(frozen=True)
class Recipe:
    name: str
    about: str
    settings: Settings


def recipe_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def load_recipe(name: str, overrides: Mapping[str, str] | None = None) -> Recipe:
    """A shipped recipe or a TOML file, with `--set` values, which are text, over it."""
    path = _find(name, Path())
    values = _read(path)
    about = str(values.pop("about", ""))
    for key, text in (overrides or {}).items():
        is_list = isinstance(values.get(key), list)
        items = (item.strip(" \"'") for item in text.strip("[] ").split(","))
        values[key] = list(filter(None, items)) if is_list else text.strip("\"'")
    try:
        return Recipe(path.stem, about, TypeAdapter(Settings).validate_python(values))
    except ValidationError as error:
        raise GroundnliError(f"{name}: {_complaint(error, values)}") from None


def load_recipes(names: Sequence[str], overrides: Mapping[str, str]) -> list[Recipe]:
    """Each takes the `--set` values that it has a setting for. One that none has is an error."""
    keys = [load_recipe(name).settings.model_dump().keys() for name in names]
    unknown = set(overrides).difference(*keys)
    return [
        load_recipe(name, {k: v for k, v in overrides.items() if k in known or k in unknown})
        for name, known in zip(names, keys, strict=True)
    ]


def _find(name: str, beside: Path) -> Path:
    if name in recipe_names():
        return _FOLDER / f"{name}.toml"
    if (beside / name).is_file():
        return beside / name
    raise GroundnliError(
        f'"{name}" is neither a recipe nor a TOML file.{_suggest(name, recipe_names())} '
        f"See `groundnli train {option('list')}`."
    )


def _read(path: Path, children: tuple[Path, ...] = ()) -> dict[str, Any]:
    if path.resolve() in children:
        raise GroundnliError(f"{path} extends itself.")
    try:
        with open_text(path) as file:
            values = tomllib.loads(file.read())
    except tomllib.TOMLDecodeError as error:
        raise GroundnliError(f"{path} is not valid TOML: {error}.") from None
    parent = values.pop("extends", None) or _BASE_OF_MODEL.get(str(values.get("model")))
    if parent is None:
        raise GroundnliError(f'{path} must name a recipe to start from, as in extends = "bimpm".')
    parent_path = _find(str(parent), path.parent)
    if parent_path == path and path.parent == _FOLDER:
        return values
    return _read(parent_path, (*children, path.resolve())) | {"about": ""} | values


def _complaint(error: ValidationError, values: Mapping[str, Any]) -> str:
    problems = error.errors()
    unknown = [str(p["loc"][1]) for p in problems if p["type"] == "extra_forbidden"]
    if unknown:
        known = [key for key in values if key not in unknown]
        hint = _suggest(unknown[0], known) or f" It has {', '.join(known)}."
        return f'there is no setting "{unknown[0]}".{hint}'
    if len(problems[0]["loc"]) > 1:
        return f"{problems[0]['loc'][1]} = {problems[0]['input']!r}: {problems[0]['msg']}."
    return f"{first_line(error).removeprefix(str(values['model']) + ': ')}."


def _suggest(word: str, known: list[str]) -> str:
    return "".join(f' Did you mean "{match}"?' for match in get_close_matches(word, known, n=1))
