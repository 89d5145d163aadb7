"""CoNLL columns: a token on each line, and a blank line after each sentence."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from spacy_aug.corpus.formats.base import Copy, Reading
from spacy_aug.corpus.formats.conll_columns import (
    UNKNOWN_TAG,
    Layout,
    Line,
    find_layout,
    find_runs,
    has_tag,
    is_header,
    read_tokens,
    split_line,
)
from spacy_aug.corpus.jsonl import parse_line
from spacy_aug.corpus.record import Entity, Record
from spacy_aug.corpus.sources import Source
from spacy_aug.errors import InputError

# `exact_text` is ours: a JSON string, for spacing that a `# text` line cannot hold.
SETTING = re.compile(r"#\s*(newdoc(?: id)?|text|exact_text)\s*(?:=(.*))?", re.DOTALL)
UNSPACED = re.compile("[\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff9f\U00020000-\U0003ffff]")
HIRAGANA = re.compile("[\u3041-\u3096]")
LATIN = re.compile("[A-Za-z]")


@dataclass
class Sentence:
    lines: list[Line] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)


def recognises(head: str) -> bool:
    lines = [line for line in head.splitlines() if line.strip()]
    rows = [split_line("", line) for line in lines if not line.startswith("#")]
    marked = any(line.startswith(("# newdoc", "# text =")) for line in lines)
    # Not every row has a known tag: IO labels may be bare, and the last row may be cut short.
    return marked or 10 * sum(map(has_tag, rows)) > len(rows)


def read(source: Source, reading: Reading) -> Iterator[Copy]:
    """Without `# newdoc` or `-DOCSTART-` lines, each sentence is a document."""
    sentences = [sentence for sentence in _read_sentences(source, reading) if sentence.lines]
    if not sentences:
        return
    lines = [line for sentence in sentences for line in sentence.lines]
    layout = find_layout(lines, reading.options.tag_column, source.name)
    starts = [i for i, sentence in enumerate(sentences) if "newdoc" in sentence.settings]
    starts = sorted({0, *starts}) if starts else list(range(len(sentences)))
    for start, end in zip(starts, [*starts[1:], len(sentences)], strict=True):
        yield Copy(_make_record(sentences[start:end], layout, reading))


def word_gap(text: str) -> str:
    """What stands between the words of this text: nothing in Japanese or Chinese, else a space."""
    # A kanji weighs as much as a short Latin word, and hiragana is seldom quoted in English.
    weight = 4 * (len(UNSPACED.findall(text)) + len(HIRAGANA.findall(text)))
    return "" if weight and weight >= len(LATIN.findall(text)) else " "


def _read_sentences(source: Source, reading: Reading) -> list[Sentence]:
    sentences, width = [Sentence()], None
    for origin, text in source.lines():
        current = sentences[-1]
        line = split_line(origin, text) if text.strip() else None
        if line and line.cells[0] == "-DOCSTART-" and "text" not in current.settings:
            line, text = None, "# newdoc"
        if line and (not text.startswith("#") or _is_token(line, width)):
            if width is None and is_header(line):
                reading.notes.add("Header lines skipped", origin)
            else:
                current.lines.append(line)
            width = len(line.cells)
        elif (setting := SETTING.fullmatch(text.strip())) or line is None:
            if current.lines:
                sentences.append(current := Sentence())
            if setting:
                current.settings[setting[1].removesuffix(" id")] = (setting[2] or "").strip()
    return sentences


def _is_token(line: Line, width: int | None) -> bool:
    """Tell a token that starts with `#` from a comment."""
    if line.tabbed:
        return not line.cells[0].startswith("# ") and (
            has_tag(line) or line.cells[1:] == [UNKNOWN_TAG] or len(line.cells) == width
        )
    return has_tag(line) and "=" not in line.cells and width in (None, len(line.cells))


def _make_record(sentences: Sequence[Sentence], layout: Layout, reading: Reading) -> Record:
    texts, spans, unknown, sentence_starts, offset = [], [], [], [], 0
    for sentence in sentences:
        tokens = list(read_tokens(sentence.lines, layout))
        words = [token.word for token in tokens]
        text, starts = _restore_text(sentence, words, reading)
        if "exact_text" not in sentence.settings and sentence is not sentences[-1]:
            text += word_gap(text)
        for first, last, label in find_runs(tokens):
            start, end = offset + starts[first], offset + starts[last] + len(words[last])
            if label:
                spans.append(Entity(start, end, label))
            else:
                unknown.append((start, end))
        texts.append(text)
        sentence_starts.append(offset)
        offset += len(text)
    return Record(
        text="".join(texts),
        spans=tuple(spans),
        unknown=tuple(unknown),
        id=sentences[0].settings.get("newdoc") or None,
        origin=sentences[0].lines[0].origin,
        # Many files make one block of a whole document, so a lone block says nothing of sentences.
        sentence_starts=tuple(sentence_starts) if len(sentences) > 1 else (),
    )


def _restore_text(sentence: Sentence, words: list[str], reading: Reading) -> tuple[str, list[int]]:
    """The sentence's text, and where each word starts in it."""
    origin, given = sentence.lines[0].origin, sentence.settings.get("text")
    if "exact_text" in sentence.settings:
        given = parse_line(sentence.settings["exact_text"], origin)
        if not isinstance(given, str):
            raise InputError(f"{origin}: this sentence's exact_text must be a JSON string.")
    if given is not None:
        if (starts := _align(words, given)) is not None:
            return given, starts
        reading.notes.add("Sentences whose # text differs from their tokens, and is unused", origin)
    return _join(words)


def _align(words: list[str], text: str) -> list[int] | None:
    starts, position = [], 0
    for word in words:
        start = text.find(word, position)
        if start < 0 or text[position:start].strip():
            return None
        starts.append(start)
        position = start + len(word)
    return None if text[position:].strip() else starts


def _join(words: list[str]) -> tuple[str, list[int]]:
    gap = word_gap("".join(words))
    pieces, starts, position = [], [], 0
    for before, word in zip(["", *words], words, strict=False):
        # No tokenizer cuts a run of Latin letters, so a space stood there, unless each is a token.
        latin = LATIN.match(before[-1:]) and LATIN.match(word) and len(before + word) > 2
        space = (" " if latin else gap) if before.strip() and word.strip() else ""
        starts.append(position + len(space))
        pieces.append(space + word)
        position += len(pieces[-1])
    return "".join(pieces), starts
