"""Sudachi for text of any length, from any number of threads."""

import re
import threading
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
from sudachipy import Config, Dictionary, Morpheme

from spacy_aug.errors import InputError

# Sudachi takes 65,535 bytes after normalising, and one character can normalise to 33 bytes.
# A piece ends after a line or a sentence where it can, else after a space or a comma.
PIECE = re.compile(r".{1,1900}\Z|.{0,1899}[\n。！？]|.{0,1899}[\s、]|.{1900}", re.DOTALL)
SPACE_TAG = "空白"

# Sudachi's defaults without IgnoreYomiganaPlugin, which glues a bracketed reading to its name.
INPUT_PLUGINS = [
    {"class": "com.worksap.nlp.sudachi.DefaultInputTextPlugin"},
    {
        "class": "com.worksap.nlp.sudachi.ProlongedSoundMarkPlugin",
        "prolongedSoundMarks": ["ー", "-", "⁓", "〜", "〰"],
        "replacementSymbol": "ー",
    },
]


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
        self._dictionary = Dictionary(config=Config(inputTextPlugin=INPUT_PLUGINS))
        self._per_thread = threading.local()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.vocab, self.split_mode)

    def __call__(self, text: str) -> Doc:
        words: list[Word] = []
        spaces: list[bool] = []
        position = 0
        for start, word in self._find_words(text):
            if start > position:
                _add_gap(text[position:start], words, spaces)
            words.append(word)
            spaces.append(False)
            position = start + len(word.text)
        if position < len(text):
            _add_gap(text[position:], words, spaces)
        return self._make_doc(words, spaces)

    def _find_words(self, text: str) -> Iterator[tuple[int, Word]]:
        if not hasattr(self._per_thread, "sudachi"):
            self._per_thread.sudachi = self._dictionary.create(self.split_mode)
        for piece in PIECE.finditer(text):
            start = piece.start()
            for morpheme in self._per_thread.sudachi.tokenize(piece[0]):
                surface = morpheme.surface()
                if core := surface.strip():
                    yield start + surface.index(core), _describe(core, morpheme)
                start += len(surface)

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
        return doc.from_array(columns, np.array(rows, dtype=np.uint64)) if rows else doc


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
    if reading:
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
