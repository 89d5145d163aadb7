"""Docs -> a file in the format that its suffix names."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path

from spacy.tokens import Doc, DocBin

from spacy_aug.corpus.docs import doc_id, record_of
from spacy_aug.corpus.formats.conll_writer import write_conll
from spacy_aug.corpus.notes import Notes
from spacy_aug.errors import InputError
from spacy_aug.output import write_whole


def _write_docbin(docs: Iterable[Doc], path: Path) -> None:
    stored = DocBin(store_user_data=True)
    for doc in docs:
        try:
            stored.add(doc)
        except OverflowError:
            raise InputError(
                f"Document {doc_id(doc)}: a DocBin cannot hold a number of more than 64 bits. "
                "Write that number as a string."
            ) from None
    stored.to_disk(path)


def _write_json_lines(docs: Iterable[Doc], path: Path) -> None:
    notes = Notes()
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for doc in docs:
            record = record_of(doc)
            extra = any(doc.spans.values()) or doc.has_annotation("DEP")
            notes.add("Documents whose span groups or parse only .spacy keeps", doc_id(doc), extra)
            file.write(json.dumps(record.to_json(), ensure_ascii=False, default=str) + "\n")
    notes.log()


WRITERS: dict[str, Callable[[Iterable[Doc], Path], None]] = {
    ".spacy": _write_docbin,
    ".jsonl": _write_json_lines,
    ".conll": write_conll,
}


def check_suffix(path: Path) -> None:
    """Refuse a path that `write_docs` could not write. Call it before long work."""
    if path.suffix.lower() not in WRITERS:
        raise InputError(f"{path}: the output's name must end in {', '.join(WRITERS)}.")


def write_docs(docs: Iterable[Doc], path: Path) -> None:
    """Write a DocBin, JSON Lines or CoNLL file, whole or not at all."""
    check_suffix(path)
    with write_whole(path) as draft:
        WRITERS[path.suffix.lower()](docs, draft)
