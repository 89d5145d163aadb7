"""A Doc as the encoder reads it: wordpieces, the tokens they belong to, and windows over them."""

import threading
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from spacy.tokens import Doc

from spacy_aug.corpus.docs import token_offsets
from spacy_aug.errors import InputError
from spacy_aug.ner.lattice import Ints

_mecab_lock = threading.Lock()


class Pieces(NamedTuple):
    """Token t has the pieces `first[t]` to `last[t]`, end excluded. Tokens can share a piece."""

    ids: list[int]
    first: Ints
    last: Ints


class Window(NamedTuple):
    """Encoder input, special pieces included, of which the output at `keep` is used."""

    ids: list[int]
    keep: range


class Splitter:
    def __init__(self, tokenizer: Any, *, window: int, overlap: int) -> None:
        self.tokenizer = tokenizer
        probe = tokenizer("a", return_special_tokens_mask=True)
        ordinary = np.flatnonzero(np.array(probe["special_tokens_mask"]) == 0)
        self.prefix = probe["input_ids"][: ordinary[0]]
        self.suffix = probe["input_ids"][ordinary[-1] + 1 :]
        self.room = window - len(self.prefix) - len(self.suffix)
        if self.room < 1 or overlap < 0:
            raise InputError(f"A window of {window} with an overlap of {overlap} can hold no text.")
        self.overlap = min(overlap, self.room // 2)
        self.backend = getattr(tokenizer, "backend_tokenizer", None)
        if self.backend:
            self.backend.no_truncation()
            self.backend.no_padding()
            self.backend.encode_special_tokens = True

    def split(self, doc: Doc) -> Pieces:
        if self.backend is None:
            # Without offsets, only a token read by itself has pieces that are surely its own.
            words = [_split_word(self.tokenizer, token.text) for token in doc]
            counts = np.array([len(word) for word in words], dtype=np.int64)
            last = counts.cumsum()
            return Pieces([piece for word in words for piece in word], last - counts, last)
        encoding = self.backend.encode(doc.text, add_special_tokens=False)
        offsets = np.array(encoding.offsets, dtype=np.int64).reshape(-1, 2)
        starts, ends = token_offsets(doc)
        first = offsets[:, 1].searchsorted(starts, side="right")
        return Pieces(encoding.ids, first, np.maximum(first, offsets[:, 0].searchsorted(ends)))

    def windows(self, ids: list[int]) -> list[Window]:
        """As few windows as hold the pieces, of one length. Their `keep`s cover each piece once."""
        if not ids:
            return []
        count = max(1, -((self.overlap - len(ids)) // (self.room - self.overlap)))
        size = -(-(len(ids) + (count - 1) * self.overlap) // count)
        starts = [i * (len(ids) - size) // max(1, count - 1) for i in range(count)]
        seams = [
            0,
            *((a + size + b) // 2 for a, b in zip(starts, starts[1:], strict=False)),
            len(ids),
        ]
        shift = len(self.prefix)
        return [
            Window(
                [*self.prefix, *ids[start : start + size], *self.suffix],
                range(seams[i] - start + shift, seams[i + 1] - start + shift),
            )
            for i, start in enumerate(starts)
        ]


@lru_cache(maxsize=2**16)
def _split_word(tokenizer: Any, word: str) -> list[int]:
    with _mecab_lock:
        return tokenizer.encode(word, add_special_tokens=False, split_special_tokens=True)
