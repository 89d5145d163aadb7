"""`spacy_aug.entity_swap.v1`: documents with their names replaced by others of the same label."""

import logging
import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, islice
from pathlib import Path
from weakref import WeakKeyDictionary

from spacy.language import Language
from spacy.tokens import Doc

from spacy_aug.augment.method import Augmenter
from spacy_aug.augment.ratio import DEFAULT_RATIO, check_ratio
from spacy_aug.augment.training_set import check_path
from spacy_aug.corpus.jsonl import read_json_lines
from spacy_aug.corpus.splice import Name, Passage, passage_of, rename, splice
from spacy_aug.errors import InputError

logger = logging.getLogger(__name__)

NAME = "spacy_aug.entity_swap.v1"


class EntitySwap:
    """The method. A label in `names` draws on that list, and any other on the corpus's names."""

    def __init__(self, ratio: float, names: Mapping[str, Sequence[Name]]) -> None:
        self.ratio = check_ratio(ratio)
        self.names = names
        self._passages: WeakKeyDictionary[Doc, Passage] = WeakKeyDictionary()
        self._checked = False

    def __call__(self, nlp: Language, docs: Sequence[Doc], rng: random.Random) -> Iterator[Doc]:
        count = round(self.ratio * len(docs))
        if not count:
            return
        passages = [self._read(doc) for doc in docs]
        found = _collect_names(passages)
        pools = {label: self.names.get(label, names) for label, names in found.items()}
        sources = [(each, old) for each in passages if (old := _swappable(each, pools))]
        if not self._checked:
            self._checked = True
            if unused := sorted(self.names.keys() - found.keys()):
                logger.warning("%s: the corpus lacks these labels of `names`: %s", NAME, unused)
            if not sources:
                logger.warning("%s: no label has a second name: nothing to swap.", NAME)
        rng.shuffle(sources)
        for passage, old in islice(cycle(sources), count):
            yield splice(nlp, [rename(passage, _choose(old, pools, rng))])

    def _read(self, doc: Doc) -> Passage:
        if doc not in self._passages:
            self._passages[doc] = passage_of(doc)
        return self._passages[doc]


def _collect_names(passages: Sequence[Passage]) -> dict[str, list[Name]]:
    """Each label's distinct names. One that has several `kb_id`s keeps its first."""
    found: dict[str, dict[str, Name]] = {}
    for passage in passages:
        for entity in passage.entities:
            text = passage.text[entity.start : entity.end]
            found.setdefault(entity.label, {}).setdefault(text, Name(text, entity.kb_id))
    return {label: list(names.values()) for label, names in found.items()}


def _swappable(passage: Passage, pools: Mapping[str, Sequence[Name]]) -> dict[str, list[str]]:
    """Each label's names that have an alternative, and no edge of another span inside them."""
    edges = {edge for span in passage.spans for edge in (span.start, span.end)}
    free: dict[tuple[str, str], bool] = {}
    for entity in passage.entities:
        key = entity.label, passage.text[entity.start : entity.end]
        free[key] = free.get(key, True) and edges.isdisjoint(range(entity.start + 1, entity.end))
    names: dict[str, list[str]] = {}
    for (label, text), is_free in free.items():
        if is_free and any(name.text != text for name in pools[label]):
            names.setdefault(label, []).append(text)
    return names


def _choose(
    old: Mapping[str, Sequence[str]], pools: Mapping[str, Sequence[Name]], rng: random.Random
) -> dict[tuple[str, str], Name]:
    """A new name for each old one. Different names stay different while the pool lasts."""
    chosen = {}
    for label, texts in old.items():
        # One to spare, so that a name which draws itself can trade with its neighbour.
        drawn = rng.sample(pools[label], min(len(pools[label]), len(texts) + 1))
        for i, text in enumerate(texts[: len(drawn)]):
            if drawn[i].text == text:
                other = (i + 1) % len(drawn)
                drawn[i], drawn[other] = drawn[other], drawn[i]
        for text, name in zip(texts, cycle(drawn)):
            chosen[label, text] = name
    return chosen


def read_names(path: str | Path) -> dict[str, list[Name]]:
    """A JSON Lines file of `{"label", "pattern"}`, as for spaCy's entity ruler, by label."""
    names: dict[str, dict[str, Name]] = {}
    for origin, line in read_json_lines(check_path(path, f"the names of {NAME}")):
        label, text, kb_id = (line.get(key, "") for key in ("label", "pattern", "kb_id"))
        if not (
            all(isinstance(value, str) for value in (label, text, kb_id)) and label and text.strip()
        ):
            raise InputError(
                f'{origin}: a name is a line of strings like {{"label": "ORG", "pattern": "Acme"}}.'
            )
        names.setdefault(label, {}).setdefault(text.strip(), Name(text.strip(), kb_id))
    if not names:
        raise InputError(f"{path}: there are no names in this file.")
    return {label: list(distinct.values()) for label, distinct in names.items()}


def create_augmenter(
    path: str | Path, ratio: float = DEFAULT_RATIO, seed: int = 0, names: str | Path | None = None
) -> Augmenter:
    """`spacy_aug.entity_swap.v1`."""
    method = EntitySwap(ratio, read_names(names) if names else {})
    return Augmenter(method, name=NAME, path=path, seed=seed)
