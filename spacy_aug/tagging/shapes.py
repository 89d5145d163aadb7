"""One tagged text as JSON: our own shape, and the pre-annotations of two labelling tools."""

from collections.abc import Callable
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from spacy_aug.tagging.model import Prediction

Shape = Literal["jsonl", "doccano", "label-studio"]
Row = dict[str, Any]


def _own(row: Row, found: list["Prediction"]) -> Row:
    return {**row, "spans": [span._asdict() for span in found]}


def _doccano(row: Row, found: list["Prediction"]) -> Row:
    """doccano counts offsets in UTF-16 units."""
    units = [0, *accumulate(1 + (character > "\uffff") for character in row["text"])]
    triples = [[units[span.start], units[span.end], span.label] for span in found]
    return {**_without_spans(row), "label": triples}


def _label_studio(row: Row, found: list["Prediction"]) -> Row:
    """Label Studio counts characters. It can sort tasks by score: the least sure entity's."""
    results = [
        {
            "id": f"span{number}",
            "from_name": "label",
            "to_name": "text",
            "type": "labels",
            "value": {
                "start": span.start,
                "end": span.end,
                "text": row["text"][span.start : span.end],
                "labels": [span.label],
            },
            **_score([span]),
        }
        for number, span in enumerate(found, 1)
    ]
    prediction = {"model_version": "spacy-aug", "result": results, **_score(found)}
    return {"data": _without_spans(row), "predictions": [prediction]}


def _score(found: list["Prediction"]) -> Row:
    known = [span.confidence for span in found if span.confidence is not None]
    return {"score": min(known)} if known else {}


def _without_spans(row: Row) -> Row:
    """Old spans would come back in the tool's export, beside the corrected ones."""
    return {key: value for key, value in row.items() if key != "spans"}


SHAPES: dict[Shape, Callable[[Row, list["Prediction"]], Row]] = {
    "jsonl": _own,
    "doccano": _doccano,
    "label-studio": _label_studio,
}
