"""What the adapters share: their output, and checked access to JSON fields."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from spacy_aug.corpus.jsonl import show
from spacy_aug.corpus.notes import Notes
from spacy_aug.corpus.options import ReadOptions
from spacy_aug.corpus.record import OWN_KEYS, Entity, Record
from spacy_aug.errors import InputError

WHOLE_NUMBER = re.compile(r"-?[0-9]{1,18}")
CONTROL = re.compile(r"[\x00-\x1f]")


@dataclass(frozen=True)
class Copy:
    """One annotator's labels for one text, with offsets as the file counts them."""

    record: Record
    # The text that the file says a span covers.
    quotes: Mapping[Entity, str] = field(default_factory=dict)
    # Copies of one task and text become one document. None is a document on its own.
    task: str | None = None
    annotator: str = ""
    # Spans that the annotator said are wrong.
    denied: tuple[Entity, ...] = ()
    # False where a copy with no span may just not have been labelled yet.
    finished: bool = True
    ground_truth: bool = False


@dataclass(frozen=True)
class Reading:
    """One call of a reader: the user's options, and the tally for the report."""

    options: ReadOptions
    notes: Notes = field(default_factory=Notes)


def get_text(
    row: Mapping[str, Any], origin: str, reading: Reading, usual: str = "text"
) -> tuple[str, str]:
    """The key that holds the text, and the text. Files without the user's key keep their own."""
    wanted = reading.options.text_key
    key = wanted if wanted and (wanted in row or "text" not in row) else usual
    if key not in row:
        raise InputError(
            f'{origin}: no "{key}" among the keys {show(list(row))}. '
            "Name the key that holds the text with --text-key."
        )
    if not isinstance(row[key], str):
        raise InputError(f'{origin}: "{key}" must be a string, not {show(row[key])}.')
    return key, row[key]


def first_item(row: Mapping[str, Any], key: str) -> Any:
    value = row.get(key)
    return value[0] if isinstance(value, list) and value else None


def get_list(row: Mapping[str, Any], key: str, origin: str) -> list[Any]:
    """The list under `key`. A missing key or null is an empty list."""
    value = row.get(key)
    if value is not None and not isinstance(value, list):
        raise InputError(f'{origin}: "{key}" must be a list, not {show(value)}.')
    return value or []


def get_id(row: Mapping[str, Any]) -> str | None:
    return None if row.get("id") in (None, "") else str(row["id"])


def other_keys(row: Mapping[str, Any], used: Collection[str], origin: str) -> dict[str, Any]:
    """What goes into a record's `meta`."""
    cats = row.get("cats")
    if isinstance(cats, dict) and not all(isinstance(v, (int, float)) for v in cats.values()):
        raise InputError(f'{origin}: "cats" must map each category to a number, not {show(cats)}.')
    return {key: value for key, value in row.items() if key not in used and key not in OWN_KEYS}


def as_offset(value: Any, origin: str) -> int:
    if isinstance(value, (int, float, str)):
        digits = str(value).strip().removesuffix(".0")
        if WHOLE_NUMBER.fullmatch(digits):
            return int(digits)
    raise InputError(f"{origin}: an offset must be a whole number, not {show(value)}.")


def make_entity(start: Any, end: Any, label: Any, origin: str, kb_id: Any = None) -> Entity:
    if not isinstance(label, str) or not label.strip() or CONTROL.search(label.strip()):
        raise InputError(f"{origin}: a span's label must be a name, not {show(label)}.")
    kb_id = "" if kb_id is None else str(kb_id)
    return Entity(as_offset(start, origin), as_offset(end, origin), label.strip(), kb_id)


def read_spans(
    items: list[Any], origin: str, keys: tuple[str, str, str] = ("start", "end", "label")
) -> tuple[tuple[Entity, ...], dict[Entity, str]]:
    """Spans written as objects with `keys` or as triples, and the text that they quote."""
    spans, quotes = [], {}
    for item in items:
        if isinstance(item, list) and len(item) == 3:
            spans.append(make_entity(item[0], item[1], item[2], origin))
        elif isinstance(item, dict) and all(key in item for key in keys):
            start, end, label = (item[key] for key in keys)
            spans.append(make_entity(start, end, label, origin, item.get("kb_id")))
            if isinstance(item.get("text"), str):
                quotes[spans[-1]] = item["text"]
        else:
            raise InputError(f"{origin}: a span needs {', '.join(keys)}, but is {show(item)}.")
    return tuple(spans), quotes
