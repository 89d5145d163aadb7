"""Loading a pipeline, and finding entities with it in flat memory."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import spacy
from spacy.language import Language
from spacy.tokens import Doc, Span

from spacy_aug.corpus.record import Entity, Record
from spacy_aug.errors import InputError

logger = logging.getLogger(__name__)

BATCH_TEXTS = 256
BATCH_CHARACTERS = 50_000

Item = TypeVar("Item")


class Prediction(NamedTuple):
    """An entity in characters. `confidence` is None if the pipe that found it gives none."""

    start: int
    end: int
    label: str
    confidence: float | None = None

    @property
    def entity(self) -> Entity:
        return Entity(self.start, self.end, self.label)


# A text's entities, or the reason why the pipeline cannot take that text.
Outcome = list[Prediction] | str


def load_pipeline(model: str, gpu_id: int = -1) -> Language:
    """Load a pipeline from a folder or an installed package."""
    folder = Path(model)
    if not (folder / "config.cfg").is_file() and not spacy.util.is_package(model):
        best = folder / "model-best"
        advice = f"Did you mean {best}?" if best.is_dir() else "`spacy-aug train` makes one."
        raise InputError(f"{model} is no spaCy pipeline's folder or installed package. {advice}")
    select_device(gpu_id)
    try:
        nlp = spacy.load(model)
    except (ValueError, ImportError, AttributeError) as error:
        raise InputError(f"{model}: cannot load this pipeline. {error}") from error
    if not any("doc.ents" in nlp.get_pipe_meta(name).assigns for name in nlp.pipe_names):
        logger.warning(
            "%s: none of its pipes %s declares that it finds entities.", model, nlp.pipe_names
        )
    return nlp


def select_device(gpu_id: int) -> None:
    if gpu_id >= 0:
        # The only way to keep spaCy's own `transformer` from downloading GPU code from the hub.
        os.environ.setdefault("USE_HUB_KERNELS", "NO")
        try:
            spacy.require_gpu(gpu_id)
        except (ValueError, RuntimeError) as error:
            raise InputError(f"Cannot use GPU {gpu_id}: {error}") from error


def batches(items: Iterable[Item], size: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Group items in order. Only a batch of one item exceeds the limit on characters."""
    batch: list[Item] = []
    characters = 0
    for item in items:
        if batch and (len(batch) == BATCH_TEXTS or characters + size(item) > BATCH_CHARACTERS):
            yield batch
            batch, characters = [], 0
        batch.append(item)
        characters += size(item)
    if batch:
        yield batch


def tag_batch(nlp: Language, texts: Sequence[str]) -> list[Outcome]:
    """One outcome per text. The words that the batch adds to the vocabulary are freed again."""
    with nlp.memory_zone():
        docs = [_tokenize(nlp, text) for text in texts]
        tagged = nlp.pipe((doc for doc in docs if isinstance(doc, Doc)), batch_size=BATCH_TEXTS)
        found = iter([[_describe(span) for span in doc.ents] for doc in tagged])
        return [next(found) if isinstance(doc, Doc) else doc for doc in docs]


def tag_records(nlp: Language, records: Iterable[Record]) -> Iterator[list[Prediction]]:
    """The entities that `nlp` finds in each record's text."""
    for batch in batches(records, lambda record: len(record.text)):
        outcomes = tag_batch(nlp, [record.text for record in batch])
        for record, outcome in zip(batch, outcomes, strict=True):
            if isinstance(outcome, str):
                raise InputError(f"{record.origin}: {outcome}")
            yield outcome


def _tokenize(nlp: Language, text: str) -> Doc | str:
    if len(text) > nlp.max_length:
        return f"a text may have {nlp.max_length:,} characters, and this one has {len(text):,}."
    try:
        return nlp.make_doc(text)
    except Exception as error:  # Each tokenizer has its own limits, and its own error for them.
        return f"the pipeline's tokenizer refuses this text: {error}"


def _describe(span: Span) -> Prediction:
    confidence = span._.confidence if Span.has_extension("confidence") else None
    if confidence is not None:
        confidence = round(float(confidence), 6)
    return Prediction(span.start_char, span.end_char, span.label_, confidence)
