import subprocess
import sys

import pytest
from helpers import write

DATA = [
    "id,premise,claim,label",
    "01,It is red.,It is red.,entailment",
    "02,It is red.,It is big.,-",
    "03,It is red.,It is blue.,contradiction",
    "04,It is blue.,It is old.,neutral",
]


@pytest.fixture
def score(cli):
    write("data.csv", *DATA)
    return lambda name, *lines: cli(
        "evaluate", "--data", "data.csv", "--predictions", write(name, *lines), "--json"
    )


@pytest.mark.parametrize(
    "lines",
    [
        ["pairID;Prediction", "04;Neutral", "01;entailment", "03;neutral"],
        [
            "sentence1\tsentence2\tlabel\tpred",
            "it is blue .\tit is old .\tneutral\tneutral",
            "it is red .\tit is blue .\tcontradiction\tneutral",
            "it is red .\tit is red .\tentailment\tentailment",
        ],
        ["prediction", "entailment", "neutral", "neutral", "neutral"],
        ["entailment", "neutral", "neutral"],
    ],
    ids=["id", "text", "order of all rows", "order of labelled rows"],
)
def test_predictions_are_joined_by(score, lines):
    figures = score("predictions.txt", *lines).json
    assert (figures["n"], figures["skipped"], figures["accuracy"]) == (3, 1, 2 / 3)
    assert figures["confusion"]["contradiction"]["neutral"] == 1
    assert "ece" not in figures


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["id,prediction", "01,neutral", "9,neutral"], ["p.csv, row 3", '"9"', "not in the data"]),
        (["id,prediction", "01,neutral", "01,neutral"], ["p.csv, row 3", "repeated"]),
        (["id,prediction", "01,neutral", "04,neutral"], ["data.csv, row 4", "no prediction"]),
        (["id,prediction", "01,entails"], ["p.csv, row 2", "entails"]),
        (["id,claim,prediction", "01,Other words.,neutral"], ["p.csv, row 2", "its claim"]),
        (["prediction", "neutral", "neutral"], ["data.csv, row 4", "2 predictions for 4 rows"]),
        (["id,score", "01,3"], ["no prediction column"]),
    ],
)
def test_a_file_that_does_not_line_up_is_refused_at_its_first_fault(score, lines, words):
    assert score("p.csv", *lines).fails_with(*words)


@pytest.mark.parametrize("output", ["out.jsonl", "out.csv"])
def test_the_output_of_check_scores_as_its_judge_does(cli, word_judge, output):
    write("data.csv", *DATA)
    cli("check", "--input", "data.csv", "--output", output)
    direct = cli("evaluate", "--data", "data.csv", "--json").json
    replayed = cli("evaluate", "--data", "data.csv", "--predictions", output, "--json").json
    assert direct | {"signature": ""} == replayed | {"signature": ""}


@pytest.mark.slow
def test_scoring_predictions_imports_no_torch(score):
    score("p.txt", "neutral", "neutral", "neutral")
    program = (
        "import sys; from groundnli.cli.main import run;"
        "status = run(['evaluate', '--data', 'data.csv', '--predictions', 'p.txt']);"
        "sys.exit(status or 'torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)


@pytest.mark.slow
def test_the_authors_predictions_give_the_published_means(cli, shared):
    sides = [shared / "vsnli" / f"{model}-*.tsv" for model in ("bimpm", "mbimpm")]
    figures = cli("compare", *sides, "--data", shared / "snli/test.tsv", "--json").json
    assert figures["a"]["runs"] == pytest.approx([0.8649, 0.8632, 0.8643], abs=5e-5)
    assert figures["b"]["accuracy"] == pytest.approx(0.8699, abs=5e-5)
    assert figures["hard"]["b"] == pytest.approx((0.7277 + 0.7400 + 0.7317) / 3, abs=1e-4)


def test_a_users_own_class_is_a_judge(cli):
    write("data.csv", *DATA)
    write(
        "my_doubter.py",
        "from groundnli import Judge, Verdict",
        "class Doubter(Judge):",
        "    def check_many(self, examples):",
        "        return (Verdict(example, 'neutral') for example in examples)",
    )
    evaluate = ["evaluate", "--data", "data.csv", "--json", "--judge"]
    assert cli(*evaluate, "my_doubter:Doubter").json["accuracy"] == 1 / 3
    assert cli(*evaluate, "my_doubter:Believer").fails_with("Believer", "cannot be loaded")


def test_equal_answers_are_joined_by_their_questions(cli):
    rows = ["It is red.,Is it red?,Yes,entailment", "It is red.,Is it blue?,Yes,contradiction"]
    write("data.csv", "premise,question,claim,label", *rows)
    write("said.csv", "premise,question,claim,prediction", *reversed(rows))
    figures = cli("evaluate", "--data", "data.csv", "--predictions", "said.csv", "--json").json
    assert figures["accuracy"] == 1
