"""A labelled text in character offsets: what every file format is read into."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

Range = tuple[int, int]

# The label of a span that a file marks but does not name. Reading makes its text unknown.
NO_LABEL = ""


class Entity(NamedTuple):
    """Offsets count characters, and `end` is excluded."""

    start: int
    end: int
    label: str
    kb_id: str = ""

    def to_json(self) -> dict[str, Any]:
        span = {"start": self.start, "end": self.end, "label": self.label}
        return {**span, "kb_id": self.kb_id} if self.kb_id else span


@dataclass(frozen=True)
class Record:
    """A text and its entities. Outside `spans` and `unknown`, the text has no entity."""

    text: str
    spans: tuple[Entity, ...] = ()
    unknown: tuple[Range, ...] = ()
    id: str | None = None
    meta: dict[str, Any] = field(default_factory=dict, hash=False)
    origin: str = field(default="", compare=False)
    # Character offsets, 0 among them. Empty where the data does not give sentences.
    sentence_starts: tuple[int, ...] = ()

    def to_json(self) -> dict[str, Any]:
        """One line of this package's JSON Lines."""
        line: dict[str, Any] = {} if self.id is None else {"id": self.id}
        line["text"] = self.text
        line["spans"] = [span.to_json() for span in self.spans]
        if self.unknown:
            line["unknown"] = [list(gap) for gap in self.unknown]
        if self.sentence_starts:
            line["sentence_starts"] = list(self.sentence_starts)
        return line | {key: value for key, value in self.meta.items() if key not in OWN_KEYS}


OWN_KEYS = frozenset({"id", "text", "spans", "unknown", "sentence_starts"})


def text_id(text: str) -> str:
    """The id of a document that has none of its own."""
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def trim(text: str, span: Entity) -> Entity | None:
    """The span without whitespace at its edges, or None if nothing else is in it."""
    inside = text[span.start : span.end]
    length = len(inside.strip())
    if not length:
        return None
    start = span.end - len(inside.lstrip())
    return span._replace(start=start, end=start + length)


def join_ranges(ranges: Iterable[Range]) -> list[Range]:
    """Sorted ranges, with those that touch or overlap made one."""
    joined: list[Range] = []
    for start, end in sorted(ranges):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        elif start < end:
            joined.append((start, end))
    return joined


def subtract_ranges(ranges: Iterable[Range], holes: Iterable[Range]) -> tuple[Range, ...]:
    """What `ranges` cover and `holes` do not."""
    left: list[Range] = []
    pending = join_ranges(holes)[::-1]
    for start, end in join_ranges(ranges):
        while pending and pending[-1][0] < end:
            hole_start, hole_end = pending[-1]
            if start < hole_start:
                left.append((start, hole_start))
            start = max(start, hole_end)
            if hole_end > end:
                break
            pending.pop()
        if start < end:
            left.append((start, end))
    return tuple(left)
