"""A training logger that writes down the pace. `spacy train --code` loads it, for either side."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language


@spacy.registry.loggers("benchmarks.Meter.v1")
def create_meter(path: str) -> Callable:
    def set_up(nlp: Language, *_: Any) -> tuple[Callable, Callable]:
        sizes: list[int] = []
        ends: list[float] = []
        update = nlp.update

        def counting(examples: list, **settings: Any) -> dict[str, float]:
            examples = examples if sizes else examples[:1]
            sizes.append(sum(map(len, examples)))
            return update(examples, **settings)

        def finish() -> None:
            # The first update is a short warm-up, with the only evaluation and checkpoint after it.
            Path(path).write_text(json.dumps(sum(sizes[1:]) / (ends[-1] - ends[0])))

        nlp.update = counting  # type: ignore[method-assign, assignment]
        return lambda _: ends.append(time.perf_counter()), finish

    return set_up
