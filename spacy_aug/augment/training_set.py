"""Which documents an augmenter may draw on: those that its reader trains on, and no others."""

import inspect
import logging
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Corpus
from spacy.training.corpus import FILE_TYPE, walk_corpus
from spacy.util import dot_to_object

from spacy_aug.corpus.read import read_docs
from spacy_aug.errors import InputError

logger = logging.getLogger(__name__)


def check_path(path: str | Path | None, owner: str) -> Path:
    if not path:
        raise InputError(f"{owner} has no path. Set it to the corpus, as with --paths.train.")
    if not Path(path).exists():
        raise InputError(f"{path}: no such file or folder. It is the path of {owner}.")
    return Path(path)


def read_limited(nlp: Language, path: Path, limit: int) -> list[Doc]:
    """The first `limit` documents that are not empty, or all of them if `limit` is 0."""
    docs = [doc for doc in read_docs(path, nlp) if len(doc)]
    return docs[:limit] if limit > 0 else docs


def running_reader() -> Corpus | None:
    """The stock reader that is calling us, if one is.

    spaCy tells an augmenter nothing of its reader, and the config cannot: it may hold several
    readers with different limits, and one built in Python is not in it. The call stack can.
    """
    frame = inspect.currentframe()
    while frame and frame.f_code is not Corpus.__call__.__code__:
        frame = frame.f_back
    return frame.f_locals["self"] if frame else None


def read_training_set(
    nlp: Language, reader: Corpus | None, path: Path | None, owner: str
) -> list[Doc]:
    """The reference Docs that `reader` hands to its augmenter in one pass.

    Under any other reader, they are those of `path`, within the configured training `limit`.
    """
    if reader is None:
        return read_limited(nlp, check_path(path, owner), _configured_limit(nlp))
    if path and not path.samefile(reader.path):
        logger.warning(
            "%s draws on %s, which is being trained on, and not on its path %s.",
            *(owner, reader.path, path),
        )
    docs = reader.read_docbin(nlp.vocab, walk_corpus(reader.path, FILE_TYPE))
    if reader.gold_preproc:
        return [example.reference for example in reader.make_examples_gold_preproc(nlp, docs)]
    if reader.max_length:
        return [example.reference for example in reader.make_examples(nlp, docs)]
    return list(docs)


def _configured_limit(nlp: Language) -> int:
    config = nlp.config.interpolate()
    try:
        return dot_to_object(config, f"{config['training']['train_corpus']}.limit")
    except KeyError:
        return 0
