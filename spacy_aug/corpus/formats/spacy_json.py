"""This package's JSON Lines, and spaCy's: `Doc.to_json()` and `entities` triples."""

from collections.abc import Iterator
from typing import Any

from spacy_aug.corpus.formats.base import (
    Copy,
    Reading,
    as_offset,
    get_id,
    get_list,
    get_text,
    other_keys,
    read_spans,
)
from spacy_aug.corpus.jsonl import show
from spacy_aug.corpus.record import Range, Record
from spacy_aug.errors import InputError

UNITS = ("chars",)
SPAN_KEYS = ("spans", "ents", "entities")


def recognises(row: dict[str, Any]) -> bool:
    return isinstance(row.get("spans"), list) or "ents" in row


def read(row: dict[str, Any], origin: str, reading: Reading) -> Iterator[Copy]:
    key, text = get_text(row, origin, reading)
    if "ents" in row and isinstance(row.get("spans"), dict):
        reading.notes.add("Documents whose span groups were not read", origin, bool(row["spans"]))
        row = {**row, "spans": None}
    given = [name for name in SPAN_KEYS if row.get(name) is not None]
    if not given and not row.get("cats"):
        reading.notes.add('Lines skipped as unlabelled, having no "spans"', origin)
        return
    source, *unread = [name for name in given if row[name] != []] or ["spans"]
    for name in unread:
        reading.notes.add(f'Lines whose "{name}" was not read, as "{source}" was', origin)
    spans, quotes = read_spans(get_list(row, source, origin), origin)
    unknown = [_read_range(item, origin) for item in get_list(row, "unknown", origin)]
    record = Record(
        text=text,
        spans=spans,
        unknown=tuple(unknown) if given else ((0, len(text)),),
        id=get_id(row),
        meta=other_keys(row, (key, *SPAN_KEYS, "tokens", "sents"), origin),
        origin=origin,
        sentence_starts=_read_sentence_starts(row, origin),
    )
    yield Copy(record, quotes)


def _read_range(item: Any, origin: str) -> Range:
    if not isinstance(item, list) or len(item) != 2:
        raise InputError(f"{origin}: an unknown range must be [start, end], not {show(item)}.")
    return as_offset(item[0], origin), as_offset(item[1], origin)


def _read_sentence_starts(row: dict[str, Any], origin: str) -> tuple[int, ...]:
    starts = get_list(row, "sentence_starts", origin) or [
        sent.get("start") for sent in get_list(row, "sents", origin) if isinstance(sent, dict)
    ]
    return tuple(sorted({0, *(as_offset(start, origin) for start in starts)})) if starts else ()
