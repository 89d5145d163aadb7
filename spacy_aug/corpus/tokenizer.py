"""`spacy_aug.JapaneseTokenizer.v1`, and the tokenizer that each language gets."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import spacy
from spacy.attrs import LEMMA, MORPH, NORM, POS, TAG
from spacy.lang.ja import resolve_pos
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import DummyTokenizer
from spacy.vocab import Vocab
from sudachipy import Morpheme

from spacy_aug.corpus.sudachi import analyse
from spacy_aug.errors import InputError

SPACE_TAG = "空白"


class Word(NamedTuple):
    text: str
    tag: str
    lemma: str
    norm: str
    morph: str


class JapaneseTokenizer(DummyTokenizer):
    """Gives the token attributes of spaCy's Japanese tokenizer. The config holds all its state."""

    def __init__(self, vocab: Vocab, split_mode: str) -> None:
        self.vocab = vocab
        self.split_mode = split_mode

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.vocab, self.split_mode)

    def __call__(self, text: str) -> Doc:
        words: list[Word] = []
        spaces: list[bool] = []
        position = 0
        for start, word in _find_words(text, self.split_mode):
            if start > position:
                _add_gap(text[position:start], words, spaces)
            words.append(word)
            spaces.append(False)
            position = start + len(word.text)
        if position < len(text):
            _add_gap(text[position:], words, spaces)
        return self._make_doc(words, spaces)

    def _make_doc(self, words: list[Word], spaces: list[bool]) -> Doc:
        doc = Doc(self.vocab, words=[word.text for word in words], spaces=spaces)
        add = self.vocab.strings.add
        rows = []
        decided = None
        for i, word in enumerate(words, 1):
            if decided:
                pos, decided = decided, None
            else:
                next_tag = words[i].tag if i < len(words) else None
                pos, decided = resolve_pos(word.text, word.tag, next_tag)
            rows.append((add(word.tag), pos, add(word.lemma), add(word.norm), add(word.morph)))
        columns = [TAG, POS, LEMMA, NORM, MORPH]
        table: Any = np.array(rows, dtype=np.uint64)
        return doc.from_array(columns, table) if rows else doc


def _find_words(text: str, split_mode: str) -> Iterator[tuple[int, Word]]:
    for start, surface, morpheme in analyse(text, split_mode):
        if core := surface.strip():
            yield start + surface.index(core), _describe(core, morpheme)


def _add_gap(gap: str, words: list[Word], spaces: list[bool]) -> None:
    if words and gap[0] == " ":
        spaces[-1] = True
        gap = gap[1:]
    if gap:
        words.append(Word(gap, SPACE_TAG, gap, gap, "_"))
        spaces.append(False)


def _describe(text: str, morpheme: Morpheme) -> Word:
    tag, inflection = _name_part_of_speech(morpheme.part_of_speech())
    reading = morpheme.reading_form().replace("=", "_").replace("|", "_")
    morph = [f"Inflection={inflection}"] if inflection else []
    # An unknown word's reading is only its spelling, and spaCy never frees a morphology.
    if reading and not morpheme.is_oov():
        morph.append(f"Reading={reading}")
    lemma = morpheme.dictionary_form() or text
    return Word(text, tag, lemma, morpheme.normalized_form(), "|".join(morph) or "_")


@lru_cache(maxsize=4096)
def _name_part_of_speech(fields: tuple[str, ...]) -> tuple[str, str]:
    tag = "-".join(field for field in fields[:4] if field != "*")
    return tag, ";".join(field for field in fields[4:] if field != "*")


def create_tokenizer(split_mode: str = "A") -> Callable[[Language], JapaneseTokenizer]:
    """`spacy_aug.JapaneseTokenizer.v1`. Mode A gives the shortest tokens, and C the longest."""
    if split_mode not in ("A", "B", "C"):
        raise InputError(f"split_mode must be A, B or C, not {split_mode!r}.")
    return lambda nlp: JapaneseTokenizer(nlp.vocab, split_mode)


def tokenizer_config(lang: str) -> dict[str, Any]:
    """The `[nlp.tokenizer]` block that this package uses for a language."""
    if lang == "ja":
        return {"@tokenizers": "spacy_aug.JapaneseTokenizer.v1"}
    try:
        language = spacy.util.get_lang_class(lang)
    except ImportError:
        raise InputError(f"spaCy has no language {lang!r}. Give a code such as ja or en.") from None
    return dict(language.default_config["nlp"]["tokenizer"])


def blank(lang: str) -> Language:
    """An empty pipeline that tokenises as the pipelines of `spacy-aug train` do."""
    return spacy.blank(lang, config={"nlp": {"tokenizer": tokenizer_config(lang)}})
