"""Text that states nothing: section headings and courtesies.

A heading or a courtesy must consist wholly of listed words. With one other word, it is judged.
"""

from itertools import pairwise

from groundnli.claims.overlap import words_in
from groundnli.claims.wording import FUNCTION_WORDS

_SECTION_WORDS = frozenset(
    """image images photo picture scene description descriptions summary overview analysis caption
    answer response result results final main primary subject subjects object objects element
    elements item items thing things detail details detailed visual content contents feature
    features attribute attributes property properties overall other additional notable observation
    observations conclusion introduction tag tags keywords title name label labels category value
    info information source sources references citations explanation passage breakdown notes
    highlights""".split()
)
_ALSO_IN_HEADINGS = frozenset(
    """key note step steps short brief general following shows show contains includes depicts i we
    can see here what so summarize sum points findings reasoning""".split()
)
_COURTESY_OPENERS = frozenset(
    """sure certainly of absolutely ok okay alright hello hi hey great good you no yes thanks thank
    let feel i hope happy glad if here below please is would do sorry apologies my well""".split()
)
_COURTESY_WORDS = _COURTESY_OPENERS | set(
    """course question questions welcome problem me know free ask asking this helps help helpful ll
    d m s re am will can like love any anything else more further need want your provide provided
    give describe explain assist assistance sharing uploading take look closer based what see short
    brief quick concise objective requested request given apologize confusion afraid don t hesitate
    reach out go very much clarification something""".split()
)
_ALSO_THINGS = frozenset({"well", "can", "will", "tag", "label"})
_BEFORE_A_THING = frozenset("a an the my your his her its their".split())


def names_a_section(heading: str) -> bool:
    """As "Main subject" and "Step 2" do."""
    words = set(words_in(heading))
    telling = words - _SECTION_WORDS - _ALSO_IN_HEADINGS - FUNCTION_WORDS
    is_numbered = not words.isdisjoint({"step", "passage", "image", "object", "item", "source"})
    return all(is_numbered and word.isdecimal() for word in telling)


def is_courtesy(sentence: str) -> bool:
    """As "Sure!" and "Let me know if you need more" are."""
    words = words_in(sentence)
    others = set(words) - _COURTESY_WORDS - _SECTION_WORDS - FUNCTION_WORDS
    others |= {b for a, b in pairwise(words) if a in _BEFORE_A_THING and b in _ALSO_THINGS}
    is_denial = len(words) > 1 and words[0] == "no" and words[1] != "problem"
    return bool(words) and words[0] in _COURTESY_OPENERS and not others and not is_denial
