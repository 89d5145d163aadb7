"""Compiled passes over the tag lattice of one sequence. `crf.py` is their interface.

`emissions` is (tokens, tags). `transitions` is (tags + 1, tags + 1), from row to column, and its
last row and column are the start and the end of the sequence. -inf forbids a tag or a transition.
"""

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]

# A product of three factors above this cannot underflow a float64.
SMALLEST = 1e-100
LOG_SMALLEST = float(np.log(SMALLEST))

# Everything in fastmath except the promise that there are no infinities.
compiled = numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract", "nsz", "nnan"})


@compiled
def scaled_pass(
    emissions: Floats, odds: Floats, path: Ints, marginals: Floats, pairs: Floats, follow: Floats
) -> float:
    """Forward-backward on probabilities, rescaled at each token (Rabiner 1989, section V.A).

    `odds` is exp(transitions). Returns log Z and fills `marginals`. Given a `path`, fills `follow`
    with P(path[t] | path[t-1]); given none, adds to `pairs` each transition's expected count
    over its odds. Returns -inf, with nothing filled, where a probability might underflow.
    """
    length, tags = emissions.shape
    alpha = np.zeros((length, tags))
    weight = np.zeros((length, tags))
    log_z = 0.0
    for t in range(length):
        now, scores = alpha[t], emissions[t]
        if t == 0:
            now += odds[tags, :tags]
        else:
            for i in range(tags):
                before = alpha[t - 1, i]
                if before > 0:
                    for j in range(tags):
                        now[j] += before * odds[i, j]
        top = scores.max()
        total = 0.0
        for j in range(tags):
            if now[j] > 0 and scores[j] > -np.inf:
                gap = np.float64(scores[j]) - top
                if gap < LOG_SMALLEST:
                    return -np.inf
                weight[t, j] = np.exp(gap)
            now[j] *= weight[t, j]
            total += now[j]
        if total < SMALLEST:
            return -np.inf
        scale, faint = 1 / total, 0
        for j in range(tags):
            now[j] *= scale
            weight[t, j] *= scale
            faint += (now[j] > 0) & (now[j] < SMALLEST)
        if faint:
            return -np.inf
        log_z += top + np.log(total)

    total = (alpha[length - 1] * odds[:tags, tags]).sum()
    if total == 0:
        return -np.inf
    beta = odds[:tags, tags] / total
    if not len(path):
        pairs[:tags, tags] += alpha[length - 1] / total
    for t in range(length - 1, -1, -1):
        ahead = weight[t]
        for j in range(tags):
            marginals[t, j] = alpha[t, j] * beta[j]
            ahead[j] *= beta[j]
        if t == 0:
            break
        for i in range(tags):
            before, total_ahead = alpha[t - 1, i], 0.0
            if before > 0:
                for j in range(tags):
                    total_ahead += odds[i, j] * ahead[j]
                if not len(path):
                    for j in range(tags):
                        pairs[i, j] += before * ahead[j]
            beta[i] = total_ahead
        if len(path):
            follow[t] = odds[path[t - 1], path[t]] * ahead[path[t]] / beta[path[t - 1]]
    if not len(path):
        pairs[tags, :tags] += weight[0]
    return log_z + np.log(total)


@compiled
def best_path(emissions: Floats, transitions: Floats, path: Ints) -> None:
    """Viterbi. Finding each back-pointer afterwards lets the main loop run on vectors."""
    length, tags = emissions.shape
    best = np.full((length, tags), -np.inf)
    best[0] = transitions[tags, :tags] + emissions[0]
    for t in range(1, length):
        now = best[t]
        for i in range(tags):
            before = best[t - 1, i]
            for j in range(tags):
                score = before + transitions[i, j]
                now[j] = score if score > now[j] else now[j]
        for j in range(tags):
            now[j] += emissions[t, j]
    after = tags
    for t in range(length - 1, -1, -1):
        top, choice = -np.inf, 0
        for i in range(tags):
            score = best[t, i] + transitions[i, after]
            if score > top:
                top, choice = score, i
        path[t] = after = choice
