"""DATA -> validated Records or Docs."""

from pathlib import Path
from typing import TYPE_CHECKING

from spacy_aug.corpus.formats import docbin, spacy_json
from spacy_aug.corpus.formats.base import Reading
from spacy_aug.corpus.jsonl import line_rows
from spacy_aug.corpus.offsets import settle_offsets
from spacy_aug.corpus.options import DEFAULT_OPTIONS, ReadOptions
from spacy_aug.corpus.record import Record
from spacy_aug.corpus.sources import find_sources
from spacy_aug.corpus.validate import tidy
from spacy_aug.errors import InputError

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc


def read_records(path: Path, options: ReadOptions = DEFAULT_OPTIONS) -> list[Record]:
    return [record for record, _ in _read(path, options, None)]


def read_docs(path: Path, nlp: "Language", options: ReadOptions = DEFAULT_OPTIONS) -> "list[Doc]":
    from spacy_aug.corpus.docs import make_reference

    return [make_reference(nlp, r) if d is None else d for r, d in _read(path, options, nlp.vocab)]


def _read(path, options, vocab):
    reading, pairs = Reading(options), []
    for sources in find_sources(Path(path), options.encoding):
        for source in sources:
            if docbin.recognises(source):
                pairs += docbin.read(source, vocab, reading)
                continue
            copies = list(spacy_json.read(line_rows(source), reading))
            for copy in settle_offsets(copies, spacy_json.UNITS, reading):
                pairs.append((tidy(copy.record, options, reading.notes), None))
    reading.notes.log()
    if not pairs:
        raise InputError(f"{path}: the corpus is empty: it has no labelled documents.")
    return pairs
