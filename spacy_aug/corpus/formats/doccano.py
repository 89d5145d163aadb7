"""doccano's JSON Lines. A project that is not shared has a file for each member."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from spacy_aug.corpus.formats.base import (
    Copy,
    Reading,
    first_item,
    get_id,
    get_list,
    get_text,
    other_keys,
    read_spans,
)
from spacy_aug.corpus.record import Record

# doccano counts UTF-16 units. Whether it counted a CRLF as one or two varies.
UNITS = ("utf16", "utf16-lf")
SPAN_KEYS = ("entities", "label", "labels")


def recognises(row: dict[str, Any]) -> bool:
    entity = first_item(row, "entities")
    return (
        any(row.get(key) == [] or isinstance(first_item(row, key), list) for key in SPAN_KEYS[1:])
        or (isinstance(entity, dict) and "start_offset" in entity)
        or ("entities" in row and ("Comments" in row or (entity is None and "relations" in row)))
    )


def read(row: dict[str, Any], origin: str, reading: Reading) -> Iterator[Copy]:
    key, text = get_text(row, origin, reading)
    source = next((name for name in SPAN_KEYS if row.get(name)), "label")
    keys = ("start_offset", "end_offset", "label")
    spans, quotes = read_spans(get_list(row, source, origin), origin, keys)
    reading.notes.add("Relations not read", origin, len(get_list(row, "relations", origin)))
    meta = other_keys(row, (key, *SPAN_KEYS, "relations", "Comments"), origin)
    record = Record(text, spans, id=get_id(row), meta=meta, origin=origin)
    member = PurePosixPath(origin.rpartition(":")[0]).stem
    yield Copy(record, quotes, task=f"doccano {record.id}", annotator=member, finished=False)
