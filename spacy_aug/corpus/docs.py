"""Records <-> reference Docs. Every span is kept: tokens are split where they must be."""

import logging
import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray
from spacy import attrs
from spacy.language import Language
from spacy.tokens import Doc

from spacy_aug.corpus.record import Entity, Range, Record, text_id, trim
from spacy_aug.errors import InputError

logger = logging.getLogger(__name__)

Offsets = NDArray[np.int64]

UNKNOWN, INSIDE, OUTSIDE, BEGIN = range(4)  # spaCy's values of ENT_IOB
ENTITY_ATTRS = [attrs.ENT_IOB, attrs.ENT_TYPE, attrs.ENT_KB_ID]
# The parts of a split token inherit its tag and part of speech, but not its spellings.
INHERITED_ATTRS = [attrs.TAG, attrs.POS]
SPELLING_ATTRS = [attrs.LEMMA, attrs.NORM, attrs.MORPH]
SPACE_OR_WORDS = re.compile(r"\s+|.*\S", re.DOTALL)


def tokenise(nlp: Language, record: Record) -> Doc:
    """The Doc that prediction would see."""
    if len(record.text) > nlp.max_length:
        raise InputError(
            f"{record.origin or 'A record'}: a text may have {nlp.max_length:,} characters, and "
            f"this one has {len(record.text):,}. Split it into several documents."
        )
    return nlp.make_doc(record.text)


def make_reference(
    nlp: Language, record: Record, *, tokens: Doc | None = None, cuts: Iterable[int] = ()
) -> Doc:
    """The record as a Doc with `nlp`'s tokens, split at the edges of entities and unknown text.

    `tokens` is the text already tokenised, and is left unchanged. Tokens are also split at `cuts`.
    """
    spans = tuple(filter(None, (trim(record.text, span) for span in record.spans)))
    if spans != tuple(record.spans):
        logger.warning("Spans trimmed of whitespace in %s", record.origin or "a record")
    ranges = [*((span.start, span.end) for span in spans), *record.unknown]
    edges = {edge for pair in ranges for edge in pair}
    doc = _split_tokens(tokenise(nlp, record) if tokens is None else tokens, edges.union(cuts))
    if doc is tokens:
        doc = doc.copy()
    set_entities(doc, spans, record.unknown)
    if record.sentence_starts:
        set_sentence_starts(doc, record.sentence_starts)
    doc.user_data["id"] = text_id(record.text) if record.id is None else record.id
    meta = dict(record.meta)
    if isinstance(meta.get("cats"), dict):
        doc.cats = dict(meta.pop("cats"))
    if meta:
        doc.user_data["meta"] = meta
    return doc


def record_of(doc: Doc) -> Record:
    """The text, entities, unknown ranges, sentence starts, id, `cats` and other keys of a Doc."""
    starts, ends = token_offsets(doc)
    unknown = np.concatenate(([False], doc.to_array(attrs.ENT_IOB) == UNKNOWN, [False]))
    changes = np.flatnonzero(unknown[1:] != unknown[:-1])
    flags = doc.to_array(attrs.SENT_START)
    meta = doc.user_data.get("meta")
    meta = dict(meta) if isinstance(meta, dict) else {}
    if doc.cats:
        meta["cats"] = dict(doc.cats)
    return Record(
        text=doc.text,
        spans=tuple(Entity(e.start_char, e.end_char, e.label_, e.kb_id_) for e in doc.ents),
        unknown=tuple(
            zip(starts[changes[::2]].tolist(), ends[changes[1::2] - 1].tolist(), strict=True)
        ),
        id=doc_id(doc),
        meta=meta,
        sentence_starts=(0, *starts[1:][flags[1:] == 1].tolist()) if flags[1:].any() else (),
    )


def doc_id(doc: Doc) -> str:
    """The id that the document came with, or else a hash of its text."""
    given = doc.user_data.get("id")
    return text_id(doc.text) if given is None else str(given)


def token_offsets(doc: Doc) -> tuple[Offsets, Offsets]:
    """Where each token starts and ends, in characters."""
    starts = doc.to_array(attrs.IDX).astype(np.int64)
    return starts, starts + doc.to_array(attrs.LENGTH).astype(np.int64)


def set_entities(doc: Doc, spans: Iterable[Entity], unknown: Iterable[Range]) -> None:
    """Replace the entity annotation. The spans must not overlap, and must fit the tokens."""
    if not len(doc):
        return
    starts, ends = token_offsets(doc)
    values = np.zeros((len(doc), len(ENTITY_ATTRS)), dtype=np.uint64)
    values[:, 0] = OUTSIDE
    for start, end in unknown:
        values[ends.searchsorted(start, "right") : starts.searchsorted(end), 0] = UNKNOWN
    add = doc.vocab.strings.add
    for span in spans:
        first, last = starts.searchsorted(span[:2])
        values[first:last] = np.array([INSIDE, add(span.label), add(span.kb_id)], dtype=np.uint64)
        values[first, 0] = BEGIN
    _set_columns(doc, ENTITY_ATTRS, values)


def set_sentence_starts(doc: Doc, offsets: Sequence[int]) -> None:
    """Start a sentence at the first token from each offset on, except inside an entity."""
    if not len(doc):
        return
    flags = np.full(len(doc) + 1, -1)
    flags[token_offsets(doc)[0].searchsorted([0, *offsets])] = 1
    flags = np.where(doc.to_array(attrs.ENT_IOB) == INSIDE, -1, flags[:-1])
    _set_columns(doc, [attrs.SENT_START], flags.astype(np.uint64))


def _set_columns(doc: Doc, columns: list[Any], values: Any) -> Doc:
    # spaCy's stubs accept only thinc's signed arrays, though it wants uint64.
    return doc.from_array(columns, values)


def _split_tokens(doc: Doc, edges: set[int]) -> Doc:
    starts, ends = token_offsets(doc)
    cuts = np.array(sorted(edges), dtype=np.int64)
    owners = ends.searchsorted(cuts, "right")
    inside = np.append(starts, np.iinfo(np.int64).max)[owners] < cuts
    if not inside.any():
        return doc
    # Doc.retokenize passes over the whole Doc for each split, so the Doc is built anew instead.
    table = doc.to_array([attrs.ORTH, attrs.SPACY, *INHERITED_ATTRS, *SPELLING_ATTRS])
    blocks, done = [], 0
    pairs = zip(owners[inside].tolist(), cuts[inside].tolist(), strict=True)
    for i, group in groupby(pairs, key=lambda pair: pair[0]):
        token = doc[i]
        parts = _split_word(token.text, [cut - token.idx for _, cut in group])
        rows = np.repeat(table[i : i + 1], len(parts), axis=0)
        rows[:, 0] = np.array([doc.vocab[part].orth for part in parts], dtype=np.uint64)
        rows[:-1, 1] = 0
        rows[:, -len(SPELLING_ATTRS) :] = 0
        if token.lemma:
            rows[:, -len(SPELLING_ATTRS)] = rows[:, 0]
        blocks += [table[done:i], rows]
        done = i + 1
    table = np.concatenate([*blocks, table[done:]])
    split = Doc(doc.vocab, words=table[:, 0].tolist(), spaces=table[:, 1].astype(bool).tolist())
    return _set_columns(split, [*INHERITED_ATTRS, *SPELLING_ATTRS], table[:, 2:])


def _split_word(word: str, cuts: list[int]) -> list[str]:
    """Whitespace that a cut exposes becomes a token of its own."""
    pieces = (word[start:end] for start, end in zip([0, *cuts], [*cuts, len(word)], strict=True))
    return [part for piece in pieces for part in SPACE_OR_WORDS.findall(piece)]
