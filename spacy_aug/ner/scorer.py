"""Precision, recall and F1 over exact (start, end, label) matches, in characters."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from spacy.scorer import PRFScore
from spacy.training import Example

from spacy_aug.corpus.docs import record_of
from spacy_aug.corpus.record import Entity, Record, join_ranges
from spacy_aug.errors import InputError


def scorable(record: Record, predicted: Iterable[Entity]) -> list[Entity]:
    """The predictions that can be judged: those that touch no unknown text."""
    unknown = join_ranges(record.unknown)
    ends = [end for _, end in unknown]

    def is_known(span: Entity) -> bool:
        after = bisect_right(ends, span.start)
        return after == len(unknown) or unknown[after][0] >= span.end

    return list(filter(is_known, predicted))


def score_spans(pairs: Iterable[tuple[Record, Iterable[Entity]]]) -> dict[str, Any]:
    """spaCy's entity scores, for pairs of a gold record and the entities predicted in its text."""
    per_label: dict[str, PRFScore] = defaultdict(PRFScore)
    for record, predicted in pairs:
        gold = {span[:3] for span in record.spans}
        found = {span[:3] for span in scorable(record, predicted)}
        for label in {span[2] for span in gold | found}:
            per_label[label].score_set(
                *({s for s in side if s[2] == label} for side in (found, gold))
            )
    total = sum(per_label.values(), PRFScore())
    return {
        "ents_p": total.precision,
        "ents_r": total.recall,
        "ents_f": total.fscore,
        "ents_per_type": {label: per_label[label].to_dict() for label in sorted(per_label)},
    }


def score_examples(examples: Iterable[Example], **_: Any) -> dict[str, Any]:
    return score_spans(
        (gold_record(example), record_of(example.predicted).spans) for example in examples
    )


def create_scorer() -> Callable[..., dict[str, Any]]:
    """`spacy_aug.exact_scorer.v1`. An entity that the tokens cannot fit counts as missed."""
    return score_examples


def gold_record(example: Example) -> Record:
    """The reference annotation, with offsets into the predicted Doc's text."""
    record = record_of(example.reference)
    text = example.predicted.text
    if text == record.text:
        return record
    # spaCy lets the two texts differ in whitespace, as when the reference was built from words.
    old, new = ([i for i, c in enumerate(t) if not c.isspace()] for t in (record.text, text))
    if len(old) != len(new):
        raise InputError(f"An Example's two Docs must have the same text: {text[:50]!r}.")

    def move(start: int, end: int) -> tuple[int, int]:
        first, last = bisect_left(old, start), bisect_left(old, end)
        return (new[first], new[last - 1] + 1) if first < last else (0, 0)

    spans = (Entity(*move(span.start, span.end), *span[2:]) for span in record.spans)
    unknown = tuple(move(*gap) for gap in record.unknown)
    return Record(text, tuple(span for span in spans if span.end), unknown)
