"""Compiled passes over the tag lattice. `crf.py` is their interface, and describes the arrays.

Sequence s has the rows `bounds[s]` to `bounds[s + 1]`. The inner loops take four rows of a matrix
at a time and run over a padded width, which lets them compile to vector instructions.
"""

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]

# A product of three factors above this cannot underflow a float64.
SMALLEST = 1e-100
LOG_SMALLEST = float(np.log(SMALLEST))

# What fastmath allows, less the promise that there are no infinities.
FASTMATH = {"reassoc", "contract", "nsz", "nnan"}
compiled = numba.njit(cache=True, nogil=True, fastmath=FASTMATH, error_model="numpy")
inlined = numba.njit(inline="always", fastmath=FASTMATH)


@inlined
def _pad(matrix: Floats, fill: float) -> Floats:
    width = (len(matrix) + 7) // 8 * 8
    padded = np.full((width, width), fill)
    padded[: len(matrix), : len(matrix)] = matrix
    return padded


@inlined
def _add_rows(out: Floats, weights: Floats, matrix: Floats) -> None:
    """out += weights @ matrix, for a multiple of four weights. Zeros cost almost nothing."""
    for block in range(len(weights) // 4):
        i = 4 * block
        a, b, c, d = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
        if a + b + c + d > 0:
            for j in range(len(out)):
                out[j] += (
                    a * matrix[i, j]
                    + b * matrix[i + 1, j]
                    + c * matrix[i + 2, j]
                    + d * matrix[i + 3, j]
                )


@compiled
def _forward(emissions: Floats, odds: Floats, alpha: Floats, weight: Floats) -> float:
    """Fill `alpha`, each row summing to 1, and `weight`, exp(emissions) on the same scale.

    Row 0 is the start. Returns the log of all the scales, or -inf if anything might underflow.
    """
    length, tags = emissions.shape
    alpha[0, tags] = 1
    log_scale = 0.0
    for t in range(1, length + 1):
        _add_rows(alpha[t], alpha[t - 1], odds)
        top, total = -np.inf, 0.0
        for j in range(tags):
            top = max(top, emissions[t - 1, j])
        for j in range(tags):
            if alpha[t, j] > 0 and emissions[t - 1, j] > -np.inf:
                gap = emissions[t - 1, j] - top
                if gap < LOG_SMALLEST:
                    return -np.inf
                weight[t, j] = np.exp(gap)
                total += alpha[t, j] * weight[t, j]
        if total < SMALLEST:
            return -np.inf
        scale, faint = 1 / total, 0
        for j in range(len(odds)):
            weight[t, j] *= scale
            alpha[t, j] *= weight[t, j]
            faint += (alpha[t, j] > 0) & (alpha[t, j] < SMALLEST)
        if faint:
            return -np.inf
        log_scale += top + np.log(total)
    return log_scale


@compiled
def scaled_pass(
    emissions: Floats,
    odds: Floats,
    bounds: Ints,
    path: Ints,
    marginals: Floats,
    counts: Floats,
    follow: Floats,
) -> Floats:
    """Forward-backward on probabilities that are rescaled at each token.

    `odds` is exp(transitions). Fills `marginals`, and `follow` if there is a `path`, else `counts`.
    Returns each sequence's log Z, or -inf for one that it left out for fear of underflow.
    """
    tags = emissions.shape[1]
    forth, back = _pad(odds, 0.0), _pad(odds.T, 0.0)
    pairs, beta = np.zeros(forth.shape), np.zeros(len(forth))
    log_z = np.full(len(bounds) - 1, -np.inf)
    for s in range(len(log_z)):
        start, length = bounds[s], bounds[s + 1] - bounds[s]
        steps = (length + 4) // 4 * 4
        alpha, ahead = np.zeros((steps, len(forth))), np.zeros((steps + 1, len(forth)))
        log_scale = _forward(emissions[start : start + length], forth, alpha, ahead)
        total = 0.0
        for j in range(tags):
            total += alpha[length, j] * back[tags, j]
        if log_scale == -np.inf or total == 0:
            continue
        log_z[s] = log_scale + np.log(total)
        ahead[length + 1, tags] = 1 / total
        for t in range(length, 0, -1):
            beta[:] = 0
            _add_rows(beta, ahead[t + 1], back)
            row = start + t - 1
            if len(path) and t < length:
                before, after = path[row], path[row + 1]
                follow[row + 1] = forth[before, after] * ahead[t + 1, after] / beta[before]
            for j in range(tags):
                marginals[row, j] = alpha[t, j] * beta[j]
                ahead[t, j] *= beta[j]
        if not len(path):
            for i in range(tags + 1):
                _add_rows(pairs[i], alpha[:, i], ahead[1:])
    counts += pairs[: tags + 1, : tags + 1] * odds
    return log_z


@compiled
def best_paths(emissions: Floats, transitions: Floats, bounds: Ints) -> Ints:
    """Viterbi. Finding each back-pointer afterwards keeps branches out of the main loop."""
    tags = emissions.shape[1]
    moves = _pad(transitions, -np.inf)
    path = np.zeros(len(emissions), dtype=np.int64)
    for s in range(len(bounds) - 1):
        start, length = bounds[s], bounds[s + 1] - bounds[s]
        best = np.full((length + 1, len(moves)), -np.inf)
        best[0, tags] = 0
        for t in range(length):
            then, now = best[t], best[t + 1]
            for block in range(tags // 4 + 1):
                i = 4 * block
                a, b, c, d = then[i], then[i + 1], then[i + 2], then[i + 3]
                for j in range(len(now)):
                    now[j] = max(
                        max(a + moves[i, j], b + moves[i + 1, j]),
                        max(c + moves[i + 2, j], d + moves[i + 3, j]),
                        now[j],
                    )
            for j in range(tags):
                now[j] += emissions[start + t, j]
            now[tags] = -np.inf
        after = tags
        for t in range(length, 0, -1):
            top, choice = -np.inf, 0
            for i in range(tags):
                score = best[t, i] + moves[i, after]
                if score > top:
                    top, choice = score, i
            path[start + t - 1] = after = choice
    return path
