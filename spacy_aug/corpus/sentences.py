"""Sentence boundaries without a parser, for Japanese and English punctuation."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate

from spacy_aug.corpus.record import Range

OPENER_OF = dict(zip("」』）)】］]〉》〕”｣", "「『（(【［[〈《〔“｢", strict=True))
CLOSERS = re.escape("".join(OPENER_OF))
BRACKET = re.compile(rf'[{CLOSERS}{re.escape("".join(OPENER_OF.values()))}"]|\n[^\S\n]*\n')

# A straight quote that has a word after it closes nothing: it opens the next sentence.
CLOSER = rf"""[{CLOSERS}]|["'’](?!\w)"""
# A run of stops with the brackets that it closes, or a line break; then the space after either.
ENDING = re.compile(rf"(?:(?P<stops>[。｡．！？!?.]+)(?P<closers>(?:{CLOSER})*)|\n)(?P<space>\s*)")
ABBREVIATION = re.compile(
    r"(?<![A-Za-z0-9'’])(?:[A-Za-z]|Mrs?|Ms|Dr|Prof|Rev|Hon|Sen|Rep|Gov|Gen|Col|Lt|Sgt|Capt|St|Mt"
    r"|Jr|Sr|vs|cf|Fig|Vol|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)\Z"
)
LATIN = re.compile(r"[0-9A-Za-z０-９Ａ-Ｚａ-ｚ]")
# What continues a Japanese sentence: any particle after 「…。」, a quoting one after ！.
AFTER_QUOTE = re.compile(r"[ぁ-ん、，,。（(等]")
AFTER_EXCLAMATION = re.compile(r"[とっ、，,]")


def find_starts(
    text: str,
    names: Sequence[Range] = (),
    given: Sequence[int] = (),
    keep_whole: Sequence[Range] = (),
) -> list[int]:
    """The offset of each sentence of `text`. Whitespace stays with the sentence before it.

    No range of `names` or `keep_whole` is cut, and the stop of a name such as モーニング娘。 ends
    no sentence. Boundaries that are `given` are used in place of the punctuation.
    """
    if not text.strip():
        return []
    is_protected = inside_any([*names, *keep_whole])
    starts = [0]
    first, last = len(text) - len(text.lstrip()), len(text.rstrip())
    for start in given or _read_punctuation(text, inside_any(names)):
        if first < start < last and not is_protected(start):
            if text[starts[-1] : start].isspace():
                starts.pop()
            starts.append(start)
    return starts


def _read_punctuation(text: str, is_name: Callable[[float], bool]) -> Iterator[int]:
    is_quoted = inside_any(_find_quotations(text))
    for ending in ENDING.finditer(text):
        if is_quoted(ending.end()):
            continue
        if "\n" in ending[0] or (
            not is_name(ending.end("stops") - 0.5) and _ends_sentence(text, ending)
        ):
            yield ending.end()


def _ends_sentence(text: str, ending: re.Match[str]) -> bool:
    stops, closers, space = ending.group("stops", "closers", "space")
    start = ending.start()
    before, after = text[start - 1 : start], text[ending.end() : ending.end() + 1]
    if closers and not space:
        return closers[-1] in "」』｣" and not AFTER_QUOTE.match(after)
    if "。" in stops or "｡" in stops:
        return True
    if stops.isascii() and space:
        abbreviated = stops == "." and ABBREVIATION.search(text, max(0, start - 4), start)
        return not abbreviated and not after.islower()
    if stops[-1] == ".":  # 3.5, example.com
        return False
    if stops[-1] == "．":
        return not (LATIN.match(before) and (LATIN.match(after) or before.isdigit()))
    if stops.isascii() and before.isascii():  # Yahoo!ニュース, page?id=1
        return False
    return bool(space) or not AFTER_EXCLAMATION.match(after)


def _find_quotations(text: str) -> Iterator[Range]:
    """Bracket pairs. One that is still open at a blank line or at the end protects nothing."""
    waiting: dict[str, list[int]] = {}
    for match in BRACKET.finditer(text):
        mark, start = match[0], match.start()
        if mark[0] == "\n":
            waiting.clear()
        elif opened := waiting.get(mark if mark == '"' else OPENER_OF.get(mark, "")):
            yield opened.pop(), match.end()
        elif mark != '"' or not LATIN.match(text[start - 1 : start]):  # not inches
            waiting.setdefault(mark, []).append(start)


def inside_any(ranges: Iterable[Range]) -> Callable[[float], bool]:
    """A test of whether an offset lies strictly inside one of `ranges`, which may overlap."""
    ordered = sorted(ranges)
    starts = [start for start, _ in ordered]
    reach = [0, *accumulate((end for _, end in ordered), max)]
    return lambda offset: reach[bisect_left(starts, offset)] > offset
