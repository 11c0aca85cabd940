import pytest

from groundnli.claims.cutting import cut
from groundnli.claims.repairing import repaired
from groundnli.core.parts import Part


@pytest.mark.parametrize(
    ("claim", "left"),
    [
        ("A man sits, while a dog sleeps. A tree grows.", "A man sits. A tree grows."),
        ("A dog sleeps, while a man sits.", "A man sits."),
        ("A man sits. A dog sleeps. It is brown. A tree grows.", "A man sits. A tree grows."),
        ("A dog sleeps, lying on a rug. A man sits.", "A man sits."),
        ("A man sits, with a dog nearby, which is brown.", "A man sits."),
        ("- A man sits\n- A **dog** sleeps\n- A tree grows", "- A man sits\n- A tree grows"),
        ("dog, beach, sand", "beach, sand"),
        ("beach, dog, sand", "beach, sand"),
        ("A man sits. A dog sleeps.", "A man sits."),
        ("A dog sleeps. It is brown.", None),
        ("A man sits.", "A man sits."),
    ],
)
def test_what_is_left_without_the_dog_reads_well(claim, left):
    parts = [
        Part(piece.start, piece.end, "contradiction" if "dog" in piece.words else "entailment")
        for piece in cut(claim)
    ]
    assert repaired(claim, parts, lambda part: part.label != "entailment") == left
