"""The columns of a CoNLL file: which holds the words, which the tags, and what the tags mean."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spacy_aug.corpus.jsonl import show
from spacy_aug.errors import InputError

TAG = re.compile(r"O|[BIESLUM]-.+")
# The IO scheme may write a label with no prefix. A prefix in another spelling is no such label.
BARE_LABEL = re.compile(r"(?![BI]$|[BIESLU]_|[bi]-|o$|.*[-_][BI]$)[^\W\d_].*")
UNKNOWN_TAG = "-"
UNKNOWN_TAGS = (UNKNOWN_TAG, "_")
INDEX = re.compile(r"[0-9]+([-.][0-9]+)?")
TAG_HEADINGS = {"tag", "tags", "label", "labels", "ner", "ner_tags", "タグ", "ラベル"}
CHUNK_LABELS = {"NP", "VP", "PP", "ADVP", "ADJP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP"}


class Line(NamedTuple):
    origin: str
    cells: list[str]
    tabbed: bool


class Token(NamedTuple):
    word: str
    prefix: str  # O, B, I, E, S, or UNKNOWN_TAG
    label: str


class Layout(NamedTuple):
    word: int
    tag: int
    width: int
    prefixed: bool


def split_line(origin: str, line: str) -> Line:
    """Only tabs and ASCII spaces divide columns: an ideographic space can be a token."""
    line = line.rstrip(" \t")
    if "\t" in line:
        return Line(origin, [cell.strip(" ") for cell in line.split("\t")], True)
    cells = [cell for cell in line.split(" ") if cell]
    return Line(origin, ["", *cells] if len(cells) == 1 and line[0] == " " else cells, False)


def has_tag(line: Line) -> bool:
    return any(TAG.fullmatch(cell) for cell in line.cells[1:])


def is_header(line: Line) -> bool:
    """The column names that a spreadsheet puts on the first line."""
    return not has_tag(line) and any(cell.lower() in TAG_HEADINGS for cell in line.cells[1:])


def find_layout(lines: Sequence[Line], tag_column: int | None, name: str) -> Layout:
    """`tag_column` counts from 1. Without it, exactly one column must look like entity tags."""
    widths = sorted(len(line.cells) for line in lines)
    width = widths[len(widths) // 2]
    word = next((i for i in range(width) if any(_column(lines, i))), 0)
    firsts = _column(lines, word)
    if (
        width > word + 2
        and tag_column != word + 2
        and firsts[0].partition("-")[0] in ("0", "1")
        and sum(bool(INDEX.fullmatch(first)) for first in firsts) > 0.9 * len(firsts)
    ):
        word += 1  # That column numbers the tokens.
    if tag_column is None:
        found = _find_tag_columns(lines, range(word + 1, width))
        if len(found) != 1:
            numbers = " and ".join(str(column + 1) for column in found)
            problem = f"columns {numbers} all hold" if found else "no column holds"
            raise InputError(
                f"{name}: {problem} tags such as O and B-ORG. Name the column with --tag-column."
            )
        tag_column = found[0] + 1
    tags = _column(lines, tag_column - 1)
    prefixed = any(tag != "O" and TAG.fullmatch(tag) for tag in set(tags))
    return Layout(word, tag_column - 1, width, prefixed)


def _column(lines: Sequence[Line], index: int) -> list[str]:
    return [line.cells[index] for line in lines if index < len(line.cells)]


def _find_tag_columns(lines: Sequence[Line], indices: range) -> list[int]:
    columns = {index: _column(lines, index) for index in indices}
    tags = {index: list(filter(TAG.fullmatch, cells)) for index, cells in columns.items()}
    found = (
        [index for index in indices if 2 * len(tags[index]) > len(columns[index])]
        or [index for index in indices if 10 * len(tags[index]) > len(columns[index])]
        or [index for index in indices if len(indices) == 1]
    )
    # CoNLL-2003 has a column of phrase chunks before its entities.
    labels = {index: {tag[2:] for tag in tags[index] if tag != "O"} for index in found}
    return [index for index in found if not labels[index] or labels[index] - CHUNK_LABELS] or found


def read_tokens(lines: Sequence[Line], layout: Layout) -> Iterator[Token]:
    for origin, cells, tabbed in lines:
        if layout.word and INDEX.fullmatch(cells[0]) and not cells[0].isdigit():
            continue  # CoNLL-U's multiword tokens and empty nodes repeat other rows.
        if len(cells) <= layout.tag or not (tabbed or len(cells) == layout.width):
            raise InputError(
                f"{origin}: expected {max(layout.width, layout.tag + 1)} columns with a tag in "
                f"column {layout.tag + 1}, but found {show(cells)}."
            )
        word, tag = cells[layout.word] or " ", cells[layout.tag]
        if TAG.fullmatch(tag):
            yield Token(word, {"U": "S", "L": "E", "M": "I"}.get(tag[0], tag[0]), tag[2:])
        elif tag in UNKNOWN_TAGS:
            yield Token(word, UNKNOWN_TAG, "")
        elif not layout.prefixed and BARE_LABEL.fullmatch(tag):
            yield Token(word, "I", tag)
        else:
            raise InputError(
                f"{origin}: a tag must be O, - for unknown, or a label after one of the prefixes "
                f"B- I- E- S- L- U-, not {show(tag)}."
            )


def find_runs(tokens: Sequence[Token]) -> list[tuple[int, int, str]]:
    """First token, last token and label of each entity, and of each unknown run, labelled "".

    IO, IOB1, IOB2, BIOES and BILUO never contradict each other, so one rule reads them all.
    """
    runs: list[tuple[int, int, str]] = []
    open_label = None
    for i, (_, prefix, label) in enumerate(tokens):
        if prefix in ("I", "E", UNKNOWN_TAG) and label == open_label:
            runs[-1] = (runs[-1][0], i, label)
        elif prefix != "O":
            runs.append((i, i, label))
        open_label = label if prefix in ("B", "I", UNKNOWN_TAG) else None
    return runs
