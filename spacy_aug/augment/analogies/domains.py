"""The target domains of each source."""

import random
from collections.abc import Sequence
from itertools import cycle, islice
from typing import Any

from spacy_aug.augment.analogies.task import Task
from spacy_aug.corpus.record import Record
from spacy_aug.errors import InputError


def plan_domains(sources: Sequence[Record], task: Task) -> list[list[str | None]]:
    """`n` domains for each source. None leaves the choice to the model."""
    if task.domain_field:
        own = [_read_field(source, task.domain_field) for source in sources]
        _check_field(task.domain_field, own, sources)
        values = sorted(set(own))
        return [
            _draw(values, source, task, leave_out=value)
            for source, value in zip(sources, own, strict=True)
        ]
    if task.domains:
        return [_draw(task.domains, source, task) for source in sources]
    return [[None] * task.n for _ in sources]


def _draw(
    domains: Sequence[str], source: Record, task: Task, leave_out: str | None = None
) -> list[str | None]:
    # Seeded by the text, so that a document keeps its request, and its cached reply, in any order.
    rng = random.Random(f"{task.seed}/{source.text}")
    drawn = rng.sample(domains, min(len(domains), task.n + 1))
    return list(islice(cycle(domain for domain in drawn if domain != leave_out), task.n))


def _read_field(source: Record, field: str) -> str:
    value: Any = source.meta
    for name in field.split("."):
        value = value.get(name) if isinstance(value, dict) else None
    if not isinstance(value, str) or not value:
        raise InputError(f"{source.origin}: domain_field {field!r} is missing here, or is no text.")
    return value


def _check_field(field: str, values: Sequence[str], sources: Sequence[Record]) -> None:
    if len(set(values)) < 2:
        raise InputError(f"domain_field {field!r} has one value, so there is no other domain.")
    classes = [tuple(categories(source)) for source in sources]
    if len(set(zip(values, classes, strict=True))) == len(set(values)) == len(set(classes)):
        raise InputError(
            f"domain_field {field!r} is the label under another name. An analogy keeps its "
            "source's label, so choose a field that does not decide it."
        )


def categories(source: Record) -> list[str]:
    """The categories that hold for a document."""
    return sorted(name for name, score in source.meta.get("cats", {}).items() if score >= 0.5)
