"""Docs -> CoNLL: words and IOB2 tags, with comments from which the exact text reads back."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from spacy.tokens import Doc, Span

from spacy_aug.corpus.docs import doc_id, record_of, token_offsets
from spacy_aug.corpus.formats.conll import word_gap
from spacy_aug.corpus.formats.conll_columns import UNKNOWN_TAG
from spacy_aug.corpus.notes import Notes
from spacy_aug.corpus.record import Record
from spacy_aug.corpus.sentences import find_starts

# Some tools also end a line at these, which JSON leaves unescaped.
LINE_BREAK = re.compile("[\x85\u2028\u2029]")


def write_conll(docs: Iterable[Doc], path: Path) -> None:
    notes = Notes()
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for doc in docs:
            record, name = record_of(doc), _one_line(doc_id(doc))
            extra = record.meta or any(doc.spans.values()) or any(s.kb_id for s in record.spans)
            notes.add("Documents with more than CoNLL's words and tags can keep", name, bool(extra))
            gaps = bool(record.unknown)
            notes.add(f"Documents with unknown tokens, tagged {UNKNOWN_TAG}", name, gaps)
            file.write(f"# newdoc id = {name}\n")
            for sentence in _find_sentences(doc, record):
                file.writelines(f"{line}\n" for line in _format(sentence))
    notes.log()


def _find_sentences(doc: Doc, record: Record) -> Iterator[Span]:
    names = [(span.start, span.end) for span in record.spans]
    offsets = find_starts(record.text, names, record.sentence_starts)
    token_at = {start: i for i, start in enumerate(token_offsets(doc)[0].tolist())}
    starts = [token_at[offset] for offset in offsets if offset in token_at]
    return (doc[start:end] for start, end in zip(starts, [*starts[1:], len(doc)], strict=False))


def _format(sentence: Span) -> Iterator[str]:
    exact = sentence.text_with_ws
    text = _one_line(exact)
    yield f"# text = {text}"
    if exact != text + (word_gap(text) if sentence.end < len(sentence.doc) else ""):
        quoted = json.dumps(exact, ensure_ascii=bool(LINE_BREAK.search(exact)))
        yield f"# exact_text = {quoted}"
    for token in sentence:
        prefix, label = token.ent_iob_, token.ent_type_
        # Whitespace gets no line, and no word has any in it: most trainers split at whitespace.
        for word in token.text.split():
            tag = f"{prefix}-{label}" if label else "O" if prefix else UNKNOWN_TAG
            yield f"{word}\t{tag}"
            prefix = "I" if label else prefix
    yield ""


def _one_line(text: str) -> str:
    return " ".join(text.split())
