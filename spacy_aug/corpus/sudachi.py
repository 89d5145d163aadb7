"""Sudachi for text of any length, from any number of threads."""

import re
import threading
from collections.abc import Iterator
from functools import cache

from sudachipy import Config, Dictionary, Morpheme

# Sudachi takes 65,535 bytes after normalising, and one character can normalise to 33 bytes.
# A piece ends after a line or a sentence where it can, else after a space or a comma.
PIECE = re.compile(r".{1,1900}\Z|.{0,1899}[\n。！？]|.{0,1899}[\s、]|.{1900}", re.DOTALL)

# Sudachi's defaults without IgnoreYomiganaPlugin, which glues a bracketed reading to its name.
INPUT_PLUGINS = [
    {"class": "com.worksap.nlp.sudachi.DefaultInputTextPlugin"},
    {
        "class": "com.worksap.nlp.sudachi.ProlongedSoundMarkPlugin",
        "prolongedSoundMarks": ["ー", "-", "⁓", "〜", "〰"],
        "replacementSymbol": "ー",
    },
]

_per_thread = threading.local()


def analyse(text: str, split_mode: str) -> Iterator[tuple[int, str, Morpheme]]:
    """Each morpheme with its offset and its text. Together they spell `text`."""
    if not hasattr(_per_thread, split_mode):
        setattr(_per_thread, split_mode, _dictionary().create(split_mode))
    for piece in PIECE.finditer(text):
        start = piece.start()
        for morpheme in getattr(_per_thread, split_mode).tokenize(piece[0]):
            surface = morpheme.surface()
            yield start, surface, morpheme
            start += len(surface)


def name_classes(word: str) -> str:
    """Every kind of proper name that the dictionary lists `word` as, whatever its context."""
    entries = (morpheme.part_of_speech() for morpheme in _dictionary().lookup(word[:100]))
    return " ".join(sorted({"-".join(tag[2:4]) for tag in entries if tag[1] == "固有名詞"}))


@cache
def _dictionary() -> Dictionary:
    return Dictionary(config=Config(inputTextPlugin=INPUT_PLUGINS))
