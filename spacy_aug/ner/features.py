"""Lexical features of each token, as rows of one hashed table.

They say how a token is spelt, what the dictionary knows of it, and what phrase and brackets it
stands in. Trained weights depend on every value here: a change is a new pipeline format.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import NORM
from spacy.strings import hash_string  # type: ignore[attr-defined]
from spacy.tokens import Doc

from spacy_aug.corpus import sudachi
from spacy_aug.corpus.docs import token_offsets
from spacy_aug.ner.lattice import Ints

Keys = NDArray[np.uint64]

TABLE_SIZE = 2**15
# The key, and the row, of a feature that a token does not have.
ABSENT = 0
# An odd multiplier for each kind of feature, so that one key has another row in each.
MIXERS = np.array([hash_string(f"feature {i}") | 1 for i in range(32)], dtype=np.uint64)

# The columns that `_describe` begins with. From SCRIPT on, each is a feature.
IN_PHRASE, NAME_KINDS, BRACKET, SCRIPT, LAST_CHARACTER, FULL_TAG = range(6)
CLOSES = 1  # In the BRACKET column, where an opening bracket has its hash.

NOMINAL_TAGS = ("名詞", "接頭辞", "接尾辞", "記号", "形状詞")
NAME_TAGS = ("固有名詞-人名", "固有名詞-地名", "固有名詞-一般", "数詞")
JOINERS = frozenset("・=&/- ")


def feature_rows(docs: Sequence[Doc]) -> Ints:
    """(tokens, features), for all the Docs in turn. At least one must have a token."""
    keys = np.concatenate([_keys(doc) for doc in docs if len(doc)])
    rows = (keys * MIXERS[: keys.shape[1]] >> np.uint64(32)).astype(np.int64)
    return np.where(keys == ABSENT, ABSENT, 1 + rows % (TABLE_SIZE - 1))


def _keys(doc: Doc) -> Keys:
    is_japanese = doc.lang_ == "ja"
    words = np.array([_describe(t.text, t.tag_, is_japanese) for t in doc], dtype=np.uint64)
    norms = doc.to_array(NORM).astype(np.uint64)
    columns = [words[:, SCRIPT:], norms, _phrases(words, norms), _brackets(words, norms)]
    return np.column_stack([*columns, _compounds(doc)] if is_japanese else columns)


def _phrases(words: Keys, norms: Keys) -> Keys:
    """For a run of nouns or capitalised words: its ends, the names in it, and the token's place."""
    inside = words[:, IN_PHRASE]
    is_first = np.append(True, inside[1:] != inside[:-1])
    is_last = np.append(is_first[1:], True)
    run, firsts = is_first.cumsum() - 1, np.flatnonzero(is_first)
    first, last = firsts[run], np.flatnonzero(is_last)[run]
    kinds = np.bitwise_or.reduceat(words[:, NAME_KINDS], firsts)[run]
    place = 4 * kinds + (1 + is_first + 2 * is_last).astype(np.uint64)
    keys = [place, words[last, LAST_CHARACTER], norms[last], words[first, FULL_TAG]]
    return np.column_stack(keys) * inside[:, None]


def _brackets(words: Keys, norms: Keys) -> Keys:
    """Within brackets: the bracket with the token's script, and the word that they follow."""
    marks = words[:, BRACKET]
    latest = np.maximum.accumulate(np.where(marks != ABSENT, np.arange(len(marks)), 0))
    inside = (marks[latest] > CLOSES) & (marks == ABSENT)
    keys = [marks[latest] ^ words[:, SCRIPT], norms[np.maximum(latest - 1, 0)]]
    return np.column_stack(keys) * inside[:, None]


def _compounds(doc: Doc) -> Keys:
    """Each token's place in the longest word of Sudachi's dictionary, and that word's class."""
    words = [
        (start, start + len(surface), _word_class(morpheme.part_of_speech(), morpheme.is_oov()))
        for start, surface, morpheme in sudachi.analyse(doc.text, "C")
    ]
    word_starts, word_ends, classes = np.array(words, dtype=np.int64).T
    starts, ends = token_offsets(doc)
    owner = word_ends.searchsorted(starts, "right")
    place = (starts == word_starts[owner]) + 2 * (ends >= word_ends[owner])
    return (4 * classes[owner] + place).astype(np.uint64)


@cache
def _word_class(part_of_speech: tuple[str, ...], is_unknown: bool) -> int:
    return hash_string(f"{'-'.join(part_of_speech[:4])} {is_unknown}") >> 4


@lru_cache(maxsize=2**15)
def _describe(word: str, tag: str, is_japanese: bool) -> tuple[int, ...]:
    word = unicodedata.normalize("NFKC", word)
    scripts = "".join(script for script, _ in groupby(map(_script, word[:32])))[:4]
    is_nominal = tag.startswith(NOMINAL_TAGS) if is_japanese else scripts[0] in "uN"
    kinds = sum(1 << i for i, kind in enumerate(NAME_TAGS) if kind in tag)
    category = unicodedata.category(word[0])
    if category in ("Ps", "Pi"):
        bracket = hash_string(word[0])
    else:
        bracket = CLOSES if category in ("Pe", "Pf") or "\n" in word else ABSENT
    lower, levels = word.lower(), tag.split("-")
    features = [scripts, lower[-1], tag, f"{scripts}{min(len(word), 5)}", lower[0], lower[-2:]]
    features += ["-".join(levels[:depth]) for depth in (1, 2, 3)]
    features.append(sudachi.name_classes(word) if is_japanese else "")
    keys = (hash_string(feature) if feature else ABSENT for feature in features)
    return is_nominal or word in JOINERS, kinds, bracket, *keys


def _script(char: str) -> str:
    """One letter for the kind of a character: K and H for the kana, else by Unicode category."""
    if "\u30a1" <= char <= "\u30ff" and char != "・":
        return "K"
    if "\u3041" <= char <= "\u309f":
        return "H"
    category = unicodedata.category(char)
    return category[1] if category[0] == "L" else category[0]
