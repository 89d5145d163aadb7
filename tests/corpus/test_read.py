"""What holds for every format: recognition, containers, encodings, bad input and limits."""

import json
import re
import subprocess
import sys
import zipfile
import zlib
from collections import Counter

import pytest

from spacy_aug.corpus import sources
from spacy_aug.corpus.formats import docbin
from spacy_aug.corpus.jsonl import read_json_lines
from spacy_aug.corpus.limits import MAX_LABELS, MAX_LINE_CHARS, MAX_NESTING
from spacy_aug.corpus.record import Entity
from spacy_aug.errors import InputError

FILES = {
    "spacy.jsonl": "spacy",
    "prodigy.jsonl": "prodigy",
    "doccano.jsonl": "doccano",
    "doccano_relations.jsonl": "doccano",
    "label_studio.json": "label-studio",
    "label_studio_min.json": "label-studio",
    "stockmark.json": "stockmark",
    "columns.conll": "conll",
}
EXPECTED = [
    ("青葉電機の山田花子が就任した。", (Entity(0, 4, "ORG"), Entity(5, 9, "PER"))),
    ("𠮷田さんは京都へ行った。", (Entity(0, 2, "PER"), Entity(5, 7, "LOC"))),
    ("雨が降った。", ()),
]
SAVED_AS = {
    "unchanged": lambda text: text,
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "blank lines": lambda text: "\n \n" + text.replace("\n\n", "\n\n\t\n") + "\n\n",
    "no last newline": str.rstrip,
}
GOOD = '{"text": "京都", "spans": []}\n'


def labelled(records):
    return [(record.text, record.spans) for record in records]


def row(*spans, text="青葉電機京都支店"):
    return {"text": text, "spans": [{"start": s, "end": e, "label": name} for s, e, name in spans]}


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("change", SAVED_AS)
@pytest.mark.parametrize("name", FILES)
def test_format_is_recognised_from_content_however_it_is_saved(samples, read, name, change):
    text = SAVED_AS[change]((samples / name).read_text("utf8"))
    assert labelled(read(text, empty="keep")) == EXPECTED


@pytest.mark.parametrize("name", FILES)
def test_other_encoding_needs_the_option(samples, read, name):
    content = (samples / name).read_text("utf8").encode("utf-16")
    with pytest.raises(InputError, match="--encoding"):
        read(content)
    assert labelled(read(content, encoding="utf-16", format=FILES[name], empty="keep")) == EXPECTED


def test_wrong_encoding_names_its_line(read):
    content = ('{"text": "a", "spans": []}\n' + GOOD).encode("cp932")
    with pytest.raises(InputError, match="data.txt:2: .*--encoding"):
        read(content)
    assert read(content, encoding="cp932")[1].text == "京都"
    with pytest.raises(InputError, match="--encoding must be"):
        read(content, encoding="base64")


def test_format_overrides_recognition(entities):
    rows = [{**row((0, 4, "ORG")), "answer": "reject"}]
    assert entities(rows, format="spacy") == [[("青葉電機", "ORG")]]


def test_folders_and_zips_of_every_format(samples, read, tmp_path):
    files = [path for path in samples.rglob("*") if path.is_file()]
    members = {f"x/{path.relative_to(samples)}": path.read_bytes() for path in files}
    archive = zipped(tmp_path / "all.zip", {**members, "__MACOSX/x/._a.jsonl": b"\0"})
    # The two doccano files are copies of the same tasks, and so are the two of Label Studio.
    assert Counter(labelled(read(samples, empty="keep"))) == Counter(EXPECTED * 7)
    assert read(archive, empty="keep") == read(samples, empty="keep")


def test_folder_reports_strangers_but_stops_at_broken_data(read, save, tmp_path, caplog):
    save(GOOD, "a.jsonl"), save("# About\n\nOur corpus.\n", "README.md"), save(b"\0", ".DS_Store")
    assert len(read(tmp_path)) == 1
    assert re.search("no known format: 1 .*README.md", caplog.text)
    save("oops\n" + GOOD, "b.jsonl")
    with pytest.raises(InputError, match="b.jsonl:1: invalid JSON"):
        read(tmp_path)


@pytest.mark.parametrize(
    "line, cause",
    [
        ('{"text": "a", "spans": [', "invalid JSON"),
        ("3", "expected a JSON object"),
        ('{"spans": []}', 'no "text"'),
        ('{"text": null, "spans": []}', "must be a string"),
        ('{"text": "a", "spans": "none"}', "must be a list"),
        ('{"text": "a", "spans": [{"start": 0, "end": 1}]}', "needs start, end, label"),
        ('{"text": "a\\ud83d", "spans": []}', "surrogate"),
        ('{"text": "a", "cats": {"X": "yes"}}', "to a number"),
        ('{"text": "a", "spans": [], "unknown": [[0, 2]]}', "outside the text"),
        (json.dumps(row((0, 9, "ORG"))), "outside the text"),
        (json.dumps(row((-1, 2, "ORG"))), "outside the text"),
        (json.dumps(row((2, 2, "ORG"))), "must end after it starts"),
        (json.dumps(row((0.5, 2, "ORG"))), "whole number"),
        (json.dumps(row((False, 2, "ORG"))), "whole number"),
        (json.dumps(row((0, 2, " "))), "label must be a name"),
        (json.dumps(row((0, 8, "ORG"), (4, 6, "LOC"))), "overlap.*--overlaps"),
        (json.dumps(row((0, 4, "ORG"), (0, 4, "LOC"))), "overlap.*--overlaps"),
    ],
)
def test_bad_line_is_named_with_its_cause(read, line, cause):
    with pytest.raises(InputError, match=f"data.txt:3: .*{cause}"):
        read(GOOD + "\n" + line + "\n" + GOOD)


@pytest.mark.parametrize("third", ['{"text": }', '{"text": 1, "spans": []}', "{} {}"])
def test_fault_in_a_json_list_names_its_line(read, third):
    with pytest.raises(InputError, match="data.txt:3: "):
        read(f"[\n{GOOD.strip()},\n{third}\n]")


@pytest.mark.parametrize("content", ["", "\n\n", "[]", '{"text": " ", "spans": []}'])
def test_empty_corpus_is_refused(read, content):
    with pytest.raises(InputError, match="corpus is empty"):
        read(content)


def test_paths_that_hold_no_data(read, tmp_path):
    with pytest.raises(InputError, match="absent.jsonl: no such file"):
        read(tmp_path / "absent.jsonl")
    with pytest.raises(InputError, match="--format"):
        read("Just some prose.\n")
    with pytest.raises(InputError, match="cannot be unpacked"):
        read(zipped(tmp_path / "a.zip", {"a.jsonl": GOOD}).read_bytes()[:-30])
    with pytest.raises(InputError, match="not a sound DocBin"):
        read(zlib.compress(b"something else"))


def test_no_spans_is_no_entity_but_no_key_is_unlabelled(read, caplog):
    rows = [row(text="雨"), {"text": "雪"}, {"text": "晴れ", "cats": {"GOOD": 1.0}}]
    none, categorised = read(rows)
    assert (none.spans, none.unknown) == ((), ())
    assert (categorised.unknown, categorised.meta) == (((0, 2),), {"cats": {"GOOD": 1.0}})
    assert re.search("skipped as unlabelled.*: 1 .*data.txt:2", caplog.text)


def test_spacy_shapes(entities):
    span = {"start": 0, "end": 2, "label": "LOC"}
    rows = [
        {"text": "京都へ", "ents": [span], "spans": {}, "tokens": []},
        {"text": "京都へ", "entities": [[0, 2, "LOC"]]},
        ["京都へ", {"entities": [[0, 2, "LOC"]]}],
        {"body": "京都へ", "spans": [span]},
    ]
    assert entities(rows, text_key="body") == [[("京都", "LOC")]] * 4


def test_changes_are_made_and_reported(entities, caplog):
    spans = (0, 4, "LOC"), (1, 3, "LOC"), (4, 5, "LOC"), (5, 7, "loc")
    assert entities([row(*spans, text=" 京都\u3000\n奈良")]) == [[("京都", "LOC"), ("奈良", "loc")]]
    for change in ("trimmed", "listed twice", "only whitespace", "resemble LOC"):
        assert re.search(f"{change}.*: 1 .*data.txt:1", caplog.text)


@pytest.mark.parametrize(
    "rule, spans, unknown",
    [
        ("longest", [(0, 6), (6, 8)], ()),
        ("shortest", [(0, 2), (4, 6), (6, 8)], ()),
        ("unknown", [(6, 8)], ((0, 6),)),
    ],
)
def test_overlaps(read, caplog, rule, spans, unknown):
    rows = [row((0, 6, "ORG"), (0, 2, "PER"), (4, 6, "LOC"), (6, 8, "FAC"))]
    (record,) = read(rows, overlaps=rule)
    assert ([span[:2] for span in record.spans], record.unknown) == (spans, unknown)
    assert f"--overlaps {rule}: {4 - len(spans)}" in caplog.text


@pytest.mark.parametrize("in_zip", [False, True])
@pytest.mark.parametrize("limit", ["line", "nesting", "deep nesting", "labels"])
def test_limits(read, tmp_path, limit, in_zip):
    nested = '{"text": "a", "spans": [], "x": %s}'
    content, cause = {
        "line": (lambda: json.dumps(row(text="a" * MAX_LINE_CHARS)), "a line may have"),
        "nesting": (lambda: nested % ("[" * MAX_NESTING + "]" * MAX_NESTING), "nested 100"),
        "deep nesting": (lambda: "[" * 10**6, "nested 100"),
        "labels": (
            lambda: "\n".join(json.dumps(row((0, 1, f"L{i}"))) for i in range(MAX_LABELS + 1)),
            "1,000 entity labels",
        ),
    }[limit]
    with pytest.raises(InputError, match=cause):
        read(zipped(tmp_path / "a.zip", {"a.jsonl": content()}) if in_zip else content())


def test_input_just_within_the_limits_is_read(read):
    deep = json.loads("[" * (MAX_NESTING - 1) + "]" * (MAX_NESTING - 1))
    rows = [{**row((0, 1, f"L{i}")), "x": None if i else deep} for i in range(MAX_LABELS)]
    assert len(read(rows)) == MAX_LABELS


def test_size_limit_counts_unpacked_bytes(read, tmp_path, monkeypatch):
    for module in (sources, docbin):
        monkeypatch.setattr(module, "MAX_FILE_BYTES", 2**20)
    big = " " * (2**20 + 1)
    for content in (
        zipped(tmp_path / "a.zip", {"a": big}),
        zlib.compress(big.encode()),
        f"[{big}]",
    ):
        with pytest.raises(InputError, match="more than 1 MiB"):
            read(content)


def test_lines_go_on_after_a_fault(save, monkeypatch):
    monkeypatch.setattr(sources, "MAX_LINE_CHARS", 5)
    source = sources.file_source(save(b"12345\n" + b"x" * 20 + b"\n\xff\nlast"), "utf-8")
    lines = [
        (o[-1], "fault" if isinstance(x, InputError) else x) for o, x in source.lines_or_faults()
    ]
    assert lines == [("1", "12345"), ("2", "fault"), ("3", "fault"), ("4", "last")]


def test_json_lines_break_only_at_newlines(save):
    path = save('\n{"text": "a\u2028b\x85c"}\n')
    assert list(read_json_lines(path)) == [(f"{path}:2", {"text": "a\u2028b\x85c"})]


def test_reading_records_does_not_import_spacy(samples):
    code = (
        "import sys; from spacy_aug.corpus.read import ReadOptions, read_records;"
        "read_records(sys.argv[1], ReadOptions(empty='keep')); sys.exit('spacy' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, samples], check=True, capture_output=True)


def test_stockmark_as_published(shared_data, entities, caplog):
    path = shared_data / "stockmark" / "ner.json"
    rows = json.loads(path.read_text("utf8"))
    in_order = (sorted(row["entities"], key=lambda entity: entity["span"]) for row in rows)
    assert entities(path) == [[(e["name"], e["type"]) for e in found] for found in in_order]
    assert len(rows) == 5343 and not caplog.text


@pytest.mark.parametrize("split, count", [("dev", 966), ("test", 1088)])
def test_uner_ewt_as_published(shared_data, read, caplog, split, count):
    path = shared_data / "uner-ewt" / f"en_ewt-ud-{split}.iob2"
    published, expected = path.read_text("utf8"), []
    for word, prefix, label in re.findall(r"^\d+\t(.*?)\t([BI])-(\w+)\t", published, re.M):
        expected.append((word if prefix == "B" else expected.pop()[0] + word, label))
    records = read(path)
    found = [("".join(r.text[s.start : s.end].split()), s.label) for r in records for s in r.spans]
    assert found == expected and len(found) == count
    assert [record.id for record in records] == re.findall(r"^# newdoc id = (.*)", published, re.M)
    texts = re.findall(r"^# text = (.*)", published, re.M)
    assert " ".join(record.text for record in records) == " ".join(texts)
    assert not caplog.text
