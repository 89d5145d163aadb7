import itertools
import math

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torchcrf import CRF

from spacy_aug.ner import crf, tags

BEGIN, INSIDE, LAST, UNIT = 1, 2, 3, 4


def biluo(n_labels, scores=0.0):
    return np.where(tags.legal_transitions(n_labels), scores, -np.inf)


def enumerate_paths(emissions, transitions):
    """Every path with a finite score, and that score."""
    edge = emissions.shape[1]
    scores = {}
    for path in itertools.product(range(edge), repeat=len(emissions)):
        score = sum(transitions[a, b] for a, b in itertools.pairwise((edge, *path, edge)))
        score += emissions[range(len(path)), path].sum()
        if score > -np.inf:
            scores[path] = score
    return scores


def expectations(scores, shape):
    log_z = np.logaddexp.reduce(list(scores.values()))
    marginals, counts = np.zeros(shape), np.zeros((shape[1] + 1,) * 2)
    for path, score in scores.items():
        marginals[range(len(path)), path] += math.exp(score - log_z)
        for pair in itertools.pairwise((-1, *path, -1)):
            counts[pair] += math.exp(score - log_z)
    return log_z, marginals, counts


@settings(max_examples=120, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 2**32 - 1),
    shape=st.sampled_from([(1, 1), (2, 1), (5, 1), (3, 2)]),
    spread=st.sampled_from([1, 20, 100, 1000]),
    transition_spread=st.sampled_from([1, 30, 300]),
)
def test_agrees_with_enumeration(seed, shape, spread, transition_spread):
    rng = np.random.default_rng(seed)
    length, n_labels = shape
    n_tags = tags.count_tags(n_labels)
    emissions = rng.normal(0, spread, (length, n_tags))
    transitions = biluo(n_labels, rng.normal(0, transition_spread, (n_tags + 1, n_tags + 1)))
    scores = enumerate_paths(emissions, transitions)
    gold = np.eye(n_tags, dtype=bool)[list(list(scores)[rng.integers(len(scores))])]
    gold[rng.random(length) < 0.4] = True
    free = expectations(scores, emissions.shape)
    agreeing = {path: s for path, s in scores.items() if gold[range(length), path].all()}
    bound = expectations(agreeing, emissions.shape)

    found = crf.loss_and_gradients(emissions, transitions, [length], gold)
    for ours, of_all, of_gold in zip(found, free, bound, strict=True):
        np.testing.assert_allclose(ours, of_all - of_gold, atol=1e-7)

    decoding = crf.decode(emissions, transitions, [length])
    best = max(scores, key=scores.get)
    assert tuple(decoding.path) == best
    for start, end in itertools.combinations(range(length + 1), 2):
        same = [s for path, s in scores.items() if path[start:end] == best[start:end]]
        expected = math.exp(np.logaddexp.reduce(same) - free[0])
        assert decoding.probability(start, end) == pytest.approx(expected)


def test_agrees_with_pytorch_crf():
    torch.manual_seed(0)
    lengths, n_tags = [40, 1, 17], 9
    peer = CRF(n_tags, batch_first=True).double()
    padded = torch.randn(3, 40, n_tags, dtype=torch.double, requires_grad=True)
    gold = torch.randint(n_tags, (3, 40))
    mask = torch.arange(40) < torch.tensor(lengths)[:, None]
    expected = -peer(padded, gold, mask)
    expected.backward()

    def as_one(pick):
        matrix = np.zeros((n_tags + 1, n_tags + 1))
        matrix[:-1, :-1] = pick(peer.transitions)
        matrix[-1, :-1], matrix[:-1, -1] = pick(peer.start_transitions), pick(peer.end_transitions)
        return matrix

    emissions, transitions = padded[mask].detach().numpy(), as_one(lambda p: p.detach().numpy())
    allowed = np.eye(n_tags, dtype=bool)[gold[mask]]
    loss, d_emissions, d_moves = crf.loss_and_gradients(emissions, transitions, lengths, allowed)
    assert loss == pytest.approx(expected.item())
    np.testing.assert_allclose(d_emissions, padded.grad[mask], atol=1e-9)
    np.testing.assert_allclose(d_moves, as_one(lambda p: p.grad.numpy()), atol=1e-9)
    assert crf.viterbi(emissions, transitions, lengths).tolist() == sum(
        peer.decode(padded, mask), []
    )


@pytest.mark.parametrize(("middle", "expected"), [(slice(None), 13 / 2), (0, 13)])
def test_an_unknown_token_is_summed_over(middle, expected):
    gold = np.zeros((3, 5), dtype=bool)
    gold[[0, 2], 0] = gold[1, middle] = True
    loss, _, _ = crf.loss_and_gradients(np.zeros((3, 5)), biluo(1), [3], gold)
    assert loss == pytest.approx(math.log(expected))


def test_an_illegal_path_never_wins():
    emissions = np.array([[1, 0, 1000, 0, 0]] * 2, dtype=np.float32)
    decoding = crf.decode(emissions, biluo(1), [2])
    assert decoding.path.tolist() == [0, 0]
    z = math.e**2 + 2 * math.e + 2
    assert decoding.probability(0, 2) == pytest.approx(math.e**2 / z)
    loss, _, _ = crf.loss_and_gradients(emissions, biluo(1), [2], np.eye(5, dtype=bool)[[0, 0]])
    assert loss == pytest.approx(math.log(z) - 2)


@pytest.mark.parametrize("lengths", [[2], [2, 0, 40]])
@pytest.mark.parametrize(("path", "expected"), [([BEGIN, LAST], 0.2), ([UNIT], 0.4)])
def test_probabilities_do_not_depend_on_the_batch(lengths, path, expected):
    emissions = np.zeros((sum(lengths), 5))
    emissions[range(len(path)), path] = 1e-9  # Breaks the tie, so that this entity is decoded.
    decoding = crf.decode(emissions, biluo(1), lengths)
    assert decoding.path[: len(path)].tolist() == path
    assert decoding.probability(0, len(path)) == pytest.approx(expected)


def test_a_long_sequence_keeps_its_precision():
    emissions = np.random.default_rng(0).normal(0, 5, (50_000, 5)).astype(np.float32)
    gold = np.ones(emissions.shape, dtype=bool)
    gold[-1, 1:] = False
    loss, _, _ = crf.loss_and_gradients(emissions, biluo(1), [len(emissions)], gold)
    tail, _, _ = crf.loss_and_gradients(emissions[-200:], biluo(1), [200], gold[-200:])
    assert loss == pytest.approx(tail, abs=1e-5)


def test_constraints_that_nothing_satisfies_are_an_error():
    with pytest.raises(ValueError, match="No tag sequence"):
        crf.loss_and_gradients(np.zeros((1, 5)), biluo(1), [1], np.eye(5, dtype=bool)[[INSIDE]])
