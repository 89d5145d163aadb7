"""Unlabelled input, a document on each line. A bad line does not stop the reading."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from spacy_aug.corpus.jsonl import as_object, parse_line
from spacy_aug.corpus.limits import MAX_LINE_CHARS
from spacy_aug.corpus.sources import BOM, SURROGATE, Source
from spacy_aug.errors import InputError
from spacy_aug.tagging.shapes import Row

InputFormat = Literal["text", "jsonl"]

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
JSON_START = re.compile(r'\s*\[?\s*\{\s*"')


class Line(NamedTuple):
    """`row` has a text. `size` is the whole line's, as its other keys take memory too."""

    origin: str
    row: Row
    size: int


def read_lines(source: Source, format: InputFormat | None = None) -> Iterator[Line | InputError]:
    """Each line that is not blank, or what is wrong with it."""
    if format is None and source.path.suffix.lower() in JSON_SUFFIXES:
        format = "jsonl"
    for origin, line in _lines_or_faults(source):
        if isinstance(line, InputError):
            yield line
        elif line.strip():
            format = format or ("jsonl" if JSON_START.match(line) else "text")
            try:
                row = _parse(line, origin) if format == "jsonl" else {"text": line}
            except InputError as fault:
                yield fault
            else:
                yield Line(origin, row, len(line))


def count_lines(source: Source) -> int:
    with source.open() as stream:
        return sum(chunk.count(b"\n") for chunk in iter(lambda: stream.read(2**20), b""))


def _parse(line: str, origin: str) -> Row:
    row = as_object(parse_line(line, origin), origin)
    if not isinstance(row.get("text"), str):
        raise InputError(f'{origin}: this line has no string under the key "text".')
    return row


def _lines_or_faults(source: Source) -> Iterator[tuple[str, str | InputError]]:
    with (
        source.open() as stream,
        io.TextIOWrapper(stream, source.encoding, "surrogateescape") as text,
    ):
        pieces = iter(lambda: text.readline(MAX_LINE_CHARS + 1), "")
        for number, piece in enumerate(pieces, 1):
            origin, line = f"{source.name}:{number}", piece.removesuffix("\n")
            if len(line) > MAX_LINE_CHARS:
                any(rest.endswith("\n") for rest in pieces)
                yield (
                    origin,
                    InputError(f"{origin}: a line may have {MAX_LINE_CHARS:,} characters."),
                )
            elif SURROGATE.search(line):
                fault = source._wrong_encoding(origin)
                if number == 1 and source.head().startswith((codecs.BOM_LE, codecs.BOM_BE)):
                    raise fault  # Later lines of UTF-16 can pass for UTF-8.
                yield origin, fault
            else:
                yield origin, line.removeprefix(BOM)
