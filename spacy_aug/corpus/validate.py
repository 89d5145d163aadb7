"""The rules that every record meets, whatever file it came from."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from spacy_aug.corpus.jsonl import show
from spacy_aug.corpus.limits import MAX_LABELS
from spacy_aug.corpus.notes import Notes
from spacy_aug.corpus.options import ReadOptions
from spacy_aug.corpus.record import NO_LABEL, Entity, Record, subtract_ranges, trim
from spacy_aug.errors import InputError


def tidy(record: Record, options: ReadOptions, notes: Notes) -> Record:
    """The record with its spans trimmed, distinct, sorted and apart from each other."""
    trimmed, unknown = [], list(record.unknown)
    for span in record.spans:
        if span.label == NO_LABEL:
            notes.add("Spans with no label made unknown", record.origin)
            unknown.append((span.start, span.end))
            continue
        kept = trim(record.text, span)
        if kept is None:
            notes.add("Spans dropped because they hold only whitespace", record.origin)
            continue
        notes.add("Spans trimmed of whitespace at their edges", record.origin, kept != span)
        trimmed.append(kept)
    spans = sorted(set(trimmed))
    notes.add("Spans listed twice and kept once", record.origin, len(trimmed) - len(spans))
    if clash := next(((a, b) for a, b in pairwise(spans) if b.start < a.end), None):
        if options.overlaps is None:
            first, second = (describe(record.text, span) for span in clash)
            raise InputError(
                f"{record.origin}: the spans {first} and {second} overlap. Entities cannot be "
                "nested or overlap: pass --overlaps longest, shortest or unknown."
            )
        spans, lost = _resolve_overlaps(spans, options.overlaps, len(record.text))
        notes.add(f"Spans dropped by --overlaps {options.overlaps}", record.origin, len(lost))
        if options.overlaps == "unknown":
            unknown += [(span.start, span.end) for span in lost]
    known = ((span.start, span.end) for span in spans)
    gaps = subtract_ranges(unknown, known) if unknown else ()
    return replace(record, spans=tuple(spans), unknown=gaps)


def describe(text: str, span: Entity) -> str:
    return f"{span.label} {span.start}-{span.end} {show(text[span.start : span.end])}"


def check_labels(records: Iterable[Record], notes: Notes) -> None:
    """Refuse too many labels, and report those that look like one label typed in two ways."""
    labels: set[str] = set()
    spellings: dict[str, str] = {}
    for record in records:
        for label in sorted({span.label for span in record.spans} - labels):
            labels.add(label)
            plain = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
            if (first := spellings.setdefault(plain, label)) != label:
                notes.add(f"Labels that resemble {first} and are kept apart from it", record.origin)
        if len(labels) > MAX_LABELS:
            raise InputError(
                f"{record.origin}: a corpus may have {MAX_LABELS:,} entity labels, and this one "
                "has more. Check that the label field holds the type, not the name."
            )


def _resolve_overlaps(
    spans: Sequence[Entity], rule: str, length: int
) -> tuple[list[Entity], list[Entity]]:
    """The spans that are kept, and those that are not."""
    kept = set()
    if rule == "unknown":
        reach = 0
        next_starts = [*(span.start for span in spans[1:]), length]
        for span, next_start in zip(spans, next_starts, strict=True):
            if reach <= span.start and span.end <= next_start:
                kept.add(span)
            reach = max(reach, span.end)
    else:
        taken = bytearray(length)
        for span in sorted(spans, key=lambda s: s.end - s.start, reverse=rule == "longest"):
            if taken.find(1, span.start, span.end) < 0:
                taken[span.start : span.end] = b"\1" * (span.end - span.start)
                kept.add(span)
    return sorted(kept), [span for span in spans if span not in kept]
