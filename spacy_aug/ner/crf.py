"""A linear-chain CRF (Lafferty, McCallum and Pereira 2001) on arrays.

    P(y) = exp(sum_t emissions[t, y_t] + sum_t transitions[y_t-1, y_t]) / Z

Sequences lie end to end in `emissions` (tokens, tags), and `lengths` says where each stops.
`transitions` is (tags + 1, tags + 1): its last row scores the start and its last column the end.
A score of -inf makes a tag or a transition impossible.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spacy_aug.ner.lattice import LOG_SMALLEST, Floats, Ints, best_paths, scaled_pass

NO_PATH = np.zeros(0, dtype=np.int64)


class Posterior(NamedTuple):
    log_z: float
    marginals: Floats  # P(y_t), (tokens, tags)
    counts: Floats  # Expected uses of each transition; only without a path
    follow: Floats  # P(path[t] | path[t-1]); only with a path


class Decoding(NamedTuple):
    path: Ints
    marginal: Floats  # P(path[t])
    follow: Floats  # P(path[t] | path[t-1])

    def probability(self, start: int, end: int) -> float:
        """The probability that tokens `start` to `end` all have their tags on the path."""
        return min(1.0, float(self.marginal[start] * self.follow[start + 1 : end].prod()))


def loss_and_gradients(
    emissions: Floats, transitions: Floats, lengths: Sequence[int], gold: NDArray[np.bool_]
) -> tuple[float, Floats, Floats]:
    """-log P(every tag is one that `gold` allows), and its gradients for the two score arrays.

    A token for which `gold` (tokens, tags) allows several tags is summed over.
    """
    free = _posterior(emissions, transitions, lengths)
    bound = _posterior(np.where(gold, emissions, -np.inf), transitions, lengths)
    return free.log_z - bound.log_z, free.marginals - bound.marginals, free.counts - bound.counts


def viterbi(emissions: Floats, transitions: Floats, lengths: Sequence[int]) -> Ints:
    """The most probable tag of each token."""
    return best_paths(emissions, transitions.astype(np.float64), _bounds(lengths))


def decode(emissions: Floats, transitions: Floats, lengths: Sequence[int]) -> Decoding:
    """The most probable tags, with what it takes to give any stretch of them a probability."""
    path = viterbi(emissions, transitions, lengths)
    posterior = _posterior(emissions, transitions, lengths, path)
    return Decoding(path, posterior.marginals[np.arange(len(path)), path], posterior.follow)


def _bounds(lengths: Sequence[int]) -> Ints:
    return np.cumsum([0, *filter(None, lengths)])


def _posterior(
    emissions: Floats, transitions: Floats, lengths: Sequence[int], path: Ints = NO_PATH
) -> Posterior:
    transitions = transitions.astype(np.float64)
    legal = transitions[transitions > -np.inf]
    top = legal.max()
    bounds = _bounds(lengths)
    marginals, follow = np.empty(emissions.shape), np.ones(len(path))
    counts = np.zeros_like(transitions)
    log_z = np.full(len(bounds) - 1, -np.inf)
    if legal.min() - top > LOG_SMALLEST:
        odds = np.exp(transitions - top)
        log_z = scaled_pass(emissions, odds, bounds, path, marginals, counts, follow)
        log_z += top * (bounds[1:] - bounds[:-1] + 1)
    for s in np.flatnonzero(log_z == -np.inf):
        rows = slice(bounds[s], bounds[s + 1])
        log_z[s] = _log_pass(
            emissions[rows], transitions, path[rows], marginals[rows], counts, follow[rows]
        )
    return Posterior(float(log_z.sum()), marginals, counts, follow)


def _log_pass(
    emissions: Floats,
    transitions: Floats,
    path: Ints,
    marginals: Floats,
    counts: Floats,
    follow: Floats,
) -> float:
    """Forward-backward on logarithms: slow, but exact for scores hundreds of nats apart."""
    total = np.logaddexp.reduce
    inner = transitions[:-1, :-1]
    alpha, beta = np.empty(emissions.shape), np.empty(emissions.shape)
    alpha[0], beta[-1] = transitions[-1, :-1] + emissions[0], transitions[:-1, -1]
    for t in range(1, len(emissions)):
        alpha[t] = total(alpha[t - 1, :, None] + inner, axis=0) + emissions[t]
    log_z = total(alpha[-1] + beta[-1])
    if log_z == -np.inf:
        raise ValueError("No tag sequence satisfies the constraints.")
    for t in range(len(emissions) - 1, 0, -1):
        ahead = inner + emissions[t] + beta[t]
        beta[t - 1] = total(ahead, axis=1)
        counts[:-1, :-1] += np.exp(alpha[t - 1, :, None] + ahead - log_z)
        if len(path):
            follow[t] = np.exp(ahead[path[t - 1], path[t]] - beta[t - 1, path[t - 1]])
    marginals[:] = np.exp(alpha + beta - log_z)
    counts[-1, :-1] += marginals[0]
    counts[:-1, -1] += marginals[-1]
    return float(log_z)
