"""Cutting and joining annotated text.

Text is edited as a `Passage`, in character offsets, and `splice` alone makes a Doc of it again.
It tokenises the whole result afresh, so that training sees the tokens that prediction will see.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_aug.corpus.docs import make_reference, record_of, token_offsets
from spacy_aug.corpus.record import Entity, Range, Record
from spacy_aug.corpus.sentences import find_starts

UNSPACED_LANGUAGES = ("ja", "th", "zh")

# The tokenizer's own Doc for each reference Doc, so that no text is tokenised twice.
_TOKENS: WeakKeyDictionary[Doc, Doc] = WeakKeyDictionary()


class GroupSpan(NamedTuple):
    """A span of `doc.spans[group]`."""

    start: int
    end: int
    label: str
    kb_id: str
    id: str
    group: str


class Name(NamedTuple):
    text: str
    kb_id: str = ""


class Passage(NamedTuple):
    """A text with the annotation that still holds when it is cut or joined."""

    text: str
    entities: Sequence[Entity] = ()
    unknown: Sequence[Range] = ()
    sentence_starts: Sequence[int] = ()  # Empty where the data does not give them.
    spans: Sequence[GroupSpan] = ()
    groups: Sequence[str] = ()  # Those with no span too: that is a finding, not a gap.


def passage_of(doc: Doc) -> Passage:
    record = record_of(doc)
    spans = [
        GroupSpan(span.start_char, span.end_char, span.label_, span.kb_id_, span.id_, key)
        for key, group in doc.spans.items()
        for span in group
    ]
    return Passage(
        record.text, record.spans, record.unknown, record.sentence_starts, spans, list(doc.spans)
    )


def sentence_offsets(passage: Passage) -> list[int]:
    """The data's sentence starts, or else the punctuation's, but none inside an entity or span."""
    names = [(entity.start, entity.end) for entity in passage.entities]
    spans = [(span.start, span.end) for span in passage.spans]
    return find_starts(passage.text, names, passage.sentence_starts, spans)


def split_sentences(passage: Passage) -> list[Passage]:
    return cut(passage, sentence_offsets(passage))


def cut(passage: Passage, starts: Sequence[int]) -> list[Passage]:
    """A passage from each offset of `starts`, which begin with 0 and lie in no entity or span."""
    if len(starts) < 2:
        return [passage] if starts else []
    ends = [*starts[1:], len(passage.text)]

    def share_out(items: Iterable, offset: Callable) -> list[list]:
        shares: list[list] = [[] for _ in starts]
        for item in items:
            shares[bisect_right(starts, offset(item)) - 1].append(item)
        return shares

    gaps = [
        (max(start, starts[i]), min(end, ends[i]))
        for start, end in passage.unknown
        for i in range(bisect_right(starts, start) - 1, bisect_right(starts, end - 1))
    ]
    annotations = zip(
        share_out(passage.entities, lambda entity: entity.start),
        share_out(gaps, lambda gap: gap[0]),
        share_out(passage.sentence_starts, int),
        share_out(passage.spans, lambda span: span.start),
        strict=True,
    )
    return [
        _move(Passage(passage.text[start:end], *annotation, passage.groups), (-start).__add__)
        for start, end, annotation in zip(starts, ends, annotations, strict=True)
    ]


def rename(passage: Passage, names: Mapping[tuple[str, str], Name]) -> Passage:
    """Replace each entity whose (label, text) is in `names`. No span may end inside one."""
    parts, entities, kb_ids = [], [], {}
    ends, shifts = [0], [0]
    for entity in passage.entities:
        if name := names.get((entity.label, passage.text[entity.start : entity.end])):
            parts += [passage.text[ends[-1] : entity.start], name.text]
            ends.append(entity.end)
            shifts.append(shifts[-1] + len(name.text) - (entity.end - entity.start))
            kb_ids[entity.start, entity.end] = name.kb_id
        entities.append(entity._replace(kb_id=name.kb_id) if name else entity)
    # A span on the old name's characters now refers to the new name.
    spans = [
        span._replace(kb_id=span.kb_id and kb_ids.get((span.start, span.end), span.kb_id))
        for span in passage.spans
    ]
    text = "".join([*parts, passage.text[ends[-1] :]])
    return _move(
        passage._replace(text=text, entities=entities, spans=spans),
        lambda offset: offset + shifts[bisect_right(ends, offset) - 1],
    )


def splice(nlp: Language, passages: Sequence[Passage]) -> Doc:
    """Join passages into a reference Doc. A seam gets a space only in a language that uses them."""
    moved, length = [], 0
    for passage, following in zip(passages, [*passages[1:], None], strict=True):
        if following and _needs_space(nlp.lang, passage.text[-1:] + following.text[:1]):
            passage = passage._replace(text=f"{passage.text} ")
        moved.append(_move(passage, length.__add__) if length else passage)
        length += len(passage.text)
    has_starts = all(passage.sentence_starts for passage in moved)
    record = Record(
        text="".join(passage.text for passage in moved),
        spans=tuple(entity for passage in moved for entity in passage.entities),
        unknown=tuple(gap for passage in moved for gap in passage.unknown),
        sentence_starts=tuple(i for each in moved for i in each.sentence_starts if has_starts),
        origin="A spliced document",
    )
    spans = [span for passage in moved for span in passage.spans]
    tokens = nlp.tokenizer(record.text)
    cuts = [edge for span in spans for edge in (span.start, span.end)]
    doc = make_reference(nlp, record, tokens=tokens, cuts=cuts)
    _TOKENS[doc] = tokens
    if groups := dict.fromkeys(group for passage in moved for group in passage.groups):
        _set_span_groups(doc, groups, spans)
    return doc


def make_example(nlp: Language, reference: Doc) -> Example:
    """A training Example whose predicted Doc is what `nlp`'s tokenizer gives, and no more."""
    if reference not in _TOKENS:
        _TOKENS[reference] = (
            Doc(nlp.vocab, words=[token.text for token in reference])
            if reference.has_unknown_spaces
            else nlp.make_doc(reference.text)
        )
    return Example(_TOKENS[reference], reference)


def _needs_space(lang: str | None, seam: str) -> bool:
    return lang not in UNSPACED_LANGUAGES and not any(
        c.isspace() or c in "。！？」』" for c in seam
    )


def _move(passage: Passage, to: Callable[[int], int]) -> Passage:
    """The passage with `to` applied to every offset."""
    return Passage(
        passage.text,
        [Entity(to(e.start), to(e.end), e.label, e.kb_id) for e in passage.entities],
        [(to(start), to(end)) for start, end in passage.unknown],
        [to(start) for start in passage.sentence_starts],
        [span._replace(start=to(span.start), end=to(span.end)) for span in passage.spans],
        passage.groups,
    )


def _set_span_groups(doc: Doc, groups: Iterable[str], spans: Iterable[GroupSpan]) -> None:
    for group in groups:
        doc.spans[group] = []
    starts, ends = token_offsets(doc)
    for span in spans:
        first = int(ends.searchsorted(span.start, "right"))
        last = max(first, int(starts.searchsorted(span.end)))
        doc.spans[span.group].append(
            Span(doc, first, last, span.label, kb_id=span.kb_id, span_id=span.id)
        )
