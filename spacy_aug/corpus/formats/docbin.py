"""spaCy's DocBin: the one format whose reading imports spaCy."""

import zlib
from dataclasses import replace
from typing import TYPE_CHECKING

from spacy_aug.corpus.formats.base import Reading
from spacy_aug.corpus.limits import MAX_FILE_BYTES
from spacy_aug.corpus.record import Record
from spacy_aug.corpus.sources import Source, check_size
from spacy_aug.corpus.validate import tidy
from spacy_aug.errors import InputError

if TYPE_CHECKING:
    from spacy.tokens import Doc
    from spacy.vocab import Vocab

ZLIB_HEADERS = (b"\x78\x01", b"\x78\x9c", b"\x78\xda")


def recognises(source: Source) -> bool:
    return source.head().startswith(ZLIB_HEADERS)


def read(source: Source, vocab: "Vocab | None", reading: Reading) -> "list[tuple[Record, Doc]]":
    """Each Doc with all its annotation, beside its record."""
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    from spacy_aug.corpus.docs import record_of, set_entities

    data = _read_within_limit(source)
    try:
        docs = list(DocBin().from_bytes(data).get_docs(Vocab() if vocab is None else vocab))
        records = [record_of(doc) for doc in docs]
    except (ValueError, KeyError, TypeError, IndexError, AttributeError, AssertionError) as error:
        raise InputError(f"{source.name}: this is not a sound DocBin: {error}") from None
    pairs = []
    for number, (doc, given) in enumerate(zip(docs, records, strict=True), 1):
        origin = f"{source.name}, document {number}"
        record = tidy(replace(given, origin=origin), reading.options, reading.notes)
        if record.spans != given.spans:
            set_entities(doc, record.spans, record.unknown)
        doc.user_data.setdefault("id", record.id)
        pairs.append((record, doc))
    return pairs


def _read_within_limit(source: Source) -> bytes:
    check_size(source.name, source.size)
    with source.open() as stream:
        data = stream.read()
        inflater, size = zlib.decompressobj(), 0
        # Deflate expands at most 1,032 times, so each step holds little.
        for start in range(0, len(data), 2**14):
            size += len(inflater.decompress(data[start : start + 2**14]))
            if size > MAX_FILE_BYTES or inflater.eof:
                break
    check_size(source.name, size)
    return data
