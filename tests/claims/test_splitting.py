import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundnli.claims.language import is_foreign, is_nonsense
from groundnli.claims.splitting import cut

ANSWER = """Sure! Here is a description of the image:

## Main subject
1. **Dog**: A brown dog sleeps.
2. A *red* ball lies
next to it.

Let me know if you need more!<end_of_utterance>"""


def stretches(claim):
    return [claim[piece.start : piece.end] for piece in cut(claim)]


def statements(claim, question=None):
    return [piece.statement for piece in cut(claim, question) if piece.is_fact is not False]


@pytest.mark.parametrize(
    ("claim", "parts"),
    [
        (
            "A dog lies on a red sofa, while two cats play. It feels cosy.",
            ["A dog lies on a red sofa", "two cats play", "It feels cosy"],
        ),
        (ANSWER, ["A brown dog sleeps", "A *red* ball lies\nnext to it"]),
        ("A man and a woman sit and eat.", ["A man and a woman sit and eat"]),
        ("A big, brown, furry dog", ["A big, brown, furry dog"]),
        ("A dog runs after a ball.", ["A dog runs after a ball"]),
        ("a girl in a dress\r\na horse and cart\r\n", ["a girl in a dress", "a horse and cart"]),
        ("A rose, creating a warm and calm mood.", ["A rose", "creating a warm and calm mood"]),
        ("A man, wearing a big red hat, sits.", ["A man, wearing a big red hat, sits"]),
        ("#dog #beach", ["dog", "beach"]),
        (
            "\N{DOG} A dog weighs 2.5 kg. Dr. Lee pats it.",
            ["A dog weighs 2.5 kg", "Dr. Lee pats it"],
        ),
        ("<p>A dog sits</p><p>A cat naps</p>", ["A dog sits", "A cat naps"]),
    ],
)
def test_parts_are_stretches_of_the_text_as_written(claim, parts):
    assert stretches(claim) == parts


@pytest.mark.parametrize(
    ("claim", "said"),
    [
        ("There appear to be two cats.", ["There are two cats."]),
        (
            "A man holds a cup. It is red. He is smiling.",
            ["A man holds a cup.", "The cup is red.", "The man is smiling."],
        ),
        ("A dog sits. It is raining.", ["A dog sits.", "It is raining."]),
        ("Dr. Lee waves. She smiles.", ["Dr. Lee waves.", "Dr. Lee smiles."]),
        ("The image shows a vase, which is blue.", ["A vase.", "The vase is blue."]),
        ("dog, beach, 4k, stock photo", ["Dog.", "Beach."]),
        ("Red ceramic mug 4k stock photo", ["Red ceramic mug."]),
        ("Sure!", []),
        ("Is there a dog in the image?", ["There is a dog."]),
    ],
)
def test_each_part_can_stand_alone(claim, said):
    assert statements(claim) == said


@pytest.mark.parametrize(
    ("question", "answer", "statement", "holds"),
    [
        ("Is there a dog?", "No", "There is a dog.", False),
        ("<image>\nIs there a dog in the image? Answer briefly.", "yes.", "There is a dog.", True),
        ("Does the man wear a hat?", "No, he doesn't.", "The man does wear a hat.", False),
        ("How many cats are there?", "2", "There are two cats.", True),
        ("What colour is the car?", "Red.", "The car is red.", True),
        ("Who is riding the horse?", "a girl", "A girl is riding the horse.", True),
        ("Is the door open or closed?", "Closed", "The door is closed.", True),
        ("Where is the cat?", "On the sofa", "The cat is on the sofa.", True),
        ("What is the weather like?", "Sunny", "The weather is sunny.", True),
        ("Which hand holds the cup?", "left", "The left hand holds the cup.", True),
        ("Describe the photo.", "A dog.", "A dog.", True),
    ],
)
def test_a_short_answer_is_read_with_its_question(question, answer, statement, holds):
    assert [(piece.statement, piece.holds) for piece in cut(answer, question)] == [
        (statement, holds)
    ]


BITS = [
    *"a dog It they is not no and which with yes how many or 2 what 4k".split(),
    *',.?:;|#*-\n"(',
    "1.",
]
TEXTS = st.text() | st.lists(st.sampled_from(BITS), max_size=14).map(" ".join)


@given(TEXTS.filter(str.strip), st.none() | TEXTS)
def test_any_text_has_parts_that_lie_in_it_in_order(claim, question):
    ends = [end for piece in cut(claim, question) for end in (piece.start, piece.end)]
    assert ends == sorted(ends)
    assert 0 <= ends[0] < ends[-1] <= len(claim)


@pytest.mark.parametrize(
    ("text", "foreign", "nonsense"),
    [
        ("A dog runs in Bad Tölz.", False, False),
        ("Ein Hund läuft über die Wiese.", True, False),
        ("一只狗在草地上跑", True, False),
        ("x x x", False, True),
        ("dog dog dog dog", False, True),
    ],
)
def test_foreign_and_meaningless_text_is_told_from_english(text, foreign, nonsense):
    assert (is_foreign(text), is_nonsense(text)) == (foreign, nonsense)
