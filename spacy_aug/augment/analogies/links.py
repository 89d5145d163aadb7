"""Which document an analogy was made from."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spacy_aug.corpus.read import read_records
from spacy_aug.corpus.record import Record, text_id
from spacy_aug.errors import InputError

logger = logging.getLogger(__name__)


def link_to(source: Record) -> dict[str, Any]:
    """Ids repeat between files and outlive edits, so a hash of the text goes with the id."""
    return {"source_id": _id(source), "source_hash": text_id(source.text)}


class AnalogyFile:
    """A line belongs to the text with its `source_hash`, or failing that to its `source_id`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.records = read_records(path)
        for record in self.records:
            if record.meta.get("source_id") is None:
                raise InputError(
                    f'{record.origin}: an analogy needs a "source_id", so that it can be left out '
                    "when its source is not being trained on."
                )
        keys = ("source_id", "source_hash")
        self.names = {str(r.meta[key]) for r in self.records for key in keys if key in r.meta}
        self.relies_on_ids = any("source_hash" not in record.meta for record in self.records)

    def select(
        self, sources: Sequence[Record], others: Sequence[Record], n: int | None
    ) -> list[Record]:
        """The analogies of `sources`, or the first `n` of each. `others` may have the same ids."""
        by_hash = {text_id(source.text): source for source in sources}
        by_id = by_hash | {_id(source): source for source in sources}
        texts = defaultdict(set)
        for record in (*sources, *others):
            texts[_id(record)].add(record.text)
        pairs, guessed, stale = [], [], 0
        for analogy in self.records:
            source_id = str(analogy.meta["source_id"])
            if "source_hash" in analogy.meta:
                source = by_hash.get(str(analogy.meta["source_hash"]))
                stale += source is None and source_id in by_id
            elif source := by_id.get(source_id):
                if len(texts[source_id]) > 1:
                    raise InputError(
                        f"{analogy.origin}: several training or dev documents have the id "
                        f"{source_id!r}, so this analogy's source is unclear. Make the ids unique."
                    )
                guessed.append((source, analogy))
            if source:
                pairs.append((source, analogy))
        if stale:
            logger.warning(
                "%s: %d analogies are left out, because they were made from another text than "
                "the training document that has their source_id.",
                *(self.path, stale),
            )
        self._check(pairs, guessed)
        return _first(pairs, n)

    def _check(
        self, pairs: Sequence[tuple[Record, Record]], guessed: Sequence[tuple[Record, Record]]
    ) -> None:
        if not pairs:
            raise InputError(
                f"{self.path}: none of these analogies belongs to a training document. Make them "
                "from the same data, and keep its ids when you convert it."
            )
        # Row numbers match in any corpus. Real analogies nearly all keep their source's shape.
        unlike = [analogy for source, analogy in guessed if _shape(source) != _shape(analogy)]
        if len(unlike) >= 5 and 2 * len(unlike) > len(guessed):
            raise InputError(
                f"{unlike[0].origin}: this analogy, like {len(unlike)} of {len(guessed)}, has "
                "other labels than the document with its source_id. The ids seem to belong to "
                "another corpus."
            )


def _first(pairs: Sequence[tuple[Record, Record]], n: int | None) -> list[Record]:
    taken: Counter[str] = Counter()
    chosen = []
    for source, analogy in pairs:
        taken[source.text] += 1
        if n is None or taken[source.text] <= n:
            chosen.append(analogy)
    return chosen


def _id(record: Record) -> str:
    return text_id(record.text) if record.id is None else str(record.id)


def _shape(record: Record) -> tuple[set[str], object]:
    return {span.label for span in record.spans}, record.meta.get("cats")
