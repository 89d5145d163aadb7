import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
import spacy
from spacy.tokens import DocBin
from typer.testing import CliRunner

from spacy_aug.cli.app import app
from spacy_aug.corpus.read import read_records
from spacy_aug.errors import InputError

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(text, *spans):
    spans = [{"start": start, "end": end, "label": label} for start, end, label in spans]
    Path("in.jsonl").write_text(json.dumps({"id": 7, "text": text, "spans": spans}))


def convert(*args):
    result = CliRunner().invoke(app, ["convert", *args], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_entity_inside_a_token_is_kept_and_reported():
    write("来日した李さん。", (1, 2, "LOC"), (4, 5, "PER"))
    report = convert("in.jsonl", "out.spacy", "--lang", "ja")
    assert "Documents: 1 " in report and "LOC: 1 (1 inside a token)\n  PER: 1\n" in report
    assert 'in.jsonl:1: LOC 1-2 "日"' in report
    (doc,) = DocBin().from_disk("out.spacy").get_docs(spacy.vocab.Vocab())
    assert [ent.text for ent in doc.ents] == ["日", "李"] and doc.user_data["id"] == "7"
    assert "LOC: 1 (1 inside a token)" in convert("out.spacy", "again.jsonl")


@pytest.mark.parametrize(
    "args, cause",
    [
        ("in.jsonl out.spacy", "--force"),
        ("in.jsonl out.spacy --force", "in.jsonl:1: .*--overlaps"),
        ("in.jsonl in.jsonl --force", "replace the input"),
        (". in.jsonl --force", "input"),
        ("in.jsonl out.csv", "must end in .spacy, .jsonl, .conll"),
        ("absent.jsonl out.spacy --force", "no such file"),
        ("in.jsonl out.spacy --force --lang qq", "no language"),
        ("in.jsonl out.spacy --force --overlaps longest --sentences absent", "cannot load"),
        ("in.jsonl out.spacy --force --overlaps longest --sentences blank:en", "has no parser"),
    ],
)
def test_bad_input_leaves_every_file_as_it_was(args, cause):
    write("京都銀行", (0, 4, "ORG"), (0, 2, "LOC"))
    Path("out.spacy").write_text("earlier")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(InputError, match=cause):
        convert(*args.split())
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_sentences_of_a_long_text_never_start_inside_an_entity():
    splitter = spacy.blank("ja")  # Its Sudachi refuses a text of this length.
    splitter.add_pipe("sentencizer")
    splitter.to_disk("splitter")
    write("星。組が来た。" + "東京へ行く。" * 3000 + "雨、" * 1500, (0, 3, "ORG"))
    convert("in.jsonl", "out.spacy", "--sentences", "splitter")
    (record,) = read_records(Path("out.spacy"))
    assert record.sentence_starts == (0, *range(7, 18008, 6))


def test_sentences_from_ginza():
    pytest.importorskip("ja_ginza")
    write("青葉電機が増資した。山田花子が就任した。", (0, 4, "ORG"))
    convert("in.jsonl", "out.jsonl", "--sentences", "ja_ginza")
    (record,) = read_records(Path("out.jsonl"))
    assert record.sentence_starts == (0, 10) and len(record.spans) == 1


def test_examples_in_the_manual():
    page = (ROOT / "docs" / "data.md").read_text("utf8")
    blocks = {
        kind: re.findall(f"```{kind}\n(.*?)```", page, re.S)
        for kind in ("json", "sh", "text", "python")
    }
    Path("labels.jsonl").write_text(blocks["json"][0], "utf8")
    Path("export").mkdir()
    shutil.copy(ROOT / "tests/corpus/samples/doccano.jsonl", "export/aoki.jsonl")
    shutil.make_archive("export", "zip", "export")
    commands = [line for block in blocks["sh"] for line in block.splitlines()]
    reports = [convert(*shlex.split(c)[2:]) for c in commands if c.startswith("spacy-aug convert")]
    assert reports[0] == blocks["text"][0] and len(reports) > 2
    for block in blocks["python"]:
        exec(block, {})
    assert (
        read_records(Path("labels.conll"))[0].spans == read_records(Path("labels.jsonl"))[0].spans
    )
