"""DATA -> validated Records or Docs. Only a DocBin or a call for Docs imports spaCy."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from spacy_aug.corpus.formats import brat, docbin
from spacy_aug.corpus.formats.base import Copy, Reading
from spacy_aug.corpus.formats.recognise import read_text_file
from spacy_aug.corpus.merge import merge_copies
from spacy_aug.corpus.options import DEFAULT_OPTIONS, ReadOptions
from spacy_aug.corpus.record import Record
from spacy_aug.corpus.sources import Source, file_source, find_sources, is_zip
from spacy_aug.corpus.validate import check_labels
from spacy_aug.errors import InputError

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc
    from spacy.vocab import Vocab


class Document(NamedTuple):
    record: Record
    # The Doc that a DocBin holds, with all its annotation.
    stored: "Doc | None" = None


def read_records(path: Path, options: ReadOptions = DEFAULT_OPTIONS) -> list[Record]:
    """The documents of a file, folder or ZIP file in any known format."""
    return [record for record, _ in read_corpus(path, options)]


def read_docs(path: Path, nlp: "Language", options: ReadOptions = DEFAULT_OPTIONS) -> "list[Doc]":
    """The same as reference Docs: a DocBin's own, and otherwise tokenised by `nlp`."""
    from spacy_aug.corpus.docs import make_reference

    return [
        make_reference(nlp, record) if stored is None else stored
        for record, stored in read_corpus(path, options, nlp.vocab)
    ]


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Reading makes many objects and no cycles, and the collector's passes grow with the corpus."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_collector_paused()
def read_corpus(path: Path, options: ReadOptions, vocab: "Vocab | None" = None) -> list[Document]:
    """Read and validate, log every change, and refuse an empty corpus. DocBins come first."""
    path, reading = Path(path), Reading(options)
    documents: list[Document] = []
    copies: list[Copy] = []
    alone = not path.is_dir() and not is_zip(file_source(path, options.encoding))
    for sources in find_sources(path, options.encoding):
        if alone and path.suffix.lower() in brat.SUFFIXES:
            partners = (file for file in path.parent.iterdir() if file.stem == path.stem)
            pair = [file for file in partners if file.suffix.lower() in brat.SUFFIXES]
            sources = [file_source(file, options.encoding) for file in pair]
        for source, text in _pair_brat_files(sources, options.format):
            if text:
                copies.append(brat.read(source, text, reading))
            elif _is_docbin(source, options.format, alone=alone):
                documents += (Document(*pair) for pair in docbin.read(source, vocab, reading))
            elif options.format not in ("brat", "docbin"):
                copies += read_text_file(source, reading, alone=alone)
            else:
                reading.notes.add(
                    f"Files skipped because they are not {options.format}", source.name
                )
    documents += map(Document, merge_copies(copies, reading))
    documents = _drop_blank(documents, reading)
    if not documents:
        reasons = "".join(f"\n  {line}" for line in reading.notes.lines())
        raise InputError(f"{path}: the corpus is empty: it has no labelled documents.{reasons}")
    check_labels((record for record, _ in documents), reading.notes)
    reading.notes.log()
    return documents


def check_not_data(out: Path, data: Path) -> None:
    """Refuse an output inside a DATA folder: it would replace an input, or be read as one."""
    if data.is_dir() and out.resolve().is_relative_to(data.resolve()):
        raise InputError(f"{out} lies in the input folder {data}. Write it outside that folder.")


def _pair_brat_files(
    sources: list[Source], chosen: str | None
) -> Iterator[tuple[Source, Source | None]]:
    """Each `.ann` with its `.txt`, and each other file by itself."""
    by_path = {source.path: source for source in sources} if chosen in (None, "brat") else {}
    for source in sources:
        annotations, text = (by_path.get(source.path.with_suffix(end)) for end in brat.SUFFIXES)
        if source is annotations and text is None:
            raise InputError(f"{source.name}: its text, {source.path.stem}.txt, is missing.")
        if source is annotations:
            yield source, text
        elif source is not text or annotations is None:
            yield source, None


def _is_docbin(source: Source, chosen: str | None, *, alone: bool) -> bool:
    if chosen == "docbin" and alone:
        return True
    return chosen in (None, "docbin") and docbin.recognises(source)


def _drop_blank(documents: list[Document], reading: Reading) -> list[Document]:
    kept = []
    texts: dict[str, str] = {}
    for document in documents:
        record = document.record
        if not record.text.strip():
            reading.notes.add("Documents skipped because their text is blank", record.origin)
            continue
        if record.id is not None and texts.setdefault(record.id, record.text) != record.text:
            reading.notes.add("Documents that share their id with another text", record.origin)
        kept.append(document)
    return kept
