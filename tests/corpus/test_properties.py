"""Seeded property tests: the text and the entities come out as they went in."""

import contextlib
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from spacy_aug.corpus.docs import make_reference, record_of
from spacy_aug.corpus.record import Entity, Record, subtract_ranges, trim
from spacy_aug.corpus.write import write_docs
from spacy_aug.errors import InputError

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
PIECES = [
    *'東京都は。「」𠮷😀aO1#=-{["\\ \t\n\u3000\u2028',
    "\r\n",
    "New York",
    "-DOCSTART-",
    "# text =",
]


@st.composite
def records(draw):
    pieces = ["来日", *draw(st.lists(st.sampled_from(PIECES), max_size=20))]
    text = "".join(draw(st.permutations(pieces)))
    edges = sorted(draw(st.sets(st.integers(0, len(text)), min_size=2, max_size=8)))
    labels = st.sampled_from([None, "ORG", "人名", "I-X"])
    spans = [Entity(s, e, draw(labels)) for s, e in zip(edges, edges[1:], strict=False)]
    return Record(text, tuple(filter(None, (trim(text, s) for s in spans if s.label))), id="a")


def export(record, tool, unit):
    """The files in which a tool would save the record, counting offsets in `unit`."""

    def count(offset):
        before = record.text[:offset]
        before = before.replace("\r\n", "\n") if unit.endswith("-lf") else before
        return len(before.encode("utf-16-le")) // 2 if unit.startswith("utf16") else len(before)

    text = record.text
    spans = [(count(s), count(e), label, text[s:e]) for s, e, label, _ in record.spans]
    if tool == "brat":
        lines = (f"T{s}\t{x} {s} {e}\t{' '.join(q.split())}\n" for s, e, x, q in spans)
        return {"a.txt": text, "a.ann": "".join(lines)}
    plain = [{"start": s, "end": e, "label": x} for s, e, x, _ in spans]
    values = [{"start": s, "end": e, "labels": [x], "text": q} for s, e, x, q in spans]
    row = {
        "spacy": {"text": text, "spans": plain},
        "prodigy": {"text": text, "spans": plain, "answer": "accept"},
        "doccano": {"text": text, "label": [span[:3] for span in spans]},
        "json-min": {"text": text, "ner": values, "annotation_id": 1},
        "label-studio": {
            "data": {"text": text},
            "annotations": [{"result": [{"value": value} for value in values]}],
        },
        "stockmark": {
            "text": text,
            "entities": [{"name": q, "span": [s, e], "type": x} for s, e, x, q in spans],
        },
    }[tool]
    return {"a.json": json.dumps([row], indent=1) if tool == "stockmark" else [row]}


@pytest.mark.parametrize(
    "tool", ["spacy", "prodigy", "doccano", "json-min", "label-studio", "stockmark", "brat"]
)
@seeded
@given(record=records(), unit=st.sampled_from(["chars", "utf16", "chars-lf", "utf16-lf"]))
def test_exports_read_back(save, read, tool, record, unit):
    path = [save(content, name) for name, content in export(record, tool, unit).items()][-1]
    (back,) = read(path, offsets=unit, empty="keep")
    assert (back.text, back.spans) == (record.text, record.spans)


@pytest.mark.parametrize("lang", ["ja", "en"])
@settings(seeded, max_examples=100)
@given(record=records())
def test_docs_and_written_files_read_back(request, read, tmp_path, lang, record):
    nlp = request.getfixturevalue(lang)
    doc = make_reference(nlp, record)
    assert record_of(doc) == record
    for name in ("a.jsonl", "a.conll"):
        write_docs([doc, doc], tmp_path / name)
        found = [(back.text, back.spans) for back in read(tmp_path / name)]
        assert found == [(record.text, record.spans)] * 2


@seeded
@given(*[st.lists(st.tuples(st.integers(0, 15), st.integers(0, 15)), max_size=5)] * 2)
def test_subtracting_ranges_agrees_with_sets(ranges, holes):
    def covered(pairs):
        return {i for start, end in pairs for i in range(start, end)}

    assert covered(subtract_ranges(ranges, holes)) == covered(ranges) - covered(holes)


def places(value):
    """Each container inside a JSON value, with each of its keys."""
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


def test_any_damaged_field_gives_a_clear_error_or_sound_records(samples, read):
    refused = 0
    for path in sorted(samples.glob("*.json*")):
        line = next(line for line in path.read_text("utf8").splitlines() if "𠮷" in line)
        row = json.loads(line.rstrip(","))
        for container, key in list(places(row)):
            original = container[key]
            for container[key] in (None, -1, 99, 1.5, "", "x", [], [None], [[]], {}, {"a": []}):
                refused += 1
                with contextlib.suppress(InputError):
                    for record in read([row], empty="keep"):
                        assert all(0 <= s < e <= len(record.text) for s, e, *_ in record.spans)
                    refused -= 1
            container[key] = original
    assert refused > 500
