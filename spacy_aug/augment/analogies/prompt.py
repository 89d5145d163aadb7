"""A source as a request, and a reply's text as candidates. No model is called here."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from spacy_aug.augment.analogies.domains import categories
from spacy_aug.augment.analogies.marks import mark, tag_name
from spacy_aug.augment.analogies.task import Task
from spacy_aug.corpus.record import Entity, Record
from spacy_aug.errors import InputError
from spacy_aug.llm.messages import Request

logger = logging.getLogger(__name__)

PROMPTS = Path(__file__).parent / "prompts"


class Prompter:
    """The template gives the instructions. It never sees the example, which is sent as JSON."""

    def __init__(self, corpus: Sequence[Record], lang: str, task: Task) -> None:
        self.task = task
        self.labels = sorted({span.label for record in corpus for span in record.spans})
        self.categories = sorted({name for r in corpus for name in r.meta.get("cats", ())})
        self.fields = ("first", "second") if task.pair_separator else ("text",)
        known = self.labels + self.categories
        if not known:
            raise InputError(
                "No document has an entity or a category, so there is nothing to keep."
            )
        for name in sorted(task.descriptions.keys() - set(known)):
            logger.warning("The label %r has a description, but no document has it.", name)
        self._path = Path(task.prompt or PROMPTS / ("ja.jinja" if lang == "ja" else "en.jinja"))
        self._instructions: dict[tuple[int, bool], str] = {}

    def request(
        self,
        source: Record,
        domains: Sequence[str | None],
        attempt: int = 0,
        written: Sequence[Record] = (),
        reasons: Sequence[str] = (),
    ) -> Request:
        """Ask for one rewrite per domain. A later attempt says what was kept and what was not."""
        example: dict[str, Any] = self._write_fields(source)
        if self.categories:
            example["categories"] = categories(source)
        if any(domains):
            example["target_domains"] = list(domains)
        if attempt:
            example["already_written"] = [record.text for record in written]
            example["rejected_for"] = sorted(set(reasons))
        variant = len(domains), attempt > 0
        if variant not in self._instructions:
            self._instructions[variant] = self._render(*variant)
        item = _object({name: {"type": "string"} for name in ("domain", *self.fields)})
        size = {"minItems": len(domains), "maxItems": len(domains)}
        return Request(
            system=self._instructions[variant],
            prompt=json.dumps(example, ensure_ascii=False),
            schema=_object({"examples": {"type": "array", "items": item, **size}}),
            seed=self.task.seed + attempt,
        )

    def _write_fields(self, source: Record) -> dict[str, str]:
        separator = self.task.pair_separator
        parts = [(source.text, list(source.spans))]
        if separator:
            first, _, second = source.text.partition(separator)
            offset = len(first + separator)
            parts = [
                (first, [span for span in source.spans if span.end <= len(first)]),
                (second, shift([span for span in source.spans if span.start >= offset], -offset)),
            ]
            whole = sum(len(spans) for _, spans in parts) == len(source.spans)
            if source.text.count(separator) != 1 or not whole:
                raise InputError(
                    f"{source.origin}: a pair must hold pair_separator {separator!r} exactly once, "
                    "outside any entity."
                )
        texts = [mark(text, spans) if self.labels else text for text, spans in parts]
        return dict(zip(self.fields, texts, strict=True))

    def _render(self, n: int, again: bool) -> str:
        describe = self.task.descriptions.get
        environment = SandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True)
        try:
            return environment.from_string(self._path.read_text("utf-8-sig")).render(
                n=n,
                again=again,
                mode=self.task.mode,
                pair=bool(self.task.pair_separator),
                domains=bool(self.task.domains or self.task.domain_field),
                labels={tag_name(label): describe(label, "") for label in self.labels},
                categories={name: describe(name, "") for name in self.categories},
            )
        except (OSError, TemplateError, UnicodeDecodeError) as error:
            line = f":{error.lineno}" if hasattr(error, "lineno") else ""
            raise InputError(f"{self._path}{line}: cannot use this prompt: {error}") from None


def read_items(reply: str) -> list[Any] | None:
    """The list in a reply, or None. A server that ignores the schema may add prose or a fence."""
    try:
        items = json.JSONDecoder(strict=False).raw_decode(reply, reply.index("{"))[0]["examples"]
    except (KeyError, RecursionError, ValueError):
        return None
    return items if isinstance(items, list) else None


def shift(spans: Sequence[Entity], by: int) -> list[Entity]:
    return [span._replace(start=span.start + by, end=span.end + by) for span in spans]


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
