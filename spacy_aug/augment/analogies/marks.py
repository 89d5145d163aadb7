"""Entities as marks in text: `<PER>千葉</PER>さんは<LOC>千葉</LOC>に住む。`"""

import re
from collections.abc import Iterable

from spacy_aug.corpus.record import Entity

ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
# A slash would turn an opening mark into a closing one.
LABEL_ESCAPES = ESCAPES | {"/": "&#47;"}
CHARACTERS = {escape: character for character, escape in LABEL_ESCAPES.items()}
ESCAPED = re.compile("|".join(CHARACTERS))
MARKED = re.compile(r"<([^<>/]+)>([^<]*)</\1>")


class BrokenMarks(ValueError):
    """Marks that are unclosed, crossed, nested or empty."""


def mark(text: str, spans: Iterable[Entity]) -> str:
    """Put marks around sorted spans. The text's own `<`, `>` and `&` are escaped."""
    table = str.maketrans(ESCAPES)
    parts = []
    position = 0
    for span in spans:
        name = tag_name(span.label)
        before, inside = text[position : span.start], text[span.start : span.end]
        parts.append(f"{before.translate(table)}<{name}>{inside.translate(table)}</{name}>")
        position = span.end
    return "".join(parts) + text[position:].translate(table)


def tag_name(label: str) -> str:
    return label.translate(str.maketrans(LABEL_ESCAPES))


def parse(marked: str) -> tuple[str, tuple[Entity, ...]]:
    """The inverse of `mark`. Whitespace just inside a mark stays in the text, not the entity."""
    parts: list[str] = []
    spans = []
    position = length = 0
    for match in MARKED.finditer(marked):
        before, inside = _unescape(marked[position : match.start()]), _unescape(match[2])
        if not inside.strip():
            raise BrokenMarks(f"Nothing inside {match[0]!r}.")
        start = length + len(before) + len(inside) - len(inside.lstrip())
        spans.append(Entity(start, start + len(inside.strip()), _unescape(match[1])))
        parts += before, inside
        position, length = match.end(), length + len(before) + len(inside)
    return "".join(parts) + _unescape(marked[position:]), tuple(spans)


def _unescape(text: str) -> str:
    if "<" in text:
        raise BrokenMarks(f"A mark without its partner in {text!r}.")
    return ESCAPED.sub(lambda match: CHARACTERS[match[0]], text)
