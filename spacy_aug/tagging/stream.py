"""Lines in, tagged lines out, in order and a batch at a time."""

import json
import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from spacy.language import Language

from spacy_aug.errors import InputError
from spacy_aug.output import write_whole
from spacy_aug.tagging.model import Outcome, batches, tag_batch
from spacy_aug.tagging.shapes import SHAPES, Shape
from spacy_aug.tagging.source import Line

logger = logging.getLogger(__name__)

Tagger = Callable[[Iterable[list[Line]]], Iterator[tuple[Line, Outcome]]]


@dataclass
class Tally:
    tagged: int = 0
    refused: int = 0

    def refuse(self, fault: object) -> None:
        logger.error("%s", fault)
        self.refused += 1


def tag_here(nlp: Language, work: Iterable[list[Line]]) -> Iterator[tuple[Line, Outcome]]:
    """With `nlp` bound, the `Tagger` that runs in this process."""
    for batch in work:
        yield from zip(batch, tag_batch(nlp, [line.row["text"] for line in batch]), strict=True)


def write_predictions(
    lines: Iterable[Line | InputError], tagger: Tagger, output: Path, shape: Shape
) -> Tally:
    """Write the good lines' results and log the bad lines. If all are bad, write nothing."""
    tally = Tally()
    # Label Studio imports one JSON list.
    opening, between, closing = (
        ("[\n", ",\n", "\n]\n") if shape == "label-studio" else ("", "\n", "\n")
    )
    with write_whole(output) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        for line, outcome in tagger(batches(_good(lines, tally), lambda line: line.size)):
            if isinstance(outcome, str):
                tally.refuse(f"{line.origin}: {outcome}")
                continue
            file.write(between if tally.tagged else opening)
            file.write(json.dumps(SHAPES[shape](line.row, outcome), ensure_ascii=False))
            tally.tagged += 1
        if not tally.tagged:
            raise InputError(f"The input has no line to tag, so {output} was not written.")
        file.write(closing)
    return tally


def _good(lines: Iterable[Line | InputError], tally: Tally) -> Iterator[Line]:
    for line in lines:
        if isinstance(line, InputError):
            tally.refuse(line)
        else:
            yield line
