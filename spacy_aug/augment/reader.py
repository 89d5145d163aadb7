"""`spacy_aug.Corpus.v1`: a shuffled corpus with fresh augmentation in every epoch."""

import logging
import random
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from weakref import WeakKeyDictionary

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from spacy_aug.augment.foreign import run_foreign
from spacy_aug.augment.method import Augmenter, SpacyAugmenter
from spacy_aug.augment.parts import split_long
from spacy_aug.augment.training_set import check_path, read_limited
from spacy_aug.corpus.splice import make_example
from spacy_aug.errors import InputError

logger = logging.getLogger(__name__)

NAME = "spacy_aug.Corpus.v1"
#: With `max_epochs = -1`, spaCy finds the labels in this many examples.
INITIALIZE_SAMPLE = 100


class Reader:
    """Each pass that is read to its end is one epoch; an abandoned pass is served again.

    The originals are read and tokenised once. Epochs share their Examples, which is safe because
    spaCy copies `example.predicted` before it updates or evaluates.
    """

    def __init__(
        self, path: Path, limit: int, augmenter: SpacyAugmenter | None, seed: int, max_length: int
    ) -> None:
        self.path = path
        self.limit = limit
        self.augmenter = augmenter
        self.seed = seed
        self.max_length = max_length
        self._parts: WeakKeyDictionary[Doc, list[Doc]] = WeakKeyDictionary()
        self._nlp: Language | None = None
        self._originals: list[Example] = []
        self._epoch = 0
        self._current: list[Example] = []

    def __call__(self, nlp: Language) -> Iterator[Example]:
        if nlp is not self._nlp:
            docs = read_limited(nlp, self.path, self.limit)
            self._originals = [make_example(nlp, doc) for doc in docs]
            self._nlp, self._current = nlp, []
        examples = self._current = self._current or self._make_epoch(nlp)
        yield from examples
        if self._current is examples:
            self._epoch, self._current = self._epoch + 1, []

    def _make_epoch(self, nlp: Language) -> list[Example]:
        draw = f"{self.seed}/{self._epoch}"
        rng = random.Random(draw)
        examples = list(self._originals)
        if isinstance(self.augmenter, Augmenter):
            new = self.augmenter.generate(nlp, [example.reference for example in examples], draw)
            examples += [make_example(nlp, doc) for doc in new]
        elif self.augmenter is not None:
            outputs = run_foreign(self.augmenter, nlp, examples, rng)
            examples = [example for output in outputs for example in output]
        if not examples:
            raise InputError(f"{self.path}: there are no documents with text to train on.")
        examples = [part for example in examples for part in self._within_length(nlp, example)]
        rng.shuffle(examples)
        return self._put_labels_first(examples)

    def _within_length(self, nlp: Language, example: Example) -> list[Example]:
        doc = example.reference
        if not 0 < self.max_length < len(doc):
            return [example]
        if doc not in self._parts:
            self._parts[doc] = split_long(nlp, doc, self.max_length)
        return [make_example(nlp, part) for part in self._parts[doc]]

    def _put_labels_first(self, examples: Sequence[Example]) -> list[Example]:
        first, rest = [], []
        seen: set[tuple[str, str]] = set()
        for example in examples:
            if unseen := _labels(example.reference) - seen:
                seen |= unseen
                first.append(example)
            else:
                rest.append(example)
        if len(first) > INITIALIZE_SAMPLE and self._epoch == 0:
            logger.warning(
                "%s: it takes %d documents to show every label, and with max_epochs = -1 spaCy "
                "looks at %d. Run `spacy init labels` and name its output in [initialize].",
                *(self.path, len(first), INITIALIZE_SAMPLE),
            )
        return first + rest


def _labels(doc: Doc) -> set[tuple[str, str]]:
    labels = {("ents", entity.label_) for entity in doc.ents}
    labels.update(("cats", label) for label in doc.cats)
    for key, group in doc.spans.items():
        labels.update((f"spans/{key}", span.label_) for span in group)
    return labels


def create_reader(
    path: str | Path | None,
    limit: int = 0,
    augmenter: Callable | None = None,
    seed: int = 0,
    max_length: int = 0,
) -> Reader:
    """`spacy_aug.Corpus.v1`. `path` is any DATA, and `limit` keeps only its first documents."""
    for setting, value in (("limit", limit), ("max_length", max_length)):
        if value < 0:
            raise InputError(f"{NAME}: {setting} must be positive, or 0 for none, not {value}.")
    return Reader(check_path(path, NAME), limit, augmenter, seed, max_length)
