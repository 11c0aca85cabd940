import pytest

from groundnli.claims.repairing import proposed_repair
from groundnli.claims.splitting import split_claim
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
        ("A man sits.", None),
        ("A **man** sits, while a dog sleeps.", "A **man** sits."),
        ("A man sits, while a **dog** sleeps.", "A man sits."),
        ("**A man sits, while a dog** sleeps. A tree grows.", "**A man sits**. A tree grows."),
        ("Emma sits here. A dog sleeps.", "Emma sits here."),
        ("Emma. A dog sleeps.", None),
        ("Emma Watson Paris 2019. A dog sleeps.", None),
        ("1. A man sits\n2. A dog sleeps\n3. A tree grows", "1. A man sits\n2. A tree grows"),
        ("## Details\n- A dog sleeps\n\n## Summary\nA man sits.", "## Summary\nA man sits."),
        ("| a | b |\n|-|-|\n| dog | red |\n| man | tall |", "| a | b |\n|-|-|\n| man | tall |"),
        ('{"a": "A dog sleeps", "b": "A man sits"}', None),
    ],
)
def test_what_is_left_without_the_dog_reads_well(claim, left):
    def label(words):
        return "contradiction" if "dog" in words else "neutral" if "Emma" in words else "entailment"

    parts = [
        Part(piece.start, piece.end, label(claim[piece.start : piece.end]))
        for piece in split_claim(claim)
    ]
    assert proposed_repair(claim, parts) == left
