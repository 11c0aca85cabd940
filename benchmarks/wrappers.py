"""One plain falsehood in fifty wrappers, and the same facts in five layouts.

python benchmarks/wrappers.py DATA [--split test]

DATA has objects/. The falsehood comes after a true sentence, so that it must be found.
"""

import argparse
import json
import random
from pathlib import Path
from statistics import fmean

from claim_sets import json_lines

import groundnli
from groundnli import Example
from groundnli.claims.overlap import stems_in
from groundnli.claims.tagging import noun_phrases, tagged

WRAPPERS = [
    *("{A}.", "Sure! {A}.", "Thanks, {a}.", "Thanks to the rain, {a}.", "Of course, {a}."),
    *("Here is a short description: {a}.", "Let me add that {a}.", "I hope you noticed that {a}."),
    *("Feel free to note that {a}.", "I think {a}.", "It seems that {a}.", "Perhaps {a}."),
    *("Most likely, {a}.", "I love how {a}.", "It is heartwarming that {a}.", "How lovely: {a}!"),
    *("The mood is calm because {a}.", "You should be careful, since {a}.", "Note: {a}."),
    *("Did you notice that {a}?", "In this image, {a}.", "Overall, {a}.", "Yes, {a}.", "No, {a}."),
    *("There is no train, but {a}.", "It is not night, and {a}.", "With no train near, {a}."),
    *("({A}.)", "[{A}]", '"{A}."', "**{A}**", "_{A}_", "`{a}`", "~~{A}~~", "# {A}", "> {A}"),
    *(
        "- {A}",
        "1. {A}",
        "    {A}",
        "```\n{A}\n```",
        "[{A}](a.html)",
        "![{A}](a.png)",
        "<p>{A}</p>",
    ),
    *("<!-- {a} -->", "[note]: {A}", "| Note |\n|---|\n| {A} |", '{{"note": "{A}"}}'),
    *("## {A}\nThat is all.", "{A} [1].", "<think>Hm.</think>{A}."),
]


def wrapped(true, false):
    """`false` is a clause in lower case."""
    claims = (wrapper.format(a=false, A=false.capitalize()) for wrapper in WRAPPERS)
    return [f"{true}\n\n{claim}" for claim in claims]


def layouts(thing, colour, other):
    """Each is a claim, and its question. `other` is the second option of the multiple choice."""
    options = sorted([colour, other])
    question = f"What color is the {thing}?\nA. {options[0]}\nB. {options[1]}"
    return {
        "plain": (f"The {thing} is {colour}.", None),
        "markdown": (f"## Details\n- **{thing.title()}:** {colour.title()}", None),
        "table": (f"| Object | Color |\n|---|---|\n| {thing} | {colour} |", None),
        "JSON": (json.dumps({"objects": [{"name": thing, "color": colour}]}), None),
        "multiple choice": ("AB"[options.index(colour)], question),
    }


def coloured_things(data, split):
    """From people's captions: a photo, a thing, its colour, and one that no caption has."""
    colours, draw = "black blue brown green orange pink red white yellow".split(), random.Random(0)
    for row in json_lines(data / f"objects/{split}.jsonl"):
        said = stems_in(text := " ".join(row["captions"]))
        phrases = [own[-2:] for own in noun_phrases(tagged(text)) if len(own) > 1]
        found = {b.word: a.word for a, b in phrases if a.word in colours and not b.is_plural}
        for thing, colour in found.items():
            wrong = draw.choice([own for own in colours if stems_in(own)[0] not in said])
            yield data / "objects/photos" / row["image"], thing, colour, wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", default="test")
    given, judge = parser.parse_args(), groundnli.load_judge()
    photo = Path(__file__).parents[1] / "examples/photos/pagoda.jpg"
    for name, source, true, false in [
        ("photo", {"image": photo}, "A tower stands by a lake.", "a zebra eats a pizza"),
        ("premise", {"premise": "The shop sells tea."}, "The shop sells tea.", "a zebra owns it"),
    ]:
        verdicts = judge.check_many(Example(claim, **source) for claim in wrapped(true, false))
        passed = [v.example.claim for v in verdicts if v.label == "entailment"]
        print(f"by a {name}: {len(passed)} of {len(WRAPPERS)} are Supported", passed)
    rows = [
        Example(claim, image=photo, question=question, label=own == colour, group=layout)
        for photo, thing, colour, wrong in coloured_things(given.data, given.split)
        for own, other in ((colour, wrong), (wrong, colour))
        for layout, (claim, question) in layouts(thing, own, other).items()
    ]
    verdicts = list(judge.check_many(rows))
    for layout in layouts("a", "b", "c"):
        own = [v for v in verdicts if v.example.group == layout]
        right = fmean((v.label == "entailment") == v.example.label for v in own)
        print(f"{layout}: {right:.1%} of {len(own)}")


if __name__ == "__main__":
    main()
