"""Offsets as a tool counted them -> offsets in characters."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import get_args

from spacy_aug.corpus.formats.base import Copy, Reading
from spacy_aug.corpus.jsonl import show
from spacy_aug.corpus.options import OffsetUnit
from spacy_aug.corpus.record import Entity, trim
from spacy_aug.corpus.validate import describe
from spacy_aug.errors import InputError

UNITS: tuple[str, ...] = get_args(OffsetUnit)
# The only text that the units count differently.
UNEVEN = re.compile("[\U00010000-\U0010ffff]|\r\n")

Spans = tuple[Entity, ...]


def settle_offsets(copies: Sequence[Copy], usual: Sequence[str], reading: Reading) -> list[Copy]:
    """The copies of one file with their spans in characters, and checked against the text.

    `usual` are the units that the format is known to use. Spans that quote their text can prove
    any other. Where two units fit a document and differ, the file's other documents decide.
    """
    chosen = reading.options.offsets
    fits = [_find_fits(copy, [chosen] if chosen else usual, any_unit=not chosen) for copy in copies]
    fit_all = set(UNITS).intersection(*fits)
    settled = []
    for copy, fit in zip(copies, fits, strict=True):
        record = copy.record
        units = [unit for unit in fit if unit in fit_all] or list(fit)
        if len(units) > 1:
            _check_agreement(copy, {unit: fit[unit] for unit in units})
        spans, denied = fit[units[0]][: len(record.spans)], fit[units[0]][len(record.spans) :]
        if (spans, denied) != (record.spans, copy.denied):
            reading.notes.add(f"Documents whose offsets were read as {units[0]}", record.origin)
            copy = replace(copy, record=replace(record, spans=spans), denied=denied)
        settled.append(copy)
    return settled


def _find_fits(copy: Copy, units: Sequence[str], *, any_unit: bool) -> dict[str, Spans]:
    """The spans in characters, under each unit that puts all of them on their text."""
    _check_ranges(copy)
    if not UNEVEN.search(copy.record.text):
        return dict.fromkeys([*units, *UNITS], _place(copy, lambda offset: offset))
    fits, errors = {}, []
    others = [unit for unit in UNITS if unit not in units and any_unit and copy.quotes]
    for candidates in (units, others):
        for unit in candidates:
            try:
                fits[unit] = _place(copy, _make_converter(copy.record.text, unit))
            except InputError as error:
                errors.append(error)
        if fits:
            return fits
    raise InputError(f"{errors[0]} If the offsets do not count {units[0]}, pass --offsets.")


def _place(copy: Copy, convert: Callable[[int], int | None]) -> Spans:
    text, origin = copy.record.text, copy.record.origin
    placed = []
    for span in (*copy.record.spans, *copy.denied):
        start, end = convert(span.start), convert(span.end)
        name = f"{origin}: the span {span.label} {span.start}-{span.end}"
        if start is None or end is None:
            raise InputError(f"{name} cuts a character in two.")
        if start >= end:
            raise InputError(f"{name} must end after it starts; the end is excluded.")
        if start < 0 or end > len(text):
            raise InputError(f"{name} lies outside the text, which has {len(text)} characters.")
        quote = copy.quotes.get(span)
        if quote is not None and _squeeze(quote) != _squeeze(text[start:end]):
            raise InputError(f"{name} should be {show(quote)}, but is {show(text[start:end])}.")
        placed.append(span._replace(start=start, end=end))
    return tuple(placed)


def _squeeze(text: str) -> str:
    # Tools quote a line break as a space, or as a backslash and an n.
    return "".join(text.replace("\\n", "").split())


def _make_converter(text: str, unit: str) -> Callable[[int], int | None]:
    """A function from an offset in `unit` to one in characters, or to None inside a character."""
    # After the offset `marks[i]`, characters are ahead of units by `shifts[i + 1]`.
    marks, shifts, halves = [], [0], set()
    for match in UNEVEN.finditer(text):
        mark = match.start() - shifts[-1]
        if match[0] == "\r\n" and unit.endswith("-lf"):
            marks.append(mark)
            shifts.append(shifts[-1] + 1)
        elif match[0] != "\r\n" and unit.startswith("utf16"):
            marks.append(mark)
            shifts.append(shifts[-1] - 1)
            halves.add(mark + 1)
    return lambda offset: None if offset in halves else offset + shifts[bisect_left(marks, offset)]


def _check_agreement(copy: Copy, fits: dict[str, Spans]) -> None:
    text = copy.record.text
    (unit, spans), *others = fits.items()
    for other_unit, other_spans in others:
        if other_spans is spans:
            continue
        for span, other in zip(spans, other_spans, strict=True):
            if trim(text, span) != trim(text, other):
                raise InputError(
                    f"{copy.record.origin}: the file does not say how its offsets count. A span "
                    f"is {describe(text, span)} with --offsets {unit}, and "
                    f"{describe(text, other)} with --offsets {other_unit}. Pass the right one."
                )


def _check_ranges(copy: Copy) -> None:
    record = copy.record
    for start, end in (*record.unknown, *((start, start) for start in record.sentence_starts)):
        if not 0 <= start <= end <= len(record.text):
            what = "a sentence start" if start == end else "the unknown range"
            raise InputError(
                f"{record.origin}: {what} {start}-{end} lies outside the text, which has "
                f"{len(record.text)} characters."
            )
