"""Line charts as SVG, for the pages and as files of their own."""

import math
from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

from markupsafe import Markup

from spacy_aug.pages import render

LEFT, RIGHT, TOP, BOTTOM = 56, 696, 16, 316
# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
DASHES = ("none", "7 4", "2 4")


class Point(NamedTuple):
    x: float
    y: float
    spread: float = 0.0


def line_chart(
    lines: dict[str, list[Point]],
    *,
    x_title: str,
    y_title: str,
    x_ticks: Sequence[float],
    log_x: bool = False,
) -> Markup:
    """Draw percentages, each line in a band of its points' spread. The ticks span the x axis."""
    points = [point for line in lines.values() for point in line]
    y_ticks = _percent_ticks(
        min(point.y - point.spread for point in points),
        max(point.y + point.spread for point in points),
    )
    scale = math.log if log_x else float
    first, last = scale(min(x_ticks)), scale(max(x_ticks))

    def across(x: float) -> float:
        share = (scale(x) - first) / (last - first) if last > first else 0.5
        return round(LEFT + 20 + share * (RIGHT - LEFT - 40), 1)

    def down(y: float) -> float:
        share = (min(max(y, 0), 100) - y_ticks[0]) / (y_ticks[-1] - y_ticks[0])
        return round(BOTTOM - share * (BOTTOM - TOP), 1)

    styles = cycle((colour, dash) for dash in DASHES for colour in COLOURS)
    return Markup(
        render(
            "chart.html",
            lines=list(zip(lines.items(), styles, strict=False)),
            x_title=x_title,
            y_title=y_title,
            x_ticks=x_ticks,
            y_ticks=y_ticks,
            across=across,
            down=down,
            box=(LEFT, RIGHT, TOP, BOTTOM),
        )
    )


def _percent_ticks(low: float, high: float) -> range:
    low, high = min(max(low, 0), 99), max(min(high, 100), 1)
    step = next(step for step in (1, 2, 5, 10, 20) if high - low <= 7 * step)
    start = math.floor(low / step) * step
    return range(start, max(math.ceil(high / step) * step, start + step) + 1, step)
