"""Matching and attention, against loops written straight from their formulas."""

from typing import get_args

import pytest
import torch
from torch.testing import assert_close

from groundnli.trained.models.attention import AttendingLstm
from groundnli.trained.models.layers import bilstm, final_states
from groundnli.trained.models.matching import Matcher, Side
from groundnli.trained.models.settings import Strategy


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def cos(a, b):
    return a @ b / (a.norm() * b.norm())


def by_the_formula(strategy, state, others, summary, w, u):
    def f(other):
        return torch.stack([cos(w_k * state, u_k * other) for w_k, u_k in zip(w, u, strict=True)])

    cosines = [cos(state, other) for other in others]
    if strategy == "full":
        return f(summary)
    if strategy == "max-pooling":
        return torch.stack([f(other) for other in others]).amax(0)
    if strategy == "attentive":
        return f(sum(c * other for c, other in zip(cosines, others, strict=True)) / sum(cosines))
    return f(others[cosines.index(max(cosines))])


def side(lengths):
    mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    return Side(torch.randn(*mask.shape, 6), mask, torch.randn(len(lengths), 6))


@pytest.mark.parametrize("two_sided", [False, True])
@pytest.mark.parametrize("strategy", get_args(Strategy))
def test_matching_equals_the_formula_both_ways(strategy, two_sided):
    matcher = Matcher([strategy], 3, 6, two_sided=two_sided)
    a, b = side([4, 2, 1]), side([2, 5, 3])
    w, u = matcher.weights[0, 0], matcher.weights[0, -1]
    assert torch.equal(w, u) != two_sided
    of_a, of_b = matcher(a, b)
    for matched, this, other, weights in [(of_a, a, b, (w, u)), (of_b, b, a, (u, w))]:
        for row, place in this.mask.nonzero():
            others = other.states[row][other.mask[row]]
            expected = by_the_formula(
                strategy, this.states[row, place], others, other.summary[row], *weights
            )
            assert_close(matched[row, place], expected, atol=1e-4, rtol=0)


def test_attentive_weights_that_sum_to_zero_give_finite_values_and_gradients():
    states = torch.tensor([[[1.0, 1], [-1, -1]]], requires_grad=True)
    both = Side(states, torch.ones(1, 2, dtype=torch.bool), states[:, 0])
    matched, _ = Matcher(["attentive"], 2, 2, two_sided=False)(both, both)
    matched.sum().backward()
    assert matched.isfinite().all()
    assert states.grad.isfinite().all()


@pytest.mark.parametrize("kind", ["mul", "add"])
def test_attention_equals_the_formula(kind):
    reader = AttendingLstm(4, 6, 5, kind)
    words, regions = torch.randn(2, 3, 4), torch.randn(2, 7, 6)
    attention, states = reader.attention, reader(words, regions)

    def energy(a, s):
        if kind == "mul":
            return a @ (attention.key.weight.T / 6**0.5) @ s
        inner = attention.key.weight @ a + attention.query.weight @ s
        return attention.energy.weight[0] @ inner.tanh()

    for row in range(2):
        state = memory = torch.zeros(5)
        for step, word in enumerate(words[row]):
            weights = torch.stack([energy(a, state) for a in regions[row]]).softmax(0)
            glimpse = sum(weight * a for weight, a in zip(weights, regions[row], strict=True))
            state, memory = reader.cell(torch.cat([word, glimpse]), (state, memory))
            assert_close(states[row, step], state)


def test_final_states_are_those_of_each_direction_run_on_the_bare_sentence():
    reader, sentences = bilstm(6, 3), side([4, 2])
    finals = final_states(reader(sentences.states, sentences.mask), sentences.mask)
    words = sentences.states[1:, :2]
    expected = torch.cat([reader.forwards(words)[0, -1], reader.backwards(words.flip(1))[0, -1]])
    assert_close(finals[1], expected)
