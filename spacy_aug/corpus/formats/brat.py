"""brat's standoff pairs: a `.txt` and its `.ann`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

from spacy_aug.corpus.formats.base import Copy, Reading
from spacy_aug.corpus.jsonl import show
from spacy_aug.corpus.offsets import settle_offsets
from spacy_aug.corpus.record import NO_LABEL, Entity, Range, Record
from spacy_aug.corpus.sources import BOM, Source
from spacy_aug.errors import InputError

UNITS = ("chars",)
SUFFIXES = (".ann", ".txt")
RANGE = r"[0-9]{1,18} [0-9]{1,18}"
SPAN = re.compile(rf"(T\S*)\s+(\S+) +({RANGE}(?: *; *{RANGE})*)(?:\s(.*))?", re.DOTALL)
REFERENCE = re.compile(r"N\S*\s+\S+ (T\S*) (\S+)")
OTHER = re.compile(r"([REAMN#][0-9]+|\*)\s")


def read(annotations: Source, document: Source, reading: Reading) -> Copy:
    text = document.text()
    found, kb_ids = [], {}
    for origin, line in annotations.lines():
        line = line.strip()
        if match := SPAN.fullmatch(line):
            found.append((origin, *match.groups()))
        elif (match := REFERENCE.match(line)) and match[1] not in kb_ids:
            kb_ids[match[1]] = match[2]
        elif OTHER.match(line):
            reading.notes.add("Relations, events, attributes and notes not read", origin)
        elif line:
            raise InputError(
                f'{origin}: expected a brat line such as "T1\\tORG 0 4\\ttext", not {show(line)}.'
            )
    spans, quotes = [], {}
    for origin, name, label, offsets, quote in found:
        numbers = [int(number) for number in offsets.replace(";", " ").split()]
        parts = sorted(zip(numbers[::2], numbers[1::2], strict=True))
        span = Entity(parts[0][0], max(end for _, end in parts), label, kb_ids.get(name, ""))
        if _is_continuous(parts, text):
            spans.append(span)
            if quote:
                quotes[span] = quote
        else:
            spans += _resolve_gaps(span, parts, origin, reading)
    name = annotations.path.stem
    record = Record(text.removeprefix(BOM), tuple(spans), id=name, origin=annotations.name)
    # brat needs an empty .ann for each text before anybody has opened it.
    copy = Copy(record, quotes, f"brat {name}", annotations.path.parent.name, finished=False)
    if text.startswith(BOM):
        # brat counts the mark as a character, unless an editor added it after the labelling.
        with suppress(InputError):
            counted = replace(record, spans=tuple(map(_shift, spans)))
            moved = {_shift(span): quote for span, quote in quotes.items()}
            return settle_offsets([replace(copy, record=counted, quotes=moved)], UNITS, reading)[0]
    return settle_offsets([copy], UNITS, reading)[0]


def _shift(span: Entity) -> Entity:
    return span._replace(start=max(span.start - 1, 0), end=span.end - 1)


def _is_continuous(parts: list[Range], text: str) -> bool:
    # brat writes a span that crosses a line break as one part for each line.
    return all(not text[end:start].strip() for (_, end), (start, _) in pairwise(parts))


def _resolve_gaps(
    span: Entity, parts: list[Range], origin: str, reading: Reading
) -> Iterator[Entity]:
    rule = reading.options.discontinuous
    if rule is None:
        raise InputError(
            f"{origin}: the span {span.label} {span.start}-{span.end} has gaps, and an entity "
            "cannot. Pass --discontinuous cover, split or unknown."
        )
    reading.notes.add(f"Spans changed by --discontinuous {rule}", origin)
    if rule == "cover":
        yield span
    else:
        label = span.label if rule == "split" else NO_LABEL
        yield from (span._replace(start=start, end=end, label=label) for start, end in parts)
