"""How many new documents to make. The command line reads this, so it imports nothing heavy."""

import math

from spacy_aug.errors import InputError

DEFAULT_RATIO = 0.5


def check_ratio(ratio: float) -> float:
    if not 0 <= ratio < math.inf:
        raise InputError(f"ratio (new documents per original) must be 0 or more, not {ratio}.")
    return ratio
