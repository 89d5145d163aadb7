"""Label Studio's JSON (a task holds its annotations) and JSON_MIN (a row for each annotation)."""

import re
from collections.abc import Iterator
from typing import Any

from spacy_aug.corpus.formats.base import (
    Copy,
    Reading,
    as_offset,
    first_item,
    get_id,
    get_list,
    get_text,
    make_entity,
    other_keys,
)
from spacy_aug.corpus.jsonl import as_object, show
from spacy_aug.corpus.record import NO_LABEL, Entity, Record
from spacy_aug.errors import InputError

# Current versions count code points, and old ones counted UTF-16 units.
UNITS = ("chars", "utf16")
LINK = re.compile(r"([a-z][a-z0-9-]*://|/data/)\S+")
MIN_KEYS = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time", "was_cancelled")


def recognises(row: dict[str, Any]) -> bool:
    return _is_task(row) or "annotation_id" in row or bool(_span_keys(row))


def read(row: dict[str, Any], origin: str, reading: Reading) -> Iterator[Copy]:
    if _is_task(row):
        data, annotations = row["data"], get_list(row, "annotations", origin)
        predictions = len(get_list(row, "predictions", origin))
        reading.notes.add("Predictions not read, since nobody confirmed them", origin, predictions)
    else:
        data, annotations = _unflatten(row)
    if not annotations:
        reading.notes.add("Tasks skipped because they have no annotation", origin)
    for item in annotations:
        annotation = as_object(item, origin)
        if annotation.get("was_cancelled"):
            reading.notes.add("Annotations skipped because they were cancelled", origin)
            continue
        results = [as_object(result, origin) for result in get_list(annotation, "result", origin)]
        key, text = _find_text(data, origin, reading)
        spans, quotes = _read_results(results, key, origin, reading)
        meta = other_keys(data, (key,), origin)
        # A pre-annotated task carries the id of its source in `data`.
        record = Record(text, spans, id=get_id(data) or get_id(row), meta=meta, origin=origin)
        author = annotation.get("completed_by")
        if isinstance(author, dict):
            author = author.get("email") or author.get("id")
        yield Copy(
            record,
            quotes,
            task=f"label-studio {get_id(row)}",
            annotator="" if author is None else str(author),
            ground_truth=bool(annotation.get("ground_truth")),
        )


def _is_task(row: dict[str, Any]) -> bool:
    return isinstance(row.get("data"), dict) and ("annotations" in row or "text" not in row)


def _span_keys(row: dict[str, Any]) -> list[str]:
    firsts = {key: first_item(row, key) for key in row}
    return [key for key, first in firsts.items() if isinstance(first, dict) and "labels" in first]


def _unflatten(row: dict[str, Any]) -> tuple[dict[str, Any], list[Any]]:
    """A JSON_MIN row's data, and its annotation if it has one."""
    span_keys = _span_keys(row)
    data = {key: value for key, value in row.items() if key not in (*span_keys, *MIN_KEYS)}
    if not span_keys and all(row.get(key) in (None, "") for key in ("annotation_id", "annotator")):
        return data, []
    annotation = {
        "result": [{"value": value} for key in span_keys for value in row[key]],
        "completed_by": row.get("annotator"),
        "was_cancelled": row.get("was_cancelled"),
    }
    return data, [annotation]


def _find_text(data: dict[str, Any], origin: str, reading: Reading) -> tuple[str, str]:
    strings = [key for key, value in data.items() if isinstance(value, str) and key != "id"]
    key, text = get_text(data, origin, reading, strings[0] if len(strings) == 1 else "text")
    if LINK.fullmatch(text):
        raise InputError(
            f"{origin}: the task holds a link, {show(text)}, in place of its text. "
            "Put the linked text into the export, or name another key with --text-key."
        )
    return key, text


def _read_results(
    results: list[dict[str, Any]], text_key: str, origin: str, reading: Reading
) -> tuple[tuple[Entity, ...], dict[Entity, str]]:
    regions = [r for r in results if isinstance(r.get("value"), dict) and "labels" in r["value"]]
    reading.notes.add(
        "Results not read, being no labelled span", origin, len(results) - len(regions)
    )
    targets = sorted({str(region["to_name"]) for region in regions if "to_name" in region})
    if len(targets) > 1:
        if text_key not in targets:
            raise InputError(
                f"{origin}: the spans belong to several texts, {show(targets)}. "
                "Name one with --text-key."
            )
        own = [region for region in regions if region.get("to_name") == text_key]
        reading.notes.add("Spans not read, being on another text", origin, len(regions) - len(own))
        regions = own
    spans, quotes = [], {}
    for value in (region["value"] for region in regions):
        start, end = as_offset(value.get("start"), origin), as_offset(value.get("end"), origin)
        found = [
            make_entity(start, end, name, origin) for name in get_list(value, "labels", origin)
        ]
        for span in found or [Entity(start, end, NO_LABEL)]:
            spans.append(span)
            if isinstance(value.get("text"), str):
                quotes[span] = value["text"]
    return tuple(spans), quotes
