"""Docs -> a file in the format that its suffix names."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path

from spacy.tokens import Doc, DocBin

from spacy_aug.corpus.docs import record_of
from spacy_aug.errors import InputError
from spacy_aug.output import write_whole


def _write_docbin(docs: Iterable[Doc], path: Path) -> None:
    DocBin(docs=docs, store_user_data=True).to_disk(path)


def _write_json_lines(docs: Iterable[Doc], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for doc in docs:
            file.write(json.dumps(record_of(doc).to_json(), ensure_ascii=False) + "\n")


WRITERS: dict[str, Callable[[Iterable[Doc], Path], None]] = {
    ".spacy": _write_docbin,
    ".jsonl": _write_json_lines,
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
