"""Sentence CutMIX: new documents from the sentences of the training documents.

After 田村光太郎, 「系列ラベリングデータにおける CutMIX によるデータ拡張」. A new document has L
sentences, with L drawn from the corpus's P(L). Each is one that holds an entity with probability

    p_M = 1 - (1 - p0(L)) ** (1 / L)

where p0(L) is the share of L-sentence documents with an entity. So P(L) and p0(L) are both kept.
"""

import logging
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from weakref import WeakKeyDictionary

from spacy.language import Language
from spacy.tokens import Doc

from spacy_aug.augment.method import Augmenter
from spacy_aug.augment.ratio import DEFAULT_RATIO, check_ratio
from spacy_aug.corpus.splice import Passage, passage_of, splice, split_sentences

logger = logging.getLogger(__name__)

NAME = "spacy_aug.cutmix.v1"


class CutMix:
    """The method. It makes `ratio` times as many documents as it is given."""

    def __init__(self, ratio: float) -> None:
        self.ratio = check_ratio(ratio)
        self._sentences: WeakKeyDictionary[Doc, list[Passage]] = WeakKeyDictionary()
        self._warned = False

    def __call__(self, nlp: Language, docs: Sequence[Doc], rng: random.Random) -> Iterator[Doc]:
        count = round(self.ratio * len(docs))
        if not count:
            return
        split = [sentences for doc in docs if (sentences := self._split(doc))]
        lengths = [len(sentences) for sentences in split]
        if max(lengths, default=0) < 2:
            if not self._warned:
                logger.warning("%s: every document is a single sentence: nothing to mix.", NAME)
                self._warned = True
            return
        marked = [sentence for sentences in split for sentence in sentences if sentence.entities]
        plain = [sentence for sentences in split for sentence in sentences if not sentence.entities]
        p_marked = _entity_rates(split)
        for length in rng.choices(lengths, k=count):
            pools = [marked if rng.random() < p_marked[length] else plain for _ in range(length)]
            yield splice(nlp, [rng.choice(pool) for pool in pools])

    def _split(self, doc: Doc) -> list[Passage]:
        if doc not in self._sentences:
            self._sentences[doc] = split_sentences(passage_of(doc))
        return self._sentences[doc]


def _entity_rates(split: Sequence[Sequence[Passage]]) -> dict[int, float]:
    """p_M for each L. It is 0 if no sentence has an entity, and 1 if they all have."""
    total = Counter(len(sentences) for sentences in split)
    without = Counter(len(each) for each in split if not any(s.entities for s in each))
    return {length: 1 - (without[length] / n) ** (1 / length) for length, n in total.items()}


def create_augmenter(path: str | Path, ratio: float = DEFAULT_RATIO, seed: int = 0) -> Augmenter:
    """`spacy_aug.cutmix.v1`."""
    return Augmenter(CutMix(ratio), name=NAME, path=path, seed=seed)
