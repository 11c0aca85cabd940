"""The claims that `tune` makes of captions, labels and boxes."""

from collections import Counter
from random import Random

import pytest
from helpers import COLOURS

from groundnli import Example, GroundnliError
from groundnli.loading import JudgeSpec
from groundnli.tuning.claims import blind_auroc, claims_of
from groundnli.tuning.photos import Box, Claim, TrainingPhoto, training_photos
from groundnli.tuning.rewording import with_negation
from groundnli.tuning.templates import Templates

pytestmark = pytest.mark.usefixtures("backends")

THINGS = ("apple", "bench", "kite", "horse", "clock")


def photos_of(*examples):
    return training_photos(JudgeSpec().config, examples)


def texts(statements):
    return [" ".join(words) for words in statements]


def photo_with(caption, *boxes):
    return TrainingPhoto(Example("", image="a.png"), list(boxes), [tuple(caption.split())])


@pytest.fixture
def claims():
    """Of 120 walls, each of a colour and with one to three of a thing."""
    draw, photos = Random(0), []
    for _ in range(120):
        boxes = [Box(draw.choice(THINGS), 0.1, 0.1, 0.5, 0.5)] * draw.randint(1, 3)
        caption = f"A {draw.choice(list(COLOURS))} wall stands there"
        photos.append(photo_with(caption, *boxes, Box("wall", 0, 0.6, 1, 1)))
    return list(zip(photos, claims_of(photos, JudgeSpec().config.backends, 0), strict=True))


def test_a_caption_is_split_into_facts_and_loses_its_comments():
    claim = "The image shows a wall. It feels cosy. There is no dog. A mayor owns it."
    (photo,) = photos_of(Example(claim, image="a.png", label=True))
    assert texts(photo.captions) == ["The image shows a wall", "There is no dog"]
    assert photo.false == []


def test_labels_spans_and_questions_say_what_is_false():
    two = "A wall stands. A bus waits."
    (photo,) = photos_of(
        Example(two, image="a.png", label=False, spans=[(17, 20, "false")]),
        Example("A cat naps. A cow eats.", image="a.png", label=False),
        Example("No", question="Is there a kite?", image="a.png", label=False),
        Example("A horse waits.", image="a.png", label="neutral"),
    )
    assert texts(photo.captions) == ["A wall stands", "There is a kite"]
    assert texts(photo.false) == ["A bus waits", "A cat naps. A cow eats"]


def test_boxes_in_pixels_are_refused():
    objects = '[{"name": "dog", "box": [10, 20, 300, 200]}]'
    with pytest.raises(GroundnliError, match="from 0 to 1"):
        photos_of(Example("A dog.", image="a.png", label=True, extra={"objects": objects}))


def test_a_twin_differs_in_the_word_that_it_names_and_contradicts_its_caption(claims):
    twins = [(p, c) for p, own in claims for c in own if c.kind == "replaced"]
    assert len(twins) > 60
    for photo, twin in twins:
        (place,) = twin.false_words  # A lead-in may come before the caption's words.
        assert twin.words[place] in set(COLOURS) - set(photo.captions[0])
        assert twin.words[place + 1 :] == photo.captions[0][2:]


def test_a_not_swaps_the_labels_and_a_true_denial_does_not():
    true = Claim(tuple("A man is riding a horse".split()), True, "caption")
    twin = Claim((*true.words[:-1], "cow"), False, "replaced", (5,))
    made = {c for seed in range(99) for c in with_negation(true, twin, ["hat"], Random(seed))}
    labels = {" ".join(claim.words): claim.is_true for claim in made}
    assert labels["A man is not riding a cow"]
    assert not labels["A man is not riding a horse"]
    assert all(is_true == ("horse" in text) for text, is_true in labels.items() if "hat" in text)
    assert {claim.words[n] for claim in made for n in claim.false_words} == {"cow", "horse"}


def test_the_templates_say_what_the_boxes_do(claims):
    numbers, kinds = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5}, Counter()
    for photo, own in claims:
        counts = Counter(box.name for box in photo.boxes)
        for claim in own:
            kinds[claim.kind] += 1
            text = " ".join(claim.words).lower()
            named = {thing for thing in THINGS if thing in text}
            if claim.kind in ("presence", "negation") and named:
                assert claim.is_true == ((named <= counts.keys()) == (claim.kind == "presence"))
            if claim.kind == "count":
                (said,) = (numbers[word] for word in text.split() if word in numbers)
                assert claim.is_true == (counts[min(named or {"wall"})] == said)
            if claim.kind == "relation":
                assert claim.is_true == (text.startswith("the wall") == ("below" in text))
    assert min(kinds[kind] for kind in ("presence", "negation", "count", "relation", "colour")) > 20


def test_a_thing_that_a_caption_mentions_is_never_said_to_be_absent():
    wall, kite, clock = (Box(name, 0, 0, 1, 1) for name in ("wall", "kite", "clock"))
    photos = [photo_with("A wall", wall, thing) for thing in (kite, clock)] * 2
    photos += [photo_with("A room", wall)] * 2 + [photo_with("A kite flies", wall, clock)]
    made = Templates(photos, Random(0)).claims_about(photos[-1])
    assert [claim for claim in made if claim.kind == "presence"] == []
    assert any(c.kind == "presence" for c in Templates(photos, Random(0)).claims_about(photos[1]))


def test_a_judge_that_cannot_see_learns_nothing_from_the_wording(claims):
    train, test = ([c for _, own in half for c in own] for half in (claims[:80], claims[80:]))
    assert blind_auroc(train, test) == pytest.approx(0.5, abs=0.1)
    telling = [Claim((*c.words, "not" * (not c.is_true)), c.is_true, "") for c in train]
    assert blind_auroc(telling, telling) > 0.99
