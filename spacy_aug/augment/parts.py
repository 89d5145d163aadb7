"""Long documents in parts of near-equal length, so that no update is large."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from spacy.language import Language
from spacy.tokens import Doc

from spacy_aug.corpus.docs import token_offsets
from spacy_aug.corpus.sentences import inside_any
from spacy_aug.corpus.splice import cut, passage_of, sentence_offsets, splice


def split_long(nlp: Language, doc: Doc, max_length: int) -> list[Doc]:
    """Parts of at most `max_length` tokens, cut between sentences where that is near enough.

    No entity or span is cut, so one that is longer than `max_length` gives a longer part.
    """
    passage = passage_of(doc)
    offsets = token_offsets(doc)[0].tolist()
    names = [(entity.start, entity.end) for entity in passage.entities]
    is_protected = inside_any([*names, *((span.start, span.end) for span in passage.spans)])
    between_tokens = [i for i, offset in enumerate(offsets) if not is_protected(offset)]
    sentences = set(sentence_offsets(passage))
    between_sentences = [i for i in between_tokens if offsets[i] in sentences]
    starts = [0]
    while (left := len(doc) - starts[-1]) > max_length:
        start, size = starts[-1], left / math.ceil(left / max_length)
        ideal, latest = start + size, start + max_length
        end = (
            _nearest(between_sentences, ideal, start + size / 2, latest)
            or _nearest(between_tokens, ideal, start, latest)
            or _nearest(between_tokens, ideal, start, len(doc))
        )
        if not end:
            break
        starts.append(end)
    return [splice(nlp, [part]) for part in cut(passage, [offsets[i] for i in starts])]


def _nearest(choices: Sequence[int], ideal: float, above: float, up_to: int) -> int | None:
    low, high = bisect_right(choices, above), bisect_right(choices, up_to)
    i = bisect_left(choices, ideal, low, high)
    neighbours = choices[max(low, i - 1) : min(high, i + 1)]
    return min(neighbours, key=lambda choice: abs(choice - ideal), default=None)
