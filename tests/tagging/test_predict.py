import json
import subprocess
import sys

import pytest
import spacy

from spacy_aug.errors import InputError
from spacy_aug.tagging.model import BATCH_CHARACTERS, BATCH_TEXTS, batches, load_pipeline, tag_batch
from tests.support import full_disk, kill_midway, read_rows, run, save_ruler, write_rows

TOKYO = {"start": 0, "end": 2, "label": "LOC", "confidence": None}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save_ruler(tmp_path_factory.mktemp("ruler"))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.jsonl"


def test_other_keys_are_kept_and_old_spans_replaced(model, tmp_path, out):
    rows = [{"id": 7, "text": "東京へ行く。", "spans": [1], "meta": {"a": None}}, {"text": ""}]
    assert run("predict", model, write_rows(tmp_path / "in", rows), out).exit_code == 0
    assert read_rows(out) == [{**rows[0], "spans": [TOKYO]}, {"text": "", "spans": []}]


@pytest.mark.parametrize(
    "content, flags",
    [
        ("東京へ\n {雨}\n".encode(), []),
        ("\ufeff東京へ\r\n\r\n {雨}".encode(), []),
        ("東京へ\n {雨}\n".encode("cp932"), ["--encoding", "cp932"]),
        ("東京へ\r\n {雨}\r\n".encode("utf-16"), ["--encoding", "utf-16"]),
        ('\ufeff\n{"text": "東京へ"}\r\n\r\n{"text": " {雨}"}'.encode(), []),
    ],
)
def test_files_as_people_save_them(model, tmp_path, out, content, flags):
    (tmp_path / "in.txt").write_bytes(content)
    assert run("predict", model, tmp_path / "in.txt", out, *flags).exit_code == 0
    assert read_rows(out) == [{"text": "東京へ", "spans": [TOKYO]}, {"text": " {雨}", "spans": []}]


def test_format_overrides_the_content(model, tmp_path, out):
    run("predict", model, write_rows(tmp_path / "in.jsonl", [{"a": 1}]), out, "--format", "text")
    assert read_rows(out) == [{"text": '{"a": 1}', "spans": []}]


@pytest.mark.parametrize("encoding", ["cp932", "utf-16"])
def test_another_encoding_names_the_option_and_writes_nothing(
    model, tmp_path, out, caplog, encoding
):
    (tmp_path / "in.txt").write_bytes("東京 is big.\n京都 is old.\n".encode(encoding))
    with pytest.raises(InputError) as raised:
        run("predict", model, tmp_path / "in.txt", out)
    assert "--encoding" in caplog.text + str(raised.value)
    assert not out.exists()


def test_each_bad_line_is_named_and_the_good_ones_are_kept(model, tmp_path, out, caplog):
    bad = {
        b'{"text": ': "invalid JSON",
        b'{"body": "x"}': '"text"',
        b'{"text": 3}': '"text"',
        b"[1]": "JSON object",
        b'{"text": "\xff"}': "--encoding",
        rb'{"text": "\ud800"}': "surrogate",
        rb'{"text": "x", "note": "\udc00"}': "surrogate",
        b"[" * 100_000: "nested",
        b'{"text": "%b"}' % (b"a" * 1_000_001): "1,000,000 characters",
        b"a" * 33_000_000: "a line may have",
    }
    lines = [
        line
        for i, fault in enumerate(bad)
        for line in (fault, json.dumps({"id": i, "text": "東京"}).encode())
    ]
    (tmp_path / "in.jsonl").write_bytes(b"\n".join(lines))
    result = run("predict", model, tmp_path / "in.jsonl", out)
    assert result.exit_code == 1
    assert read_rows(out) == [{"id": i, "text": "東京", "spans": [TOKYO]} for i in range(len(bad))]
    assert len(caplog.messages) == len(bad)
    for i, cause in enumerate(bad.values()):
        assert any(f"in.jsonl:{2 * i + 1}: " in m and cause in m for m in caplog.messages)


def test_a_text_that_the_tokenizer_refuses_costs_only_itself():
    refused, fine = tag_batch(spacy.blank("ja"), ["東京へ行く。" * 3000, "東京"])
    assert "tokenizer refuses" in refused
    assert fine == []


def test_pre_annotations_count_in_each_tools_unit(model, tmp_path):
    row = {"id": "a", "text": "😀と東京へ"}
    source = write_rows(tmp_path / "in.jsonl", [{**row, "spans": []}, {"text": "雨"}])
    run("predict", model, source, tmp_path / "d.jsonl", "--to", "doccano")
    assert read_rows(tmp_path / "d.jsonl") == [
        {**row, "label": [[3, 5, "LOC"]]},
        {"text": "雨", "label": []},
    ]
    run("predict", model, source, tmp_path / "l.json", "--to", "label-studio")
    first, second = json.loads((tmp_path / "l.json").read_bytes())
    assert first["data"] == row
    assert "annotations" not in first
    (result,) = first["predictions"][0]["result"]
    assert result["value"] == {"start": 2, "end": 4, "text": "東京", "labels": ["LOC"]}
    assert second["predictions"][0]["result"] == []


def test_batches_are_bounded_by_count_and_by_characters():
    assert list(map(len, batches(["a"] * (BATCH_TEXTS + 1), len))) == [BATCH_TEXTS, 1]
    half, huge = "a" * (BATCH_CHARACTERS // 2), "a" * (BATCH_CHARACTERS + 1)
    assert list(map(len, batches([half, half, half, huge, "a"], len))) == [2, 1, 1, 1]


def test_new_words_do_not_pile_up_in_the_vocabulary(model):
    nlp = load_pipeline(str(model))
    sizes = []
    for batch in range(3):
        found = tag_batch(nlp, [f"東京の{batch}{i:04}号室" for i in range(100)])
        assert [spans[0][:3] for spans in found] == [(0, 2, "LOC")] * 100
        sizes.append((sum(1 for _ in nlp.vocab), len(nlp.vocab.strings)))
    assert sizes[0] == sizes[2]


def test_a_missing_or_broken_model_is_explained(tmp_path):
    with pytest.raises(InputError, match="no spaCy pipeline"):
        load_pipeline(str(tmp_path / "absent"))
    best = save_ruler(tmp_path / "model-best")
    with pytest.raises(InputError, match="Did you mean .*model-best"):
        load_pipeline(str(tmp_path))
    (best / "meta.json").write_text("{")
    with pytest.raises(InputError, match="cannot load"):
        load_pipeline(str(best))


def test_no_file_is_replaced_unasked_and_no_input_ever(model, tmp_path, out):
    source = write_rows(tmp_path / "in.jsonl", [{"text": "東京"}])
    out.write_text("mine")
    with pytest.raises(InputError, match="--force"):
        run("predict", model, source, out)
    for target in (source, model / "config.cfg"):
        with pytest.raises(InputError, match="would replace the input"):
            run("predict", model, source, target, "--force")
    assert out.read_text() == "mine"


def test_a_full_disk_leaves_the_earlier_output(model, tmp_path, out):
    source = write_rows(tmp_path / "in.jsonl", [{"text": "東京へ行く。"}] * 500)
    out.write_text("earlier")
    with pytest.raises(OSError, match="too large"), full_disk(10_000):
        run("predict", model, source, out, "--force")
    assert out.read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.jsonl", "out.jsonl"]


def test_kill_9_leaves_the_earlier_output(model, tmp_path, out):
    (tmp_path / "in.txt").write_text("東京へ行く。\n" * 500_000, "utf8")
    out.write_text("earlier")
    kill_midway(
        ["predict", model, tmp_path / "in.txt", out, "--force"],
        lambda _: any(draft.stat().st_size for draft in tmp_path.glob(".*/out.jsonl")),
    )
    assert out.read_text() == "earlier"


def test_prediction_imports_no_augmenter_llm_or_ray():
    code = "import sys, spacy_aug.cli.predict, spacy_aug.tagging.stream; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "spacy_aug.tagging.model" in modules
    assert not {"spacy_aug.augment", "spacy_aug.llm", "ray"} & set(modules)


def test_ray_without_the_extra_names_it(model, tmp_path, out, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.delitem(sys.modules, "spacy_aug.tagging.cluster", raising=False)
    source = write_rows(tmp_path / "in.jsonl", [{"text": "東京"}])
    with pytest.raises(InputError, match=r"spacy-aug\[ray\]"):
        run("predict", model, source, out, "--ray", "127.0.0.1:1")
