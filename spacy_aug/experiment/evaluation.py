"""The evaluation page: scores with intervals, seen and unseen names, mistakes, and thresholds."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from spacy_aug.corpus.record import Record
from spacy_aug.experiment.chart import Point, line_chart
from spacy_aug.experiment.mistakes import KINDS, Mistake, find_mistakes
from spacy_aug.ner.scorer import scorable
from spacy_aug.pages import render
from spacy_aug.tagging.model import Prediction

RESAMPLES = 1000
MISTAKES_SHOWN = 200
THRESHOLDS = (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
MEASURES = ("Precision", "Recall", "F1")

Tagged = Sequence[tuple[Record, list[Prediction]]]


class Mention(NamedTuple):
    """An entity that is labelled, predicted, or both."""

    document: int
    name: str
    label: str
    labelled: bool
    predicted: bool
    confidence: float | None


class Line(NamedTuple):
    """Precision, recall and F1 in percent; `low` and `high` are their 95% intervals."""

    title: str
    labelled: int
    predicted: int
    scores: np.ndarray
    low: np.ndarray
    high: np.ndarray


def evaluation_page(tagged: Tagged, *, title: str, train: Iterable[Record] | None = None) -> str:
    """A self-contained page on predictions. With `train`, it sets seen against unseen names."""
    tagged = [(record, _scorable(record, found)) for record, found in tagged]
    mentions = list_mentions(tagged)
    by_label: dict[str, list[Mention]] = {}
    for mention in mentions:
        by_label.setdefault(mention.label, []).append(mention)
    groups = [("All labels", mentions), *sorted(by_label.items())]
    mistakes: dict[str, list[Mistake]] = {kind: [] for kind in KINDS}
    for record, found in tagged:
        for mistake in find_mistakes(record, found):
            mistakes[mistake.kind].append(mistake)
    curve = threshold_curve(mentions)
    return render(
        "evaluation.html",
        title=title,
        documents=len(tagged),
        resamples=RESAMPLES,
        measures=MEASURES,
        labels=bootstrap(groups, len(tagged)),
        names=None if train is None else bootstrap(split_by_name(mentions, train), len(tagged)),
        kinds=KINDS,
        mistakes=mistakes,
        shown=MISTAKES_SHOWN,
        curve=curve,
        chart=_draw(curve) if curve else None,
    )


def list_mentions(tagged: Tagged) -> list[Mention]:
    mentions = []
    for number, (record, found) in enumerate(tagged):
        gold = {span[:3] for span in record.spans}
        confidences = {span[:3]: span.confidence for span in found}
        for key in sorted(gold | confidences.keys()):
            start, end, label = key
            sides = key in gold, key in confidences
            mentions.append(
                Mention(number, record.text[start:end], label, *sides, confidences.get(key))
            )
    return mentions


def split_by_name(
    mentions: list[Mention], train: Iterable[Record]
) -> list[tuple[str, list[Mention]]]:
    """A name is seen if the training data has the same string as an entity, under any label."""
    seen = {record.text[span.start : span.end] for record in train for span in record.spans}
    return [
        ("Seen in training", [mention for mention in mentions if mention.name in seen]),
        ("Unseen", [mention for mention in mentions if mention.name not in seen]),
    ]


def bootstrap(groups: Sequence[tuple[str, list[Mention]]], documents: int) -> list[Line]:
    """Score each group. Whole documents are resampled, as mistakes in one go together."""
    sources = [np.array([m.document for m in group], dtype=int) for _, group in groups]
    counts = [_count(group) for _, group in groups]
    draws = [
        [times[source] @ count for source, count in zip(sources, counts, strict=True)]
        for times in resamples(documents)
    ]
    lines = []
    for (title, _), count, drawn in zip(groups, counts, np.swapaxes(draws, 0, 1), strict=True):
        total = count.sum(axis=0)
        # A resample that lacks a rare label says nothing about that label.
        drawn = drawn[drawn.any(axis=1)] if total.any() else drawn
        low, high = np.percentile(percent_scores(drawn), [2.5, 97.5], axis=0)
        lines.append(Line(title, total[2], total[1], percent_scores(total), low, high))
    return lines


def threshold_curve(mentions: list[Mention]) -> dict[float, np.ndarray]:
    """The scores with less confident entities dropped. Empty if no entity has a confidence."""
    if all(mention.confidence is None for mention in mentions):
        return {}
    counts = _count(mentions)
    confidences = np.array([1.0 if m.confidence is None else m.confidence for m in mentions])
    curve = {}
    for threshold in THRESHOLDS:
        right, predicted, _ = counts[confidences >= threshold].sum(axis=0)
        if predicted:
            curve[threshold] = percent_scores(np.array([right, predicted, counts[:, 2].sum()]))
    return curve


def _scorable(record: Record, found: list[Prediction]) -> list[Prediction]:
    kept = set(scorable(record, [span.entity for span in found]))
    return [span for span in found if span.entity in kept]


def _count(mentions: list[Mention]) -> np.ndarray:
    """Shape (mentions, 3): right, predicted, labelled."""
    rows = [(m.labelled and m.predicted, m.predicted, m.labelled) for m in mentions]
    return np.array(rows, dtype=int).reshape(-1, 3)


def resamples(documents: int) -> Iterator[np.ndarray]:
    """How many times each document is drawn in each resample. The same at every call."""
    generator = np.random.default_rng(0)
    for _ in range(RESAMPLES):
        yield np.bincount(generator.integers(documents, size=documents), minlength=documents)


def percent_scores(counts: np.ndarray) -> np.ndarray:
    """Right, predicted and labelled -> precision, recall and F1, along the last axis."""
    right, predicted, labelled = counts.T
    totals = np.array([predicted, labelled, (predicted + labelled) / 2])
    return (100 * right / np.maximum(totals, 0.5)).T


def _draw(curve: dict[float, np.ndarray]) -> str:
    lines = {
        measure: [Point(threshold, scores[column]) for threshold, scores in curve.items()]
        for column, measure in enumerate(MEASURES)
    }
    ticks = (0, 0.2, 0.4, 0.6, 0.8, 1)
    return line_chart(lines, x_title="Confidence threshold", y_title="Score (%)", x_ticks=ticks)
