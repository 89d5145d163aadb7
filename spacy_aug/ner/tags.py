"""Tags: which may follow which, and which a token may take given what is known about it.

The CRF always runs over BILUO. Tag 0 is O, and label n has tags 4n+1 to 4n+4 for B, I, L and U.
IOBE is the same lattice with U scored by B's weights, as its one-token entity is a lone B.
"""

from collections.abc import Iterator, Mapping
from functools import cache

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import IS_SPACE
from spacy.tokens import Doc

from spacy_aug.corpus.docs import token_offsets
from spacy_aug.corpus.record import Record, trim
from spacy_aug.ner.lattice import Ints

Mask = NDArray[np.bool_]

SCHEMES = ("BILUO", "IOBE")
OUTSIDE, BEGIN, INSIDE, LAST, UNIT = range(5)


def count_tags(n_labels: int) -> int:
    return 4 * n_labels + 1


@cache
def roles(n_labels: int) -> Ints:
    """OUTSIDE, BEGIN, INSIDE, LAST or UNIT, for each tag."""
    return np.array([OUTSIDE, *[BEGIN, INSIDE, LAST, UNIT] * n_labels])


@cache
def weight_columns(n_labels: int, scheme: str) -> Ints:
    """For each tag, and then for the sequence's edge, the tag whose weights score it."""
    columns = np.arange(count_tags(n_labels) + 1)
    if scheme == "IOBE":
        columns[:-1][roles(n_labels) == UNIT] -= UNIT - BEGIN
    return columns


@cache
def legal_transitions(n_labels: int) -> Mask:
    """From row to column. The last row is the start of the sequence, the last column its end."""
    role = np.append(roles(n_labels), OUTSIDE)
    label = (np.arange(len(role)) - 1) // 4
    is_open = np.isin(role, (BEGIN, INSIDE))[:, None]
    continues = np.isin(role, (INSIDE, LAST))
    return np.where(is_open, continues & (label[:, None] == label), ~continues)


def possible_tags(doc: Doc, n_labels: int) -> Mask:
    """(tokens, tags). No entity starts or ends on whitespace."""
    role = roles(n_labels)
    return (doc.to_array(IS_SPACE) == 0)[:, None] | (role == OUTSIDE) | (role == INSIDE)


def bind(allowed: Mask, start: int, end: int, label: int | None) -> None:
    """Allow the tokens only the tags of one entity, or with no label only O."""
    allowed[start:end] = False
    if label is None:
        allowed[start:end, OUTSIDE] = True
    elif end - start == 1:
        allowed[start, 4 * label + UNIT] = True
    else:
        allowed[start, 4 * label + BEGIN] = True
        allowed[start + 1 : end - 1, 4 * label + INSIDE] = True
        allowed[end - 1, 4 * label + LAST] = True


def preset_tags(doc: Doc, labels: Mapping[str, int]) -> Mask:
    """The tags left open by an earlier pipe's entities. Its O binds nothing."""
    allowed = possible_tags(doc, len(labels))
    for ent in doc.ents:
        taggable = not (ent[0].is_space or ent[-1].is_space)
        bind(allowed, ent.start, ent.end, labels.get(ent.label_) if taggable else None)
    return allowed


def gold_tags(doc: Doc, record: Record, labels: Mapping[str, int]) -> Mask:
    """The tags that agree with the record. An entity that `doc`'s tokens cannot fit is unknown."""
    possible = possible_tags(doc, len(labels))
    starts, ends = token_offsets(doc)
    allowed = np.empty_like(possible)
    bind(allowed, 0, len(doc), None)
    unknown, fitted = list(record.unknown), []
    for span in filter(None, (trim(record.text, span) for span in record.spans)):
        first, last = ends.searchsorted(span.start, "right"), starts.searchsorted(span.end)
        if first < last and (starts[first], ends[last - 1]) == span[:2]:
            fitted.append((int(first), int(last), labels[span.label]))
        else:
            unknown.append(span[:2])
    for start, end in unknown:
        tokens = slice(ends.searchsorted(start, "right"), starts.searchsorted(end))
        allowed[tokens] = possible[tokens]
    for entity in fitted:
        bind(allowed, *entity)
    return allowed


def read_entities(path: Ints, n_labels: int) -> Iterator[tuple[int, int, int]]:
    """(start, end, label) in tokens, from a legal path."""
    role = roles(n_labels)[path]
    starts = np.flatnonzero((role == BEGIN) | (role == UNIT))
    ends = np.flatnonzero(role >= LAST) + 1
    return zip(starts.tolist(), ends.tolist(), ((path[starts] - 1) // 4).tolist(), strict=True)
