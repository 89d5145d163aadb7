"""Sentence boundaries from another spaCy pipeline, for text of any length."""

import logging
from collections.abc import Callable, Sequence

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from spacy_aug.corpus.docs import record_of, set_sentence_starts
from spacy_aug.corpus.sentences import find_starts
from spacy_aug.errors import InputError

logger = logging.getLogger(__name__)

# In characters. Stock Sudachi takes 65,535 bytes, and a character can normalise to 33.
WINDOW = 1900
BATCH_SIZE = 32


def load_splitter(name: str) -> Language:
    """The pipeline `name`, running only as far as the last pipe that sets sentence starts."""
    try:
        nlp = spacy.load(name)
    except (OSError, ValueError, ImportError) as error:
        raise InputError(f"--sentences: cannot load the pipeline {name!r}. {error}") from None
    names = nlp.pipe_names
    setters = [n for n in names if "token.is_sent_start" in nlp.get_pipe_meta(n).assigns]
    if setters:
        nlp.select_pipes(enable=names[: names.index(setters[-1]) + 1])
    if not nlp("A b. C d.").has_annotation("SENT_START"):
        raise InputError(f"--sentences: {name!r} has no parser, senter or sentencizer.")
    return nlp


def store_sentences(
    docs: Sequence[Doc], splitter: Language, on_done: Callable[[], object] = lambda: None
) -> None:
    """Give each Doc the splitter's sentence starts, except inside an entity.

    A Doc that has a parse keeps its own, since the parse decides them.
    """
    unparsed = [doc for doc in docs if not doc.has_annotation("DEP")]
    if len(unparsed) < len(docs):
        count = len(docs) - len(unparsed)
        logger.warning("Documents that keep the sentences of their own parse: %d", count)
    records = [record_of(doc) for doc in unparsed]
    found = _parse([record.text for record in records], splitter, on_done)
    for doc, record, offsets in zip(unparsed, records, found, strict=True):
        names = [(span.start, span.end) for span in record.spans]
        set_sentence_starts(doc, find_starts(record.text, names, offsets))


def _parse(texts: list[str], splitter: Language, on_done: Callable[[], object]) -> list[list[int]]:
    """A window's last sentence may be cut short, so the next window starts with that sentence."""
    found: list[list[int]] = [[0] for _ in texts]
    pending = [(i, 0) for i in range(len(texts))]
    while pending:
        current, pending = pending, []
        windows = (texts[i][offset : offset + WINDOW] for i, offset in current)
        parsed = splitter.pipe(windows, batch_size=BATCH_SIZE)
        for (i, offset), doc in zip(current, parsed, strict=True):
            starts = [offset + token.idx for token in doc[1:] if token.is_sent_start]
            found[i] += starts
            if offset + WINDOW < len(texts[i]):
                pending.append((i, starts[-1] if starts else offset + WINDOW))
            else:
                on_done()
    return found
