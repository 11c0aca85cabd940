from itertools import product

import pytest
import torch

from groundnli.trained.models.decoding import Decoder
from groundnli.trained.models.inputs import Sizes
from groundnli.trained.models.seq2seq import Context, MergingWriter, attend
from groundnli.trained.models.settings import GeneratorShape

START, END, WORDS = 0, 1, (2, 3, 4)


@pytest.fixture
def writing():
    torch.manual_seed(1)
    shape = GeneratorShape(premise=False, fusion="merge", hidden=6, dropout=0)
    writer = MergingWriter(shape, Sizes(5, 4, 3, 0, 5)).requires_grad_(False)
    writer.output.weight.mul_(6)
    context = Context(torch.zeros(8, 6), (torch.randn(8, 3),))
    return Decoder(writer, START, END, (START,), max_steps=3), context


def test_a_beam_of_one_is_greedy_and_batch_mates_change_neither(writing):
    decoder, context = writing
    greedy = decoder.greedy(context)
    assert len({tuple(sentence) for sentence in greedy}) > 1
    assert decoder.beam(context, 1) == [[sentence] for sentence in greedy]
    alone = [decoder.beam(context.rows(torch.tensor([row])), 3)[0] for row in range(8)]
    assert decoder.beam(context, 3) == alone


def test_a_wide_beam_ranks_every_sentence_as_a_full_search_does(writing):
    decoder, context = writing
    context = context.rows(torch.tensor([0]))

    def mean_log_probability(words):
        written = [*words, END][:3]
        outputs, _ = decoder.writer.advance(torch.tensor([[START, *written[:-1]]]), context)
        logits = decoder.writer.output(outputs[0])
        logits[:, START] = logits[0, END] = -torch.inf
        return logits.log_softmax(-1)[range(len(written)), written].sum() / (len(words) + 1)

    every = [list(words) for length in (1, 2, 3) for words in product(WORDS, repeat=length)]
    assert decoder.beam(context, 50)[0] == sorted(every, key=mean_log_probability, reverse=True)


def test_samples_follow_the_models_probabilities(writing):
    decoder, context = writing
    first = context.rows(torch.zeros(4000, dtype=torch.long))
    opening_words = [sentence[0] for sentence in decoder.sample(first, torch.rand(4000, 3))]
    outputs, _ = decoder.writer.advance(torch.full((8, 1), START), context)
    expected = decoder.writer.output(outputs[0, 0])[2:].softmax(0).tolist()
    assert [opening_words.count(word) / 4000 for word in WORDS] == pytest.approx(expected, abs=0.03)


def test_the_decoders_attention_equals_the_formula():
    query, memory = torch.randn(4), torch.randn(3, 4)
    weights = torch.stack([query @ row / 2 for row in memory[:2]]).softmax(0)
    mixed = attend(query[None, None], memory[None], torch.tensor([[True, True, False]]))
    torch.testing.assert_close(mixed[0, 0], weights[0] * memory[0] + weights[1] * memory[1])
