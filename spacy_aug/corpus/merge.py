"""Several annotators' copies of a task -> one record."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

from spacy_aug.corpus.formats.base import Copy, Reading
from spacy_aug.corpus.record import Entity, Range, Record, subtract_ranges, trim
from spacy_aug.corpus.validate import tidy
from spacy_aug.errors import InputError


def merge_copies(copies: Sequence[Copy], reading: Reading) -> list[Record]:
    """A tidy record for each task, in the order of first appearance."""
    tasks: dict[Hashable, list[Copy]] = defaultdict(list)
    for number, copy in enumerate(copies):
        tasks[number if copy.task is None else (copy.task, copy.record.text)].append(copy)
    _check_annotator(list(tasks.values()), reading.options.annotator)
    records = []
    for task in tasks.values():
        chosen = _choose(task, reading)
        if not chosen:
            continue
        chosen = [replace(c, record=tidy(c.record, reading.options, reading.notes)) for c in chosen]
        record = _combine(chosen, reading) if len(chosen) > 1 else chosen[0].record
        if task[0].task and record.unknown == ((0, len(record.text)),):
            reading.notes.add("Tasks skipped because none of their labels is known", record.origin)
        else:
            records.append(record)
    return records


def _check_annotator(tasks: list[list[Copy]], wanted: str | None) -> None:
    if wanted is None or all(len(task) == 1 for task in tasks):
        return
    names = sorted({copy.annotator for task in tasks for copy in task} - {""})
    if wanted not in names:
        choices = ", ".join(names) or "none is named"
        raise InputError(f"--annotator must be one of the data's ({choices}), not {wanted!r}.")


def _choose(task: list[Copy], reading: Reading) -> list[Copy]:
    """The copies that count: the chosen annotator's, else the ground truth, else all."""
    options, notes = reading.options, reading.notes
    if options.empty == "skip":
        for copy in filter(_is_doubtful, task):
            notes.add("Documents with no span skipped by --empty skip", copy.record.origin)
        task = [copy for copy in task if not _is_doubtful(copy)]
    if own := [copy for copy in task if copy.annotator == options.annotator]:
        chosen, reason = own, f"--annotator {options.annotator}"
    else:
        chosen, reason = [copy for copy in task if copy.ground_truth] or task, "the ground truth"
    if len(chosen) < len(task):
        origin = task[0].record.origin
        notes.add(f"Copies set aside for {reason}", origin, len(task) - len(chosen))
        disagree = len({frozenset(copy.record.spans) for copy in task}) > 1
        notes.add(f"Disagreements settled by {reason}", origin, disagree)
    if options.empty is None and (doubtful := next(filter(_is_doubtful, chosen), None)):
        raise InputError(
            f"{doubtful.record.origin}: this document has no span, and the file does not say "
            "whether anybody labelled it. Pass --empty keep if such documents have no entity, "
            "or --empty skip if they are unlabelled."
        )
    return chosen


def _is_doubtful(copy: Copy) -> bool:
    return not copy.finished and not copy.record.spans and bool(copy.record.text.strip())


def _combine(copies: list[Copy], reading: Reading) -> Record:
    """Keep each entity that no copy contradicts, and make the others unknown."""
    first = copies[0].record
    whole = [(0, len(first.text))]
    proposed = {span for copy in copies for span in copy.record.spans}
    disputed: set[Entity] = set()
    known: list[Range] = []
    for copy in copies:
        ranges = subtract_ranges(whole, copy.record.unknown)
        mask = bytearray(len(first.text))
        for start, end in ranges:
            mask[start:end] = b"\1" * (end - start)
        others = proposed.difference(copy.record.spans)
        disputed.update(span for span in others if mask.find(1, span.start, span.end) >= 0)
        disputed.update(proposed.intersection(trim(first.text, span) for span in copy.denied))
        known += ranges
    unknown = [*subtract_ranges(whole, known), *((span.start, span.end) for span in disputed)]
    reading.notes.add("Copies merged into another of the same task", first.origin, len(copies) - 1)
    reading.notes.add(
        "Disputed spans made unknown; --annotator picks a side", first.origin, len(disputed)
    )
    spans = tuple(sorted(proposed - disputed))
    return replace(first, spans=spans, unknown=subtract_ranges(unknown, (s[:2] for s in spans)))
