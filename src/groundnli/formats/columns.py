"""Deciding, once for an input, which columns hold its claims, questions and photos."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from groundnli.core.errors import GroundnliError
from groundnli.core.messages import option
from groundnli.formats import conversations
from groundnli.formats.conversations import as_turns, content_key, is_answer, is_conversation
from groundnli.formats.nesting import claims_at
from groundnli.formats.rows import column_key
from groundnli.formats.tables import Table

_CERTAIN_CLAIMS = ("claim", "hypothesis", "sentence2")
_CAPTIONS = ("caption", "captions", "text", "txt", "sentences", "comment", "raw")
_ANSWERS = ("answer", "response", "output", "prediction", "completion", "chosen", "rejected")
_ASIDES = ("comment", "raw")
"""Beside a caption, these hold something else."""
_CLAIM_LIKE = re.compile(
    r"(?:.* )?(?:caption|answer|response|output|completion|generation|pred|predict(?:ions?)?"
    r"|(?:generated|predicted|output|response|answer|model) text)(?: \w| \d+)?"
)
"""Matches the words of a name such as `model_answer` or `caption_2`."""
_NOT_A_CLAIM = re.compile(r"(?:gt|gold|ground|ref|reference|correct|expected|neg\w*|is|has|num) .*")
_LABEL_OR_NUMBER = re.compile(r"(?i)entailment|neutral|contradiction|true|false|[-+\d.e]*")
_ASKS = re.compile(
    r"(?i)\?|<image>|^\s*(?:what|how|which|who|where|why|is|are|does|please|describe|explain|name"
    r"|count|identify|list|tell|write|give|provide)\b"
)
_PAIRS = {"assistant": ("user", "human"), "output": ("input",), "answer": ("question",)}
"""The keys of an answer and its question, where a list has an object for each exchange."""
_QUESTIONS = ("instruction", "query", "userinput", "problem", "input")
_RETRIEVED = """retrievedcontexts retrievalcontext contexts context passages documents chunks
sourceinfo""".split()
"""Ragas', DeepEval's and other names for a premise, the most telling first."""
_PHOTOS = """images filename filepath path img imgpath jpg png webp jpeg imageid imageurl
url""".split()


def resolve_columns(table: Table) -> dict[str, str]:
    """The column or dotted path of each field. It is an error if two could be the claim."""
    columns = dict(table.columns)
    if "claim" not in table.chosen:
        columns.pop("claim", None)
        columns |= _claim_columns(table, columns)
    claim = columns.get("claim", "")
    if "premise" not in columns and (premises := _named(table, _RETRIEVED, columns)):
        columns["premise"] = premises[0]
    if question := _question_column(table, claim, columns):
        columns["question"] = question
    if "image" not in columns and (photo := _photo_column(table, columns)):
        columns["image"] = photo
    if "id" in columns and table.values(object_id := f"{columns['id']}.$oid"):
        columns["id"] = object_id  # FiftyOne's ids are MongoDB's.
    return columns


def first_release_columns(table: Table) -> dict[str, str]:
    """The columns that results with `source.format` 1 were read by. They store no mapping."""
    columns = dict(table.columns)
    if "claim" not in table.chosen:
        nested = ("conversations.*.value", "messages.*.content", "sentences.*.raw")
        others = ("captions", "txt", "sentences", "raw", "response", "output", "answer")
        claims = [
            *_named(table, _CERTAIN_CLAIMS, table.chosen),
            *_text_members(table)[:1],
            *filter(None, [columns.get("claim")]),
            *(path for path in nested if table.values(path)),
            *_named(table, others, columns),
        ]
        columns |= {"claim": claims[0]} if claims else {}
    if conversation := _conversation_around(table, columns.get("claim", "")):
        columns["question"] = conversation
    if not columns.keys() & {"image", "premise"} and (photos := _named(table, _PHOTOS, columns)):
        columns["image"] = photos[0]
    return columns


def _claim_columns(table: Table, taken: Mapping[str, str]) -> dict[str, str]:
    """The claim's column, with the question's where the layout settles both."""
    names = _named(table, _CERTAIN_CLAIMS, taken)
    layout: dict[str, str] = {}
    if names:
        names = _named(table, ["claim"], taken) or names
    elif "caption" in _text_members(table) and "caption" not in taken.values():
        return {"claim": "caption"}  # A caption file outranks the metadata beside it.
    else:
        names, layout = _narrowed(table, list(_candidates(table, taken)), "question" in taken)
    # Names that differ only in spelling are one column, unless a row has both.
    rivals = list({_key(name): name for name in reversed(names)}.values())[::-1]
    if len(rivals) == 1:
        rivals = max(
            ([n for n in names if n in row.cells] or rivals for row in table.head), key=len
        )
    if len(rivals) > 1:
        quoted = ", ".join(f'"{name}"' for name in rivals[:-1])
        raise GroundnliError(
            f'{table.path}: the claim could be in {quoted} or "{rivals[-1]}". Name one, as with '
            f"{option('columns', {'claim': rivals[-1]})}."
        )
    if [*map(_key, rivals)] == ["sentences"] and table.values(raw := f"{rivals[0]}.*.raw"):
        return {"claim": raw}  # Karpathy's split
    return layout | {"claim": rivals[0]} if rivals else {}


def _narrowed(
    table: Table, names: list[str], has_question: bool
) -> tuple[list[str], dict[str, str]]:
    """The candidates that a known layout leaves, and the question if it is one of the others."""
    keys, layout = {_key(name): name for name in names}, {}
    if (keys.keys() & _CAPTIONS).difference(_ASIDES):
        keys = {key: name for key, name in keys.items() if key not in _ASIDES}
    is_text_and_answer = len(keys) > 1 and keys.keys() & _CAPTIONS == {"text"}
    if is_text_and_answer and not has_question and _asks(table, keys["text"]):
        layout["question"] = keys.pop("text")  # LLaVA's question files
    if "actualoutput" in keys:  # DeepEval
        keys = {"actualoutput": keys["actualoutput"]}
    if keys.keys() == {"answer", "prediction"}:
        del keys["answer"]  # VLMEvalKit's reference
    if keys.keys() & _CAPTIONS:
        # An `answer` to a `text` may well be a number.
        kept = (*_CAPTIONS, "answer") if "text" in keys else _CAPTIONS
        keys = {key: name for key, name in keys.items() if key in kept or _has_words(table, name)}
    return [name for name in names if _key(name) in keys], layout


def _candidates(table: Table, taken: Mapping[str, str]) -> Iterator[str]:
    """Each column or path that could hold the claims."""
    members = _text_members(table)
    for name in table.names:
        if name in taken.values():
            continue
        words = " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", name)).lower()
        if path := _answers_path(table, name):
            yield path
        elif (
            _key(name) in (*_CAPTIONS, *_ANSWERS)
            or name in members
            or (_CLAIM_LIKE.fullmatch(words) and not _NOT_A_CLAIM.fullmatch(words))
        ):
            yield name


def _answers_path(table: Table, name: str) -> str | None:
    """The path to the answers, if the column holds conversations that end in one."""
    for cell in table.values(name):
        last = cell[-1] if isinstance(cell, list) and cell else None
        if last and is_answer(last):
            return f"{name}.*.{content_key(last)}"
        for answer, questions in _PAIRS.items():
            if isinstance(last, dict) and answer in last and last.keys() & questions:
                return f"{name}.*.{answer}"
    return None


def _question_column(table: Table, claim: str, columns: Mapping[str, str]) -> str | None:
    conversation = _conversation_around(table, claim)
    if chosen := table.chosen.get("question"):
        return conversation if conversation and chosen.startswith(f"{conversation}.*") else None
    if conversation and any(map(conversations.is_question, _turns(table, conversation))):
        return conversation
    parent, _, key = claim.rpartition(".")
    for path in (f"{parent}.{question}" for question in _PAIRS.get(key, ()) if parent):
        if table.values(path):
            return path
    if "question" in columns or column_key(claim) in (*_CERTAIN_CLAIMS, "caption", "captions"):
        return None
    prompts = (
        name
        for name in table.names
        if name != claim.partition(".")[0]
        and any(is_conversation(cell) and not is_answer(cell[-1]) for cell in table.values(name))
    )
    return next(iter([*prompts, *_named(table, _QUESTIONS, columns)]), conversation)


def _photo_column(table: Table, columns: Mapping[str, str]) -> str | None:
    question = columns.get("question", "")
    photos = [photo for turn in _turns(table, question) for photo in conversations.photos_of(turn)]
    if any(photos):
        return question
    # Beside a premise, a `url` or a `path` is more likely the text's.
    is_named_premise = "premise" in columns and _key(columns["premise"]) != "context"
    names = _PHOTOS[:1] if is_named_premise else _PHOTOS
    return next(iter(_named(table, names, columns)), None)


def _conversation_around(table: Table, claim: str) -> str | None:
    """The path of the list of turns that the claims are in, if they are in one."""
    for place, _ in (own for row in table.head for own in claims_at(row.cells, claim)):
        for depth, step in enumerate(place):
            path = ".".join(map(str, place[:depth]))
            if isinstance(step, int) and any(map(is_conversation, table.values(path))):
                return path
    return None


def _turns(table: Table, path: str) -> list[Any]:
    return [turn for prompt in table.values(path) for turn in as_turns(prompt) or ()]


def _named(table: Table, keys: Sequence[str], taken: Mapping[str, str]) -> list[str]:
    """The free columns that have these names, in the order of `keys`."""
    free = [name for name in table.names if name not in taken.values()]
    return [name for key in keys for name in free if _key(name) == key]


def _key(name: str) -> str:
    """Equal for `Caption`, `caption` and `caption (2)`, which is a header's second `caption`."""
    return re.sub(r"\(\d+\)$", "", column_key(name))


def _text_members(table: Table) -> list[str]:
    """The cells that are whole text files of a tar's samples or of a folder, in their order."""
    names = (
        name
        for row in table.head
        for name, member in row.members.items()
        if isinstance(row.cells[name], str) and not member.lower().endswith(".json")
    )
    return list(dict.fromkeys(names))


def _asks(table: Table, name: str) -> bool:
    texts = list(map(str, table.values(name)))
    return 2 * sum(bool(_ASKS.search(text)) for text in texts) >= len(texts)


def _has_words(table: Table, name: str) -> bool:
    """False for a column of labels or scores, such as a classifier's `prediction`."""
    return not all(_LABEL_OR_NUMBER.fullmatch(str(cell).strip()) for cell in table.values(name))
