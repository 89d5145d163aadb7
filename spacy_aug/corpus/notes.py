"""A tally of what reading changed or left out."""

import logging
from collections import Counter

logger = logging.getLogger(__name__)


class Notes:
    """Counts each kind of change, and remembers where it first happened."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first: dict[str, str] = {}

    def add(self, what: str, origin: str, count: int = 1) -> None:
        if count:
            self._counts[what] += count
            self._first.setdefault(what, origin)

    def lines(self) -> list[str]:
        return [f"{what}: {n:,} (first at {self._first[what]})" for what, n in self._counts.items()]

    def log(self) -> None:
        for line in self.lines():
            logger.warning("%s", line)
