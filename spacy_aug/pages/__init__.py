"""Self-contained HTML pages, in which the user's text stays text."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def render(template_name: str, **context: Any) -> str:
    """Fill a template of this folder. Every value is escaped."""
    environment = Environment(
        loader=PackageLoader(__name__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(hue=_hue, segments=_segments)
    return environment.get_template(template_name).render(context)


def _hue(label: str) -> int:
    """A label's place on the colour wheel, the same on every page."""
    return zlib.crc32(label.encode()) % 360


def _segments(
    text: str, spans: Iterable[Sequence[Any]], unknown: Iterable[Sequence[int]]
) -> Iterator[tuple[str, str, str]]:
    """Cut `text` into (kind, text, label), where kind is plain, entity or unknown."""
    marks = [(span[0], span[1], "entity", span[2]) for span in spans]
    marks += [(start, end, "unknown", "") for start, end in unknown]
    position = 0
    for start, end, kind, label in sorted(marks):
        start = max(start, position)
        if start < end:
            yield "plain", text[position:start], ""
            yield kind, text[start:end], label
            position = end
    yield "plain", text[position:], ""
