"""Which format a file or a JSON row is in, and the adapter call that reads it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from spacy_aug.corpus.formats import conll, doccano, label_studio, prodigy, spacy_json, stockmark
from spacy_aug.corpus.formats.base import Copy, Reading
from spacy_aug.corpus.jsonl import JSON_SUFFIXES, as_object, line_rows, whole_rows
from spacy_aug.corpus.offsets import settle_offsets
from spacy_aug.corpus.sources import BOM, Source, is_zip
from spacy_aug.errors import InputError

# A row has the first format that recognises it.
JSON_FORMATS = {
    "prodigy": prodigy,
    "spacy": spacy_json,
    "label-studio": label_studio,
    "doccano": doccano,
    "stockmark": stockmark,
}
JSON_START = re.compile(r'\{\s*["}]|\[\s*[\[\]{"]')
WHOLE_JSON_START = re.compile(r'\{\s*\n|\[(?! *")')
CONLL_SUFFIXES = {".conll", ".conllu", ".iob", ".iob2", ".bio"}


def read_text_file(source: Source, reading: Reading, *, alone: bool) -> list[Copy]:
    """The copies in a JSON or CoNLL file. Among other files, one that is neither is skipped."""
    if is_zip(source):
        raise InputError(f"{source.name}: a ZIP file inside a ZIP file is not read. Unpack it.")
    chosen, suffix = reading.options.format, source.path.suffix
    head = source.head().decode(source.encoding, "replace").removeprefix(BOM).lstrip()
    if JSON_START.match(head):
        kind = "json"
    elif conll.recognises(head) or suffix in CONLL_SUFFIXES:
        kind = "conll"
    elif suffix in JSON_SUFFIXES or not head or (alone and head[0] in "{["):
        kind = "json"
    elif not alone and suffix != ".spacy":
        reading.notes.add("Files skipped because they are in no known format", source.name)
        return []
    elif chosen is None:
        # A wrong encoding is the likelier cause, and has its own message.
        next(source.lines(), None)
        raise InputError(
            f"{source.name}: this is not JSON, CoNLL columns, a brat pair or a DocBin. "
            "If it is one of them, name it with --format."
        )
    if chosen == "conll" or (chosen is None and kind == "conll"):
        return list(conll.read(source, reading))
    rows = whole_rows(source) if WHOLE_JSON_START.match(head) else line_rows(source)
    return list(_read_rows([(origin, _as_row(value, origin)) for origin, value in rows], reading))


def _as_row(value: Any, origin: str) -> dict[str, Any]:
    # spaCy's examples are often pairs of a text and its annotations.
    if isinstance(value, list) and [type(item) for item in value] == [str, dict]:
        return {**value[1], "text": value[0]}
    return as_object(value, origin)


def _read_rows(rows: list[tuple[str, dict[str, Any]]], reading: Reading) -> Iterator[Copy]:
    names = [reading.options.format or _recognise(row) for _, row in rows]
    # A row with nothing to tell by, such as an unlabelled task, has the format of its neighbours.
    counts = Counter(filter(None, names))
    usual = max(counts, key=counts.__getitem__, default="spacy")
    found: dict[str, list[Copy]] = defaultdict(list)
    order = []
    for (origin, row), name in zip(rows, names, strict=True):
        name = name or usual
        copies = list(JSON_FORMATS[name].read(row, origin, reading))
        found[name] += copies
        order += [name] * len(copies)
    settled = {
        name: iter(settle_offsets(copies, JSON_FORMATS[name].UNITS, reading))
        for name, copies in found.items()
    }
    return (next(settled[name]) for name in order)


def _recognise(row: dict[str, Any]) -> str | None:
    return next((name for name, adapter in JSON_FORMATS.items() if adapter.recognises(row)), None)
