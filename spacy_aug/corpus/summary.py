"""What a corpus holds, and how much of it a tokenizer can represent."""

from collections import Counter
from dataclasses import dataclass, field

from spacy.tokens import Doc

from spacy_aug.corpus.docs import token_offsets
from spacy_aug.corpus.record import Entity, Record
from spacy_aug.corpus.validate import describe

MAX_EXAMPLES = 5


def find_misfits(record: Record, tokens: Doc) -> list[Entity]:
    """The entities that start or end inside one of `tokens`, and so cannot be predicted."""
    starts, ends = (set(offsets.tolist()) for offsets in token_offsets(tokens))
    return [span for span in record.spans if span.start not in starts or span.end not in ends]


@dataclass
class Summary:
    documents: int = 0
    tokens: int = 0
    without_entities: int = 0
    with_unknown: int = 0
    entities: Counter[str] = field(default_factory=Counter)
    misfits: Counter[str] = field(default_factory=Counter)
    examples: list[str] = field(default_factory=list)

    def add(self, record: Record, tokens: Doc) -> None:
        """`tokens` is the record's text as the tokenizer splits it."""
        self.documents += 1
        self.tokens += len(tokens)
        self.without_entities += not record.spans and not record.unknown
        self.with_unknown += bool(record.unknown)
        self.entities.update(span.label for span in record.spans)
        for span in find_misfits(record, tokens):
            self.misfits[span.label] += 1
            if len(self.examples) < MAX_EXAMPLES:
                self.examples.append(f"{record.origin}: {describe(record.text, span)}")

    def __str__(self) -> str:
        lines = [
            f"Documents: {self.documents:,} ({self.without_entities:,} with no entity, "
            f"{self.with_unknown:,} with unknown labels)",
            f"Tokens: {self.tokens:,}",
            f"Entities: {self.entities.total():,}",
        ]
        for label, count in self.entities.most_common():
            inside = f" ({self.misfits[label]:,} inside a token)" if self.misfits[label] else ""
            lines.append(f"  {label}: {count:,}{inside}")
        if self.misfits:
            lines += [
                f"Entities that start or end inside a token: {self.misfits.total():,}. They are "
                "kept, never trained as O, and scored as missed. For example:",
                *(f"  {example}" for example in self.examples),
            ]
        return "\n".join(lines)
