"""What a candidate must pass to become training data."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Any

from spacy.util import get_lang_class

from spacy_aug.augment.analogies.marks import BrokenMarks, parse
from spacy_aug.augment.analogies.prompt import Prompter, shift
from spacy_aug.corpus.record import Entity, Record
from spacy_aug.corpus.sources import SURROGATE

MALFORMED = "malformed reply"
LENGTH_FACTOR = 3
NEAR_COPY = 0.8
JAPANESE = ("CJK", "HIRAGANA", "KATAKANA")


class Rejected(Exception):
    """Its argument is the reason, as counted in the summary and told to the model."""


class Checker:
    """Remembers what it has accepted, so the order of calls decides which duplicate stays."""

    def __init__(
        self, prompter: Prompter, lang: str, corpus: Iterable[Record], dev: Iterable[Record]
    ) -> None:
        self._prompter = prompter
        self._lang = lang
        self._stop_words = get_lang_class(lang).Defaults.stop_words
        self._seen = {fingerprint(record.text) for record in corpus}
        self._dev = {fingerprint(record.text) for record in dev}

    def accept(self, item: Any, source: Record) -> Record:
        """One item of a reply as a text with entities, or raise `Rejected`."""
        candidate = self._parse(item)
        key = fingerprint(candidate.text)
        if any(span.label not in self._prompter.labels for span in candidate.spans):
            raise Rejected("unknown label")
        if self._is_copy(candidate, source):
            raise Rejected("copy of the source")
        if key in self._dev:
            raise Rejected("copy of a dev document")
        if key in self._seen:
            raise Rejected("duplicate")
        # Totals are compared, since a town may rightly become a school in another domain.
        if len(candidate.spans) < len(source.spans):
            raise Rejected("lost entities")
        if not self._same_language(_outside_entities(candidate), _outside_entities(source)):
            raise Rejected("wrong language")
        if not 1 / LENGTH_FACTOR <= len(candidate.text) / len(source.text) <= LENGTH_FACTOR:
            raise Rejected("wrong length")
        self._seen.add(key)
        return candidate

    def _parse(self, item: Any) -> Record:
        separator = self._prompter.task.pair_separator or ""
        texts: list[str] = []
        spans: list[Entity] = []
        for field in self._prompter.fields:
            value = item.get(field) if isinstance(item, dict) else None
            if not isinstance(value, str) or not value.strip() or SURROGATE.search(value):
                raise Rejected(MALFORMED)
            try:
                text, found = parse(value.strip()) if self._prompter.labels else (value.strip(), ())
            except BrokenMarks:
                raise Rejected("broken marks") from None
            spans += shift(found, sum(len(earlier + separator) for earlier in texts))
            texts.append(text)
        text = separator.join(texts)
        if separator and text.count(separator) != 1:
            raise Rejected(MALFORMED)
        return Record(text, tuple(spans))

    def _is_copy(self, candidate: Record, source: Record) -> bool:
        """A paraphrase may stay close. An analogy with no new name needs new words."""
        ours, theirs = fingerprint(candidate.text), fingerprint(source.text)
        if ours == theirs:
            return True
        if self._prompter.task.mode == "paraphrase" or _names(candidate) - _names(source):
            return False
        return _share(_count_trigrams(ours), _count_trigrams(theirs)) > NEAR_COPY

    def _same_language(self, text: str, source: str) -> bool:
        """Judged against the source, by script, and within a script by function words."""
        ours, theirs = _count_scripts(text), _count_scripts(source)
        if not theirs:
            return True
        native = JAPANESE if self._lang == "ja" else (theirs.most_common(1)[0][0],)
        if 3 * _share(ours, native) < _share(theirs, native):
            return False
        if self._lang == "ja":
            # Chinese has the kanji and no kana.
            return theirs["HIRAGANA"] < 3 or ours["HIRAGANA"] > 0
        ours, theirs = _count_words(text), _count_words(source)
        stop_words = (ours.keys() | theirs.keys()) & self._stop_words
        return ours.total() < 6 or 3 * _share(ours, stop_words) >= _share(theirs, stop_words)


def fingerprint(text: str) -> str:
    """Equal for texts that differ only in case, width, spacing or punctuation."""
    return re.sub(r"\W+", "", unicodedata.normalize("NFKC", text).casefold()) or text


def _outside_entities(record: Record) -> str:
    edges = [0, *(edge for span in record.spans for edge in span[:2]), len(record.text)]
    return " ".join(record.text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))


def _count_scripts(text: str) -> Counter[str]:
    return Counter(filter(None, map(_script, unicodedata.normalize("NFKC", text))))


@cache
def _script(character: str) -> str:
    name = unicodedata.name(character, "") if character.isalpha() else ""
    return re.split("[ -]", name)[0]


def _names(record: Record) -> set[str]:
    return {fingerprint(record.text[span.start : span.end]) for span in record.spans}


def _count_trigrams(text: str) -> Counter[str]:
    return Counter(text[i : i + 3] for i in range(len(text) - 2))


def _count_words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", text.lower()))


def _share(counts: Counter[str], keys: Iterable[str]) -> float:
    return sum(counts[key] for key in keys) / max(counts.total(), 1)
