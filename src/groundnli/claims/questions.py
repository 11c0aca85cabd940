"""Making a statement of a question and its short answer."""

import re
from typing import NamedTuple

from groundnli.claims.lexicon import singularize
from groundnli.claims.tagging import AUXILIARIES, Tokens, is_clause, noun_phrases, tagged, text_of

_YES = re.compile(r"y(?:es|eah|ep|up)|true|correct|indeed|definitely|absolutely|certainly")
_NO = re.compile(r"no(?:pe)?|nah|false|incorrect|not (?:really|at all)|(?:defini|absolu)tely not")
_ECHO = re.compile(
    rf"(?:it|there|he|she|they|i)(?: (?:{'|'.join(AUXILIARIES)})|'s|'re)(?: not|n't| none| one)?"
)
_WH = ("what", "which", "who", "where", "how", "when", "why", "whose")
_BE = ("is", "are", "was", "were")
_NUMBERS = "no one two three four five six seven eight nine ten eleven twelve".split()
_IN_PHOTO = re.compile(
    r" (?:(?:shown|visible|depicted|pictured|present|seen) )?(?:in|on) (?:the|this) "
    r"(?:image|photo\w*|picture|scene)\b| (?:here|shown|pictured)$",
    re.IGNORECASE,
)
_LONGEST_ANSWER = 6


class Answered(NamedTuple):
    statement: str
    holds: bool = True


def asked_in(prompt: str) -> Tokens:
    """The last question in a prompt, without instructions such as "Answer in one word."."""
    prompt = re.sub(r"<\w+>|^\s*(?:Q|Question|USER):", " ", prompt)
    prompt = re.sub(r"\b([Ww]h\w+)['\u2019]s\b", r"\1 is", prompt)
    pieces = re.findall(r"[^.?!\n]+\??", prompt)
    question = ([piece for piece in pieces if piece.endswith("?")] or pieces[:1] or [""])[-1]
    tokens = tagged(_IN_PHOTO.sub("", question.strip(" ?")))
    opens = bool(tokens) and tokens[0].word in {*AUXILIARIES, *_WH}
    return tokens if opens or question.endswith("?") else []


def is_yes_or_no_question(question: Tokens) -> bool:
    return len(question) > 2 and question[0].word in AUXILIARIES


def polarity(answer: str) -> bool | None:
    """True for a yes and False for a no."""
    words = answer.lower().strip(" .!")
    return True if _YES.fullmatch(words) else False if _NO.fullmatch(words) else None


def is_echo(text: str) -> bool:
    """What only repeats a yes or a no: "it isn't"."""
    return bool(_ECHO.fullmatch(text.lower().replace("\u2019", "'")))


def answered(question: Tokens, answer: Tokens) -> Answered | None:
    """None if the answer can stand alone, or does not fit the question."""
    text = text_of(answer)
    if not question or len(answer) > _LONGEST_ANSWER:
        return None
    if (yes := polarity(text)) is not None:
        is_open = question[0].word in _WH
        return None if is_open else Answered(declarative(question), yes)
    if is_clause(answer):
        if answer[0].word not in ("it", "they", "there") or answer[1].word not in (
            *_BE,
            "'s",
            "'re",
        ):
            return None
        if len(answer) < 3 or (answer[0].word == "there" and answer[-1].is_noun):
            return None
        text = text_of(answer[2:])
    if answer[0].tag != "NNP" and not text[1:2].isupper():
        text = text[0].lower() + text[1:]
    if question[0].word in _WH:
        return Answered(_filled(question, text))
    words = [token.word for token in question]
    if "or" in words:  # "Is the door open or closed?"
        both = text_of(question[words.index("or") - 1 :])
        return Answered(declarative(question).replace(both, text))
    return None


def declarative(question: Tokens) -> str:
    """ "Is the dog asleep" becomes "the dog is asleep"."""
    verb, *rest = question
    if verb.word not in AUXILIARIES or not rest:
        return text_of(question)
    if re.match(r"(?:you|we|i|one) (?:see|spot|find)\b", text_of(rest).lower()):
        return _there(rest[2:])
    end = _subject_end(rest)
    subject, predicate = text_of(rest[:end]), text_of(rest[end:])
    statement = f"{subject} {verb.word} {predicate}".strip()
    if subject.lower() == "there" and predicate.startswith(("any ", "anyone", "anybody")):
        return re.sub(r"\bany", "some", statement, count=1)
    return statement


def _there(things: Tokens) -> str:
    phrases = noun_phrases(things)
    verb = "are" if phrases and phrases[0][-1].is_plural else "is"
    return f"there {verb} {text_of(things).removeprefix('any ')}"


def _subject_end(tokens: Tokens) -> int:
    """How many tokens after a question's first verb are its subject."""
    phrases = noun_phrases(tokens)
    if tokens[0].tag in ("PRP", "EX") or not phrases or phrases[0][0] is not tokens[0]:
        return 1
    end = len(phrases[0])
    # The lexicon takes many a last word for a noun: "Is the sky orange", "Does the dog bark".
    if end == len(tokens) and end > 2:
        return end - 1
    for phrase in phrases[1:]:
        after = tokens.index(phrase[-1]) + 1
        if tokens[end].tag == "IN" and phrase[0] is tokens[end + 1] and after < len(tokens):
            end = after if tokens[after].tag != "IN" or tokens[end].word == "of" else end
    return end


def _filled(question: Tokens, answer: str) -> str:
    """The question as a statement, with the answer in the place of what is asked for."""
    words = [token.word for token in question]
    verb = next((n for n, t in enumerate(question) if words[n] in AUXILIARIES), None)
    if verb is None:
        verb = next((n for n, t in enumerate(question) if t.tag.startswith("VB")), len(words))
    topic, rest = question[1:verb], question[verb + 1 :]
    if words[:2] == ["how", "many"]:
        return _counted(answer, topic[1:], question[verb:])
    if not rest and words[-1] in _BE:  # "What animal is shown?"
        return f"there {words[-1]} {answer}"
    if not rest or words[verb] not in AUXILIARIES or rest[0].tag in ("VBG", "VBN", "IN"):
        if topic and words[0] == "which" and len(answer.split()) == 1 and _is_quality(answer):
            answer = f"the {answer} {text_of(topic)}"  # "Which hand holds the cup?"
        return f"{answer} {text_of(question[verb:])}".strip()  # "Who is riding the horse?"
    kind = re.fullmatch(r"(?:(?:kind|type|sort) of )?(.*)", text_of(topic).lower())
    if rest[-1].word in ("this", "it", "that", "these") and len(rest) == 1:
        return f"the {kind[1]} {words[verb]} {answer}" if kind and kind[1] else f"there is {answer}"
    if found := re.fullmatch(r"the (?:colou?r|shape|size|material) of (.*)", text_of(rest)):
        return f"{found[1]} is {answer}"
    if noun_phrases(rest) and rest[-1].is_noun and words[verb] in _BE:
        statement = f"{text_of(rest)} {words[verb]}"  # "What colour is the car?"
    else:
        statement = declarative(question[verb:])
    statement = re.sub(r" (?:do|doing|like)$", "", statement)
    if words[0] == "where" and tagged(answer)[0].is_noun:
        return f"{statement.removesuffix(' located')} at the {answer}"
    return f"{statement} {answer}"


def _is_quality(word: str) -> bool:
    return word in ("left", "right") or tagged(word)[0].tag.startswith("JJ")


def _counted(answer: str, things: Tokens, predicate: Tokens) -> str:
    count = answer.split()[0].lower()
    count = "no" if count in ("none", "zero") else count
    if count.isdecimal() and len(count) < 3 and int(count) < len(_NUMBERS):
        count = _NUMBERS[int(count)]
    if count not in _NUMBERS and not count.isdecimal():
        count = answer
    noun, rest = text_of(things), text_of(predicate[1:])
    if count == "one":
        noun = singularize(noun)
    if predicate and predicate[0].word not in _BE:
        if re.match(r"(?:you|we|i) see|be seen", rest.lower()):
            rest = ""
        elif predicate[0].word in AUXILIARIES:
            return f"{declarative(predicate)} {count} {noun}"  # "How many legs does it have?"
        else:
            return f"{count} {noun} {text_of(predicate)}"
    elif rest and predicate[1].tag in ("DT", "PRP"):
        return f"{declarative(predicate)} {count} {noun}"  # "How many bags is he holding?"
    return f"there {'is' if count == 'one' else 'are'} {count} {noun} {rest.removeprefix('there')}"
