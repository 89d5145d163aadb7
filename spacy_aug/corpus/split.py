"""Training and dev data that share no text."""

import logging
from collections.abc import Sequence
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from spacy_aug.corpus.options import DEFAULT_OPTIONS, ReadOptions
from spacy_aug.corpus.read import read_docs
from spacy_aug.corpus.record import text_id
from spacy_aug.errors import InputError

logger = logging.getLogger(__name__)


def hold_out(docs: Sequence[Doc], share: float) -> tuple[list[Doc], list[Doc]]:
    """Hold out `share` of the distinct texts, by their hash. Each side gets at least one."""
    if not 0 < share < 1:
        raise InputError(f"The share to hold out must lie between 0 and 1, not {share:g}.")
    hashes = [text_id(doc.text) for doc in docs]
    ranked = sorted(set(hashes))
    if len(ranked) < 2:
        raise InputError("Holding out dev data takes at least two different texts.")
    held = set(ranked[: min(max(round(share * len(ranked)), 1), len(ranked) - 1)])
    pairs = list(zip(docs, hashes, strict=True))
    return [d for d, key in pairs if key not in held], [d for d, key in pairs if key in held]


def split_dev(
    docs: Sequence[Doc], dev: str | None, nlp: Language, options: ReadOptions = DEFAULT_OPTIONS
) -> tuple[list[Doc], list[Doc]]:
    """The training and the dev Docs. `dev` is None, a share such as "0.2", or a path to DATA."""
    if dev is None:
        return list(docs), []
    try:
        share = None if Path(dev).exists() else float(dev)
    except ValueError:
        share = None
    if share is not None:
        return hold_out(docs, share)
    dev_docs = read_docs(Path(dev), nlp, options)
    dev_texts = {doc.text.strip() for doc in dev_docs}
    train = [doc for doc in docs if doc.text.strip() not in dev_texts]
    if not train:
        raise InputError(
            f"{dev}: every training text is also in the dev data, so nothing is left to train on. "
            "Give other dev data, or a share such as --dev 0.2."
        )
    if len(train) < len(docs):
        logger.warning(
            "Documents kept out of training because their text is also in %s: %d",
            dev,
            len(docs) - len(train),
        )
    return train, dev_docs
