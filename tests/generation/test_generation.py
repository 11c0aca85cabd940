import random
from pathlib import Path

import pytest
from helpers import COLOURS, Listed, PartJudge, WordJudge, write

import groundnli
from groundnli import LABELS
from groundnli.claims.overlap import is_copy
from groundnli.generation import generator as pretrained
from groundnli.generation.agreement import most_agreed_first
from groundnli.generation.edits import edits
from groundnli.generation.verifying import VerifiedGenerator


@pytest.fixture
def listed(monkeypatch, word_judge):
    writer = Listed(
        "It is red.", "A red ball.", "The red ball!", "A blue sky.", "Red is red paint."
    )
    monkeypatch.setattr(pretrained, "PretrainedGenerator", lambda *_: writer)
    return writer


@pytest.fixture
def described(tiny, tmp_path):
    """The tiny task's photos, with sentences that depend on the photo and the label alone."""
    for split in ("train", "dev", "test"):
        rows = [
            f"{n}{label},{e.image},{e.premise},{label},The {colour} thing {verb}."
            for n, e in enumerate(groundnli.read_examples(getattr(tiny, split)))
            for colour in [COLOURS[LABELS.index(e.label)]]
            for label, verb in zip(LABELS, ("glows", "hums", "sleeps"), strict=True)
            if n % 3 == 0
        ]
        write(tmp_path / f"{split}.csv", "id,image,premise,label,claim", *rows)
    return {"train": "train.csv", "dev": "dev.csv"}


def test_copies_near_duplicates_and_unverified_sentences_are_dropped(cli, listed):
    outcome = cli("generate", "--premise", "it is red", "-n", 3, "--json")
    assert [record["text"] for record in outcome.records] == ["A red ball.", "Red is red paint."]
    assert (outcome.status, "Only 2 of the 3" in outcome.err) == (0, True)
    raw = cli("generate", "--premise", "it is red", "-n", 4, "--no-verify", "--json").records
    assert [record["text"] for record in raw] == list(listed.texts[:4])
    assert raw[3]["probabilities"]["contradiction"] == 0.8


def test_a_chain_checks_each_step_against_the_first_source_and_stops_at_nothing_new():
    writer = Listed("A long red and blue flag.", "A blue flag waves high up there.", "It is red.")
    chain = VerifiedGenerator(writer, WordJudge()).chain(5, premise="Something red.")
    assert [sentence.text for sentence in chain] == ["A long red and blue flag.", "It is red."]
    assert writer.asked[-1].premise == "It is red."


def test_a_table_becomes_a_model_labelled_set_that_resumes_and_reads_back(cli, listed, photos):
    write("in.csv", "image,caption", "red.png,", "absent.png,", ",it is blue")
    command = ["generate", "--input", "in.csv", "--images", photos, "--output", "out.tsv"]
    assert cli(*command).status == 1
    (photos / "absent.png").write_bytes((photos / "red.png").read_bytes())
    listed.asked.clear()
    assert cli(*command, "--resume").status == 0
    assert {request.photo_name for request in listed.asked} == {"absent.png"}
    pairs = list(groundnli.read_examples("out.tsv"))
    assert {pair.extra["label_source"] for pair in pairs} == {"model-labelled"}
    scored = cli("evaluate", "--data", "out.tsv", "--images", photos, "--json").json
    assert (scored["n"], scored["accuracy"]) == (6, 1)


def test_bad_requests_get_one_line(cli, listed):
    assert cli("generate", "--premise", " ").fails_with("--premise is empty")
    assert cli("generate", "--premise", "A", "--label", "true").fails_with("--label", status=2)
    assert cli("generate").fails_with("neither a photo nor a premise")


@pytest.mark.parametrize("name", ["gen-image", "gen-merge", "gen-init", "gen-attend", "gen-text"])
@pytest.mark.slow
def test_a_sentence_that_depends_on_the_photo_is_learnt_by_those_that_see_it(
    cli, tiny, described, word_judge, monkeypatch, name
):
    monkeypatch.setenv("PATH", "")
    assert cli(*tiny.training(name, epochs=40, patience=0, hidden=24, **described)).status == 0
    evaluate = ["evaluate", "--data", "test.csv", "--generator", "run", "--backbone", tiny.backbone]
    outcome = cli(*evaluate, "--json", "--report", "report.html")
    figures = outcome.json
    assert "METEOR is left out" in outcome.err
    assert "data:image/png" in Path("report.html").read_text()
    if name == "gen-text":
        assert figures["single_reference"]["bleu_1"] == pytest.approx(10 / 12)
        assert figures["perplexity"] == pytest.approx(3 ** (1 / 6), abs=0.05)
        return
    assert figures["single_reference"]["bleu_4"] == pytest.approx(1)
    assert figures["controls"]["foil_photo"]["changed"] == 1
    assert cli("generate", "--generator", "run", "--premise", "Look!").fails_with("no photo")
    sample = ["generate", "--generator", "run", "--decoding", "sample", "--premise", "Look!"]
    sample += ["--image", tiny.folder / "test0.png", "--no-verify", "--json", "-n", 3]
    assert cli(*sample).records == cli(*sample).records != []


def test_another_systems_sentences_are_scored(cli, word_judge, monkeypatch):
    monkeypatch.setenv("PATH", "")
    rows = [
        "1,a.jpg,A red bus.,A red thing.",
        "2,a.jpg,A bus waits.,A bus.",
        "3,b.jpg,Sky.,Blue sky.",
    ]
    write("data.csv", "id,image,premise,claim,label", *(f"{row},entailment" for row in rows))
    write("mine.csv", "id,text", "3,Blue sky.", "1,A red bus.", "2,A red thing.")
    figures = cli("evaluate", "--data", "data.csv", "--predictions", "mine.csv", "--json").json
    assert (figures["references"], figures["copies"]) == (5 / 3, 1 / 3)
    assert figures["multi_reference"]["bleu_1"] == pytest.approx(1)
    assert figures["single_reference"]["bleu_1"] == pytest.approx(5 / 8)
    assert (figures["distinct_1"], figures["label_agreement"]) == (6 / 8, 1 / 3)
    assert figures["dice"]["high"]["n"] == 3


def test_edits_shorten_generalise_and_swap():
    caption, draw = "A dog is running on a red carpet.", random.Random(0)
    assert "An animal is running." in edits(caption, "entailment", draw)
    contradictions = list(edits(caption, "contradiction", draw))
    assert len(contradictions) > 1
    assert [text for text in contradictions if is_copy(text, caption)] == []


@pytest.mark.parametrize(
    ("caption", "plain"),
    [
        ("A black and white cat is on the beach in water.", "An animal is on the beach."),
        ("Three girls in red hats are holding a dark blue kite.", "Children are holding a kite."),
        ("There are two dogs on the grass, playing.", "There are animals on the grass."),
        ("A man is dressed in black and smiles.", "A person is dressed in black and smiles."),
    ],
)
def test_the_first_entailment_leaves_out_what_captions_get_wrong(caption, plain):
    assert next(edits(caption, "entailment", random.Random(0))) == plain


def test_sentences_that_most_captions_agree_with_come_first():
    captions = [
        "A woman stands on a tripod.",
        "A woman holds a camera.",
        "A lady holding a camera.",
    ]
    sentences = ["A person stands on a tripod.", "A camera.", "A person holds a camera."]
    assert most_agreed_first(sentences, captions) == sentences[::-1]


def test_the_photo_itself_is_given_no_history():
    written = edits("This image is taken on an open field.", "neutral", random.Random(0))
    assert {text.partition(" field ")[0] for text in written} == {"This image is taken on an open"}


def test_edits_fit_their_subject_and_neutral_ones_vary():
    def first_of(caption, label, seed):
        return next(edits(caption, label, random.Random(seed)))

    assert not list(edits("A hot dog lies on a plate.", "contradiction", random.Random(0)))
    assert first_of("A man and a woman are outdoors.", "contradiction", 0).endswith("are indoors.")
    neutrals = {first_of("Two men are fixing a roof.", "neutral", seed) for seed in range(40)}
    assert {text.split()[1] for text in neutrals} >= {"men", "brothers"}
    assert any(text.startswith("The men") for text in neutrals)
    assert len(neutrals) >= 12


def test_from_a_photo_an_entailment_has_no_doubtful_part(photos):
    writer = Listed("It is red. It is red. It feels cosy.", "The wall is red.")
    generator = VerifiedGenerator(writer, WordJudge(), photo_judge=PartJudge())
    assert [s.text for s in generator.generate(photos / "red.png", n=2)] == ["The wall is red."]


@pytest.mark.model
def test_the_default_generator_writes_from_a_premise_and_from_a_real_photo(flower):
    generator, premise = groundnli.load_generator(), "Two dogs are running across a snowy field."
    for sources in ({"premise": premise}, {"image": flower}):
        for label in ("entailment", "contradiction"):
            (sentence,) = generator.generate(**sources, label=label)
            assert max(LABELS, key=sentence.probabilities.get) == label
            assert not is_copy(sentence.text, premise)
