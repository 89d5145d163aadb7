"""Unlabelled input, a document on each line. A bad line does not stop the reading."""

import codecs
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from spacy_aug.corpus.jsonl import JSON_SUFFIXES, as_object, parse_line
from spacy_aug.corpus.sources import Source
from spacy_aug.errors import InputError
from spacy_aug.tagging.shapes import Row

InputFormat = Literal["text", "jsonl"]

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
    is_utf16 = source.head().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for origin, line in source.lines_or_faults():
        if isinstance(line, InputError):
            if is_utf16 and origin.endswith(":1"):
                raise line  # Read in the wrong encoding, its later lines can pass for text.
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
