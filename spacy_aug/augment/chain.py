"""`spacy_aug.chain.v1`: several augmenters, each of which sees what the earlier ones made."""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from spacy_aug.augment.foreign import run_foreign
from spacy_aug.augment.method import Augmenter, SpacyAugmenter
from spacy_aug.corpus.docs import record_of
from spacy_aug.corpus.splice import make_example
from spacy_aug.errors import InputError

NAME = "spacy_aug.chain.v1"


def run_chain(
    steps: Sequence[Augmenter], nlp: Language, docs: Sequence[Doc], rng: random.Random
) -> list[Doc]:
    new: list[Doc] = []
    for step in steps:
        new += step.generate(nlp, [*docs, *new], str(rng.getrandbits(64)))
    return new


def _find_variants(
    augmenter: SpacyAugmenter, nlp: Language, docs: Sequence[Doc], rng: random.Random
) -> Iterator[Doc]:
    """Another package's augmenter as a method: its output, less one unchanged copy of the input."""
    outputs = run_foreign(augmenter, nlp, (make_example(nlp, doc) for doc in docs), rng)
    for doc, output in zip(docs, outputs, strict=True):
        variants = [example.reference for example in output]
        contents = [_content(variant) for variant in variants]
        if (original := _content(doc)) in contents:
            del variants[contents.index(original)]
        yield from variants


def _content(doc: Doc) -> tuple[object, ...]:
    record = record_of(doc)
    return record.text, record.spans, doc.cats


def create_augmenter(
    *augmenters: Callable, path: str | Path | None = None, seed: int = 0
) -> Augmenter:
    """`spacy_aug.chain.v1`. In a config, the steps are the sub-blocks `*.NAME`, in their order."""
    if not augmenters:
        raise InputError(
            f"{NAME} has no steps. Give each one a block such as [corpora.train.augmenter.*.mix]."
        )
    steps = [
        step
        if isinstance(step, Augmenter)
        else Augmenter(partial(_find_variants, step), name=f"Step {i} of {NAME}", path=None)
        for i, step in enumerate(augmenters, 1)
    ]
    path = path or next((step.path for step in steps if step.path), None)
    return Augmenter(partial(run_chain, steps), name=NAME, path=path, seed=seed)
