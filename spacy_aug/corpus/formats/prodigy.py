"""Prodigy's JSON Lines: a row for each answer, and so perhaps many for one text."""

from collections.abc import Iterator
from typing import Any

from spacy_aug.corpus.formats.base import (
    Copy,
    Reading,
    get_id,
    get_list,
    get_text,
    other_keys,
    read_spans,
)
from spacy_aug.corpus.jsonl import show
from spacy_aug.corpus.record import Record
from spacy_aug.errors import InputError

UNITS = ("chars",)
ANSWERS = ("accept", "reject", "ignore")


def recognises(row: dict[str, Any]) -> bool:
    return row.get("answer") in ANSWERS or "_input_hash" in row


def read(row: dict[str, Any], origin: str, reading: Reading) -> Iterator[Copy]:
    items = get_list(row, "spans", origin)
    answer = row.get("answer", "accept" if items else None)
    if answer is not None and answer not in ANSWERS:
        raise InputError(f'{origin}: "answer" must be {", ".join(ANSWERS)}, not {show(answer)}.')
    # The "ner" view shows spans and takes only a yes or a no.
    binary = bool(row.get("_is_binary", row.get("_view_id") == "ner"))
    if answer in (None, "ignore") or (answer == "reject" and not binary):
        reading.notes.add(f"Tasks skipped because the answer is {answer or 'missing'}", origin)
        return
    if "spans" not in row and ("label" in row or "options" in row):
        reading.notes.add("Tasks skipped because they ask for a category, not entities", origin)
        return
    key, text = get_text(row, origin, reading)
    spans, quotes = read_spans(items, origin)
    # A no to several spans at once does not say which of them is wrong.
    denied = spans if answer == "reject" and len(spans) == 1 else ()
    accepted = []
    for span, item in zip(spans, items, strict=True):
        if isinstance(item, dict) and item.get("answer", "accept") != "accept":
            reading.notes.add("Spans dropped because their own answer is not accept", origin)
        elif answer == "accept":
            accepted.append(span)
    bookkeeping = [name for name in row if name.startswith("_")]
    record = Record(
        text=text,
        spans=tuple(accepted),
        unknown=((0, len(text)),) if binary else (),
        id=get_id(row),
        meta=other_keys(row, (key, "answer", "tokens", *bookkeeping), origin),
        origin=origin,
    )
    reading.notes.add("Yes/no answers, which leave the other tokens unknown", origin, binary)
    annotator = str(row.get("_annotator_id") or row.get("_session_id") or "")
    yield Copy(record, quotes, task="prodigy", annotator=annotator, denied=denied)
