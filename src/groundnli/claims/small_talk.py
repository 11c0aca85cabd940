"""Text that states nothing: section headings, courtesies, refusals and error messages.

A heading or a courtesy must consist wholly of listed words. With one other word, it is judged.
"""

import re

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
_SOURCES = r"(?:passages?|documents?|texts?|context|articles?|sources?|data|information|record)"
_PHOTO = r"(?:image|photo\w*|picture|attachment|file)s?"
_NOT = r"(?:\ not|n't|not)"
_REFUSAL = re.compile(
    rf"""(?:(?:unfortunately|however|sorry|but|therefore|i'm\ (?:sorry|afraid)),?\ ){{0,3}}
    (?:without\ [^,]{{1,60}},\ )?
    (?:as\ an?\ (?:ai|(?:large\ |text-based\ )?language\ model)\b
      |(?:i|we)(?:\ (?:\w+ly\ )?(?:ca|can|could|wo|will|do|did|am|was|are){_NOT}|'m\ not
          |(?:'m|\ am|\ was|\ are)\ unable|\ have\ no|\ (?:must\ )?(?:refuse|decline))
        (?!\ (?:think|believe)\b
          |(?:\ able)?(?:\ to)?\ (?:see|spot|find|notice|detect)\ (?:any|an?|the)\w*
            \ (?!(?:\w+\ )?(?:{_PHOTO}|{_SOURCES}|answer|mention|details?)\b))
      |(?:unable|failed|not\ able)\ to\ \w+ | (?:can{_NOT}|can't|could{_NOT})\ (?:be\ )?\w+
      |it(?:'s|\ is)\ (?:not\ possible|impossible|difficult|hard|unclear)
        \ (?:to\ (?:\w+ly\ )?(?:tell|say|know|determine|answer|identify|provide)|from\ the)
      |(?:this|that|it|the\ (?:answer|question))\ can{_NOT}\ be\ (?:determined|answered)
      |(?:none\ of\ )?(?:the|these|this)\ (?:\w+\ ){{0,2}}{_SOURCES}(?:\ provided)?
        \ (?:does|do|did){_NOT}\ (?:\w+ly\ )?
        (?:say|mention|provide|specify|state|contain|give|answer)
      |the\ {_PHOTO}\ does{_NOT}\ (?:\w+\ ){{1,3}}(?:information|context)
      |(?:there(?:\ is|'s)\ )?(?:no|not\ enough|n't\ enough|insufficient)\ (?:\w+\ )?
        (?:information|mention|context)\b
      |no\ {_PHOTO}\ (?:was\ |has\ been\ |is\ )?(?:provided|attached|uploaded|found)
      |please\ (?:try\ again|(?:re-?)?upload|provide\ (?:an?|the|more)\b) | try\ again\b
      |(?:\w*\ ?error|exception)(?:\ code)?\W*\d*(?::|\ -|\.?$) | traceback\ \(
      |an?\ (?:\w+\ )?error\ (?:has\ )?occurred | something\ went\ wrong
      |(?:\d{{3}}\W+)?(?:internal\ server\ error|bad\ gateway|service\ unavailable
        |too\ many\ requests|rate\ limit\ (?:exceeded|reached)
        |(?:request|connection)\ (?:timed\ out|failed|blocked))\W*$
      |(?:n/a|null|nan|unknown|unanswerable|not\ sure|no\ idea|no\ answer)\W*$
    )""",
    re.VERBOSE | re.IGNORECASE,
)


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
    is_denial = len(words) > 1 and words[0] == "no" and words[1] != "problem"
    return bool(words) and words[0] in _COURTESY_OPENERS and not others and not is_denial


def is_refusal(clause: str) -> bool:
    """Whether it declines to answer, or is an error message. "I see no dog" is neither."""
    return bool(_REFUSAL.match(clause.replace("\u2019", "'").lstrip("([<{'\" ")))
