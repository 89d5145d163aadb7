"""Running other packages' augmenters, which see one example at a time."""

import random
from collections.abc import Iterable

from spacy.language import Language
from spacy.training import Example

from spacy_aug.augment.method import SpacyAugmenter


def run_foreign(
    augmenter: SpacyAugmenter, nlp: Language, examples: Iterable[Example], rng: random.Random
) -> list[list[Example]]:
    """What `augmenter` yields for each example.

    It gets copies, since it may change them in place. Such augmenters draw on the global `random`,
    so that is seeded from `rng` while they run, and then put back.
    """
    state = random.getstate()
    random.seed(rng.getrandbits(64))
    try:
        return [list(augmenter(nlp, example.copy())) for example in examples]
    finally:
        random.setstate(state)
