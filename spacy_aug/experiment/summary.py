"""Means and spreads over seeds, and whether a difference is more than noise."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spacy_aug.experiment.evaluation import percent_scores, resamples
from spacy_aug.experiment.store import Result

MIN_SEEDS = 2


@dataclass(frozen=True)
class Group:
    """One set-up at one training size, over the seeds. Scores are percentages."""

    name: str
    size: int
    results: Sequence[Result]

    @property
    def scores(self) -> list[float]:
        return [100 * result.scores["ents_f"] for result in self.results]

    @property
    def mean(self) -> float:
        return statistics.fmean(self.scores)

    @property
    def spread(self) -> float | None:
        """The sample standard deviation, which one seed does not have."""
        return statistics.stdev(self.scores) if len(self.results) >= MIN_SEEDS else None

    @property
    def updates(self) -> int:
        return round(statistics.fmean(result.updates for result in self.results))


def best_of(groups: Sequence[Group]) -> Group:
    """The highest mean at the largest size. Of equals, the first."""
    return max(groups, key=lambda group: (group.size, group.mean))


def noise_margin(first: Group, second: Group) -> float | None:
    """Half the 95% interval of the difference in mean F1, or None with too few seeds.

    Two things vary by chance: the seeds (Welch's t interval), and which documents are in the dev
    data (a paired bootstrap). Their variances are added, which errs towards a wide margin.
    """
    if first.spread is None or second.spread is None:
        return None
    seeds = [
        (np.var(g.scores, ddof=1) / len(g.results), len(g.results) - 1) for g in (first, second)
    ]
    variance = sum(part for part, _ in seeds) + _dev_variance(first, second)
    shares = sum(part**2 / freedom for part, freedom in seeds)
    freedom = variance**2 / shares if shares else 1e6
    critical = np.quantile(np.random.default_rng(0).standard_t(freedom, 400_000), 0.975)
    return float(critical * math.sqrt(variance))


def verdicts(groups: Sequence[Group]) -> list[str]:
    """Plain sentences on how the best set-up stands against each other one of its size."""
    best = best_of(groups)
    sentences = [f"Highest mean F1 with {best.size} documents: {best.name}, {best.mean:.1f}."]
    for other in groups:
        if other.size != best.size or other is best:
            continue
        gap, margin = best.mean - other.mean, noise_margin(best, other)
        if margin is None:
            judgement = "but one seed is too few to tell a difference from noise"
        else:
            side = "more than" if gap > margin else "within"
            judgement = f"which is {side} the noise (±{margin:.1f})"
        sentences.append(f"It leads {other.name} by {gap:.1f}, {judgement}.")
    return sentences


def _dev_variance(first: Group, second: Group) -> float:
    # Shape (seeds, 3, documents).
    counts = [np.array([r.counts for r in g.results]).swapaxes(1, 2) for g in (first, second)]
    gaps = []
    for times in resamples(counts[0].shape[2]):
        one, other = (percent_scores(count @ times)[:, 2].mean() for count in counts)
        gaps.append(one - other)
    return float(np.var(gaps))
