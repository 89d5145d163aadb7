"""What an augmentation method is, and the adapter that makes a spaCy augmenter of one."""

import logging
import random
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Corpus, Example

from spacy_aug.augment.training_set import check_path, read_training_set, running_reader
from spacy_aug.corpus.splice import make_example

logger = logging.getLogger(__name__)

#: Training Docs in, only the new reference Docs out. It may be called once for each epoch.
Method = Callable[[Language, Sequence[Doc], random.Random], Iterable[Doc]]
#: What spaCy and other packages call an augmenter.
SpacyAugmenter = Callable[[Language, Example], Iterable[Example]]
Progress = Callable[[Iterable[Doc]], Iterable[Doc]]


@dataclass
class _Plan:
    """The new examples of one pass, shared out among the originals' texts.

    A text that occurs k times has k shares, served in rotation, so that a whole pass yields each
    share once wherever an earlier pass was abandoned.
    """

    nlp: Language
    reader: Corpus | None
    shares: dict[str, deque[list[Example]]]
    warned: bool = False


class Augmenter:
    """A method as spaCy's `(nlp, example) -> examples`: each original, then some new examples.

    spaCy shows an augmenter one example at a time, so the first call reads the documents that the
    running reader trains on and runs the method once. Every pass then gives the same examples.
    """

    def __init__(
        self, method: Method, *, name: str, path: str | Path | None, seed: int = 0
    ) -> None:
        self.method = method
        self.name = name
        self.path = None if path is None else check_path(path, name)
        self.seed = seed
        self._plan: _Plan | None = None
        self._reported = False

    def generate(
        self, nlp: Language, docs: Sequence[Doc], draw: str = "", progress: Progress = iter
    ) -> list[Doc]:
        """New reference Docs. They depend only on `docs`, the seed and the name of the `draw`."""
        new = list(progress(self.method(nlp, docs, random.Random(f"{self.seed}/{draw}"))))
        report = ("%s: %d new documents from %d originals", self.name, len(new), len(docs))
        if self._reported:
            logger.debug(*report)
        else:
            # `spacy train --verbose` turns on spaCy's logger and no other.
            (logger if logger.isEnabledFor(logging.INFO) else spacy.util.logger).info(*report)
            self._reported = True
        return new

    def __call__(self, nlp: Language, example: Example) -> Iterator[Example]:
        reader, plan = running_reader(), self._plan
        if plan is None or plan.nlp is not nlp or plan.reader is not reader:
            plan = self._plan = self._make_plan(nlp, reader)
        share: list[Example] = []
        if shares := plan.shares.get(example.reference.text):
            share = shares[0]
            shares.rotate(-1)
        elif not plan.warned:
            plan.warned = True
            logger.warning(
                "%s was handed a text that is not in %s, so it makes fewer documents than asked. "
                "To combine augmenters, use spacy_aug.chain.v1.",
                self.name,
                reader.path if reader else self.path,
            )
        yield example
        yield from share

    def _make_plan(self, nlp: Language, reader: Corpus | None) -> _Plan:
        docs = read_training_set(nlp, reader, self.path, self.name)
        keys = [doc.text for doc in docs]
        counts = Counter(keys)
        shares: list[list[Example]] = [[] for _ in docs]
        # Texts that occur once keep even the order of a pass fixed.
        hosts = [share for share, key in zip(shares, keys, strict=True) if counts[key] == 1]
        hosts = hosts or shares
        new = self.generate(nlp, docs) if docs else []
        for i, doc in enumerate(new):
            hosts[i * len(hosts) // len(new)].append(make_example(nlp, doc))
        plan = _Plan(nlp, reader, {key: deque() for key in counts})
        for key, share in zip(keys, shares, strict=True):
            plan.shares[key].append(share)
        return plan
