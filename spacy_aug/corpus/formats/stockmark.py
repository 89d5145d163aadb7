"""Stockmark's JSON: a list of sentences whose entities have a `name`, a `span` and a `type`."""

from collections.abc import Iterator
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
from spacy_aug.corpus.jsonl import as_object, show
from spacy_aug.corpus.record import Record
from spacy_aug.errors import InputError

UNITS = ("chars",)


def recognises(row: dict[str, Any]) -> bool:
    entity = first_item(row, "entities")
    return isinstance(entity, dict) and "span" in entity


def read(row: dict[str, Any], origin: str, reading: Reading) -> Iterator[Copy]:
    key, text = get_text(row, origin, reading)
    if row.get("entities") is None:
        reading.notes.add('Lines skipped as unlabelled, having no "entities"', origin)
        return
    items = []
    for item in get_list(row, "entities", origin):
        span = as_object(item, origin).get("span")
        if not isinstance(span, list) or len(span) != 2:
            raise InputError(f'{origin}: an entity\'s "span" must be [start, end]: {show(item)}.')
        items.append(
            {"start": span[0], "end": span[1], "label": item.get("type"), "text": item.get("name")}
        )
    spans, quotes = read_spans(items, origin)
    meta = other_keys(row, (key, "entities"), origin)
    yield Copy(Record(text, spans, id=get_id(row), meta=meta, origin=origin), quotes)
