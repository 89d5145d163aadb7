"""A model's mistakes in one document, by kind, each with the text around it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spacy_aug.corpus.record import Record
from spacy_aug.tagging.model import Prediction

KINDS = {
    "missed": "a labelled entity that no prediction touches",
    "spurious": "a prediction that touches no labelled entity",
    "boundary": "a labelled entity that predictions overlap, with another start or end",
    "label": "the right characters with the wrong label",
}
CONTEXT = 30

Mark = tuple[int, int, str]


class Mistake(NamedTuple):
    """`gold` and `found` count from the start of `excerpt`."""

    kind: str
    origin: str
    excerpt: str
    gold: list[Mark]
    found: list[Mark]


def find_mistakes(record: Record, found: Sequence[Prediction]) -> Iterator[Mistake]:
    """One mistake per labelled entity that was not found, and per spurious prediction."""
    gold: list[Mark] = [span[:3] for span in record.spans]
    predicted: list[Mark] = [span[:3] for span in found]
    for span in gold:
        rivals = _overlapping(predicted, span)
        if not rivals:
            yield _in_context("missed", record, [span], [])
        elif rivals != [span]:
            kind = "label" if rivals[0][:2] == span[:2] else "boundary"
            yield _in_context(kind, record, [span], rivals)
    for span in predicted:
        if not _overlapping(gold, span):
            yield _in_context("spurious", record, [], [span])


def _overlapping(spans: list[Mark], target: Mark) -> list[Mark]:
    """`spans` are sorted and do not overlap each other."""
    first = bisect_right(spans, target[0], key=lambda span: span[1])
    return spans[first : bisect_left(spans, target[1], key=lambda span: span[0])]


def _in_context(kind: str, record: Record, gold: list[Mark], found: list[Mark]) -> Mistake:
    start = max(min(span[0] for span in gold + found) - CONTEXT, 0)
    end = max(span[1] for span in gold + found) + CONTEXT
    before, after = "…" * (start > 0), "…" * (end < len(record.text))
    shift = start - len(before)

    def moved(spans: list[Mark]) -> list[Mark]:
        return [(left - shift, right - shift, label) for left, right, label in spans]

    excerpt = before + record.text[start:end] + after
    return Mistake(kind, record.origin, excerpt, moved(gold), moved(found))
