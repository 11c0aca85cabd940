import pytest

from groundnli.claims.choices import options_in_columns
from groundnli.claims.language import is_foreign, is_nonsense
from groundnli.claims.splitting import split_claim

ANSWER = """Sure! Here is a description of the image:

## Main subject
1. **Dog**: A brown dog sleeps.
2. A *red* ball lies
next to it.

Let me know if you need more!<end_of_utterance>"""


def stretches(claim):
    return [claim[piece.start : piece.end] for piece in split_claim(claim) if piece.role != "empty"]


def statements(claim, question=None):
    return [piece.statement for piece in split_claim(claim, question) if piece.role != "empty"]


@pytest.mark.parametrize(
    ("claim", "parts"),
    [
        (
            "A dog lies on a red sofa, while two cats play. It feels cosy.",
            ["A dog lies on a red sofa", "two cats play", "It feels cosy"],
        ),
        (ANSWER, ["Dog**: A brown dog sleeps", "A *red* ball lies\nnext to it"]),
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
        ("There appear to be two cats.", ["There appear to be two cats."]),
        (
            "A man holds a cup. It is red. He is smiling.",
            ["A man holds a cup.", "The cup is red.", "The man is smiling."],
        ),
        ("A dog sits. It is raining.", ["A dog sits.", "It is raining."]),
        ("Dr. Lee waves. She smiles.", ["Dr. Lee waves.", "Dr. Lee smiles."]),
        (
            "The image shows a vase, which is blue.",
            ["The image shows a vase.", "The vase is blue."],
        ),
        ("dog, beach, 4k, stock photo", ["Dog.", "Beach.", "4k.", "Stock photo."]),
        (
            "A computer stands beside a doctor. He smiles.",
            ["A computer stands beside a doctor.", "The doctor smiles."],
        ),
        ("A computer hums. He smiles.", ["A computer hums.", "He smiles."]),
        ("Thanks to the flood, a zebra swims.", ["Thanks to the flood, a zebra swims."]),
        ("- **Boots:** Green", ["The boots are green."]),
        ('{"name": "boots", "color": "Green"}', ["The boots are green."]),
        ('{"name": "boots", "color": "mud"}', ["The color of the boots is mud."]),
        ("## Norvik\n- Revenue: $4.2 million", ["Norvik revenue is $4.2 million."]),
        ("## Two penguins\nA tower stands.", ["Two penguins.", "A tower stands."]),
        ("It does not offer:\n- parking", ["It does not offer parking."]),
        ("| Name | Growth |\n|---|---|\n| Norvik | -12% |", ["Norvik growth is -12%."]),
        ("| Name |\n|---|\n| dog | cat |", ["Dog.", "Cat."]),
        ('{"objects": [{"name": "dog", "count": 2}], "sky": null}', ["There are 2 dogs."]),
        ('[{"bbox_2d": [1, 2, 30, 40], "label": "caf\\u00e9"}]', ["Caf\u00e9."]),
        ("A cat, maybe.</think>A dog.", ["A dog."]),
        ("(red_rose:1.2), ((petals))", ["Red rose.", "Petals."]),
        ("[dog]: brown", ["The dog is brown."]),
        ("Paris, Texas", ["Paris, Texas."]),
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
        ("Is there a dog?", "There isn't.", "There is a dog.", False),
        ("Isn't the car red?", "Yes", "The car is red.", True),
        ("What colour are the blinds?", "White", "The blinds are white.", True),
        ("What stands here?\nA. A mill\nB. A tent", "The answer is (B).", "A tent stands.", True),
        ("What colour is the car?\n1) red\n2) blue", "2.", "The car is blue.", True),
        ("Is it raining? (A) Yes (B) No", "**B**", "It is raining.", False),
        (
            "User: What is it?\nAssistant: A vase.\nUser: Is it blue?",
            "Yes",
            "The vase is blue.",
            True,
        ),
        ("Whom does Baltra employ?", "The firm employs us.", "The firm Baltra employs us.", True),
        ("Describe the photo.", "A dog.", "A dog.", True),
    ],
)
def test_a_short_answer_is_read_with_its_question(question, answer, statement, holds):
    assert [(piece.statement, piece.holds) for piece in split_claim(answer, question)] == [
        (statement, holds)
    ]


@pytest.mark.parametrize(
    "columns",
    [{"A": "red", "B": "blue"}, {"options": ["red", "blue"]}, {"Choices": "['red', 'blue']"}],
)
def test_options_may_be_columns(columns):
    (piece,) = split_claim("B", "What colour is the car?", options_in_columns(columns))
    assert piece.statement == "The car is blue."


def test_a_letter_with_another_options_text_is_judged_as_both():
    question = "What colour is the car? (A) red (B) blue"
    assert statements("A. blue", question) == ["The car is red.", "The car is blue."]
    assert statements("A. Red", question) == ["The car is red."]


def test_an_answer_before_a_comma_still_gets_its_question():
    assert statements("Blue, I think.", "What colour is the car?")[0] == "The car is blue."


@pytest.mark.parametrize("text", ["Here is a well.", "Below is the can.", "Here is a label."])
def test_a_polite_word_that_names_a_thing_is_checked(text):
    assert statements(f"Well, I can help. {text}") == [text]


def test_a_courtesy_or_a_heading_is_not_taken_for_the_answer():
    assert statements("Sure!\n## Description\nRed", "What colour is the car?") == [
        "The car is red."
    ]


@pytest.mark.parametrize(
    ("text", "refuses"),
    [
        ("I don't know.", True),
        ("I'm sorry, but I cannot find that in the documents.", True),
        ("I can't see the image.", True),
        ("The passages do not mention the price.", True),
        ("Error: connection reset", True),
        ("503 Service Unavailable", True),
        ("I'm not able to identify people.", True),
        ("I am unable to view images.", True),
        ("I'm not sure.", True),
        ("It is not possible to tell.", True),
        ("Failed to obtain an answer via the API.", True),
        ("I can't wait for summer", False),
        ("Unable to sleep, a boy reads.", False),
        ("I don't see any dogs.", False),
        ("The image does not contain a dog.", False),
        ("Error 429 means that you sent too much.", False),
        ("Sorry for the confusion, the car is red.", False),
    ],
)
def test_a_refusal_is_told_from_a_denial(text, refuses):
    assert any(piece.role == "refusal" for piece in split_claim(text)) == refuses


@pytest.mark.parametrize(
    ("claim", "cited"),
    [
        ("The ferry is red [1]. It is old [2][3].", [{1}, {2, 3}]),
        ("The ferry is red.[doc2] It is old.", [{2}, set()]),
        ("According to passage 2, the ferry is red, and it is old.", [{2}, {2}]),
        ("The ferry is red [2], and it is old [1].", [{2}, {1}]),
        ("The ferry is red (Source: fares.pdf, page 3).\n\nSources: [1], [2]", [set()]),
    ],
)
def test_a_citation_mark_is_no_piece_and_goes_with_its_fact(claim, cited):
    assert [piece.cited for piece in split_claim(claim)] == cited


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
