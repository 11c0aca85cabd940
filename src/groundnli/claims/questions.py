"""Making a statement of a question and its short answer."""

import re
from typing import NamedTuple

from num2words import num2words

from groundnli.claims.lexicon import singularize
from groundnli.claims.overlap import stems_in, words_in
from groundnli.claims.tagging import (
    AUXILIARIES,
    Tokens,
    is_clause,
    noun_phrases,
    tagged,
    text_of,
)
from groundnli.claims.wording import FRAME_WORDS

_LONGEST_ANSWER = 16
"""In tokens. A longer one stands alone."""

_YES = frozenset("yes yeah yep yup true correct".split())
_NO = frozenset([*"no nope nah false incorrect".split(), "not really", "not at all"])
_WH = ("what", "which", "who", "where", "how", "when", "why", "whose")
_BE = ("is", "are", "was", "were")
QUALITIES = ("color", "colour", "shape", "size", "material")
_IMPLIED = set(stems_in(" ".join([*_WH, *QUALITIES, *FRAME_WORDS, *AUXILIARIES])))
_IMPLIED |= set(stems_in("many kind type sort doing like located any some following none n t not"))
"""A question's words that its answer makes needless."""

_SENTENCE = re.compile(r"(?:[^.?!\n]|\.(?=\w))+\??")
_PHOTO_OR_SPEAKER = re.compile(r"<\w+>|^\s*(?:Q|Question|USER|User|Assistant):", re.MULTILINE)
_IN_PHOTO = re.compile(
    r" (?:(?:shown|visible|depicted|pictured|present|seen) )?(?:in|on) (?:the|this) "
    r"(?:image|photo|photograph|picture|scene)\b| (?:here|shown|pictured)$",
    re.IGNORECASE,
)


class Answered(NamedTuple):
    statement: str
    holds: bool = True


def asked_in(prompt: str) -> tuple[list[str], str]:
    """The sentences before a prompt's last question, and that question, if it has one."""
    earlier, _, last_turn = prompt.rpartition("\nUser:")
    before, own = (_SENTENCE.findall(_PHOTO_OR_SPEAKER.sub(" ", t)) for t in (earlier, last_turn))
    own = [sentence.strip() for sentence in own if sentence.strip()]
    asking = [n for n, sentence in enumerate(own) if sentence.endswith("?")]
    if not asking and not (own and own[0].split()[0].lower() in {*AUXILIARIES, *_WH}):
        return before, ""
    place = asking[-1] if asking else 0
    return before + own[:place], own[place].strip(" ?")


def question_tokens(question: str) -> Tokens:
    """Without "in the image", and with "Isn't" as "Is" and "What's" as "What is"."""
    first, space, rest = _IN_PHOTO.sub("", question).replace("\u2019", "'").partition(" ")
    first = {"can't": "can", "won't": "will"}.get(first.lower(), first.removesuffix("n't"))
    return tagged(first.replace("'s", " is") + space + rest)


def is_yes_or_no_question(question: Tokens) -> bool:
    return len(question) > 2 and question[0].word in AUXILIARIES


def polarity(answer: str) -> bool | None:
    """True for a yes and False for a no."""
    words = " ".join(words_in(answer))
    return True if words in _YES else False if words in _NO else None


def is_echo(answer: Tokens, holds: bool) -> bool:
    """Whether it only repeats that yes or no, as "it isn't" does."""
    words = {token.word for token in answer if token.is_word}
    denials = words & {"not", "n't", "none"}
    others = words - denials - AUXILIARIES - {*"it there he she they i one 's 're".split()}
    return not others and (not words or bool(denials) != holds)


def answered(question: Tokens, answer: Tokens) -> Answered | None:
    """None if the answer can stand alone. If rewording would lose a word, both stay as written."""
    if not question or not 0 < len(answer) <= _LONGEST_ANSWER:
        return None
    asked, words = text_of(question), [token.word for token in question]
    echoes = (holds for holds in (True, False) if len(answer) > 1 and is_echo(answer, holds))
    if (yes := next(echoes, polarity(text_of(answer)))) is not None:
        if words[0] in _WH:
            return None
        statement = declarative(question)
        return Answered(statement if _keeps_words(statement, asked) else f"{asked}?", yes)
    if is_clause(answer):
        is_short = answer[0].word in ("it", "they", "there") and len(answer) > 2
        if not (is_short and answer[1].word in (*_BE, "'s", "'re")) or answer[-1].is_noun:
            return None
        answer = answer[2:]
    text = text_of(answer)
    if answer[0].tag != "NNP" and not text[1:2].isupper():
        text = text[0].lower() + text[1:]
    if words[0] in _WH:
        statement = _filled(question, text)
    elif "or" in words[2:]:  # "Is the door open or closed?"
        choices = text_of(question[words.index("or", 2) - 1 :])
        statement, asked = declarative(question).replace(choices, text), ""
    elif words[0] in AUXILIARIES:
        return None
    else:
        statement = ""
    is_whole = _keeps_words(statement, f"{asked} {text}")
    return Answered(statement if is_whole else f"{text_of(question)}? {text}")


def declarative(question: Tokens) -> str:
    """ "Is the dog asleep" becomes "the dog is asleep"."""
    verb, *rest = question
    if verb.word not in AUXILIARIES or not rest:
        return text_of(question)
    if len(rest) > 2 and rest[0].word in ("you", "we", "i") and rest[1].word in ("see", "spot"):
        phrases = noun_phrases(rest[2:])
        be = "are" if phrases and phrases[0][-1].is_plural else "is"
        return f"there {be} {text_of(rest[2:]).removeprefix('any ')}"
    end = _subject_end(rest)
    subject, predicate = text_of(rest[:end]), text_of(rest[end:])
    if subject.lower() == "there" and predicate.startswith(("any ", "anyone", "anybody")):
        predicate = "some" + predicate.removeprefix("any")
    return f"{subject} {verb.word} {predicate}".strip()


def _keeps_words(statement: str, source: str) -> bool:
    lost = set(stems_in(source)) - set(stems_in(statement)) - _IMPLIED
    # A count is spelt out, and its noun may become a singular.
    return bool(statement) and all(stem.isdecimal() and len(stem) == 1 for stem in lost)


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
    if topic[1:] and topic[1].word == "of":  # "What kind of dog"
        topic = topic[2:]
    kind = text_of(topic).lower() if set(stems_in(text_of(topic))) - _IMPLIED else ""
    if (
        words[verb:]
        and words[verb] in _BE
        and words[verb + 1 :] in ([], ["this"], ["it"], ["that"])
    ):
        return f"the {kind} {words[verb]} {answer}" if kind else f"there {words[verb]} {answer}"
    if not rest or words[verb] not in AUXILIARIES or rest[0].tag in ("VBG", "VBN", "IN"):
        if kind and words[0] == "which" and _is_quality(answer):
            answer = f"the {answer} {kind}"  # "Which hand holds the cup?"
        return f"{answer} {text_of(question[verb:])}".strip()  # "Who is riding the horse?"
    if len(rest) > 3 and rest[1].word in QUALITIES and rest[2].word == "of":
        return f"{text_of(rest[3:])} is {answer}"
    if noun_phrases(rest) and rest[-1].is_noun and words[verb] in _BE:
        statement = f"{text_of(rest)} {words[verb]}"  # "What colour is the car?"
    else:
        statement = declarative(question[verb:])
    for last in (" do", " doing", " like", " located"):
        statement = statement.removesuffix(last)
    link = " at the" if words[0] == "where" and tagged(answer)[0].is_noun else ""
    return f"{statement}{link} {answer}"


def _is_quality(answer: str) -> bool:
    return answer in ("left", "right") or [token.tag for token in tagged(answer)] == ["JJ"]


def _counted(count: str, things: Tokens, predicate: Tokens) -> str:
    noun, rest = text_of(things), text_of(predicate[1:])
    count = count.removesuffix(f" {noun}")
    count = "no" if count in ("none", "zero", "0") else count
    count = num2words(int(count)) if len(count) == 1 and count.isdecimal() else count
    noun = singularize(noun) if count == "one" else noun
    if predicate and predicate[0].word not in _BE:
        if rest.lower().startswith(("you see", "be seen")):
            rest = ""
        elif predicate[0].word in AUXILIARIES:
            return f"{declarative(predicate)} {count} {noun}"  # "How many legs does it have?"
        else:
            return f"{count} {noun} {text_of(predicate)}"
    elif rest and predicate[1].tag in ("DT", "PRP"):
        return f"{declarative(predicate)} {count} {noun}"  # "How many bags is he holding?"
    return f"there {'is' if count == 'one' else 'are'} {count} {noun} {rest.removeprefix('there')}"
