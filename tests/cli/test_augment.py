import json

import pytest
from typer.testing import CliRunner

from spacy_aug.cli.app import app
from spacy_aug.corpus.read import read_records
from spacy_aug.errors import InputError


@pytest.fixture
def data(sample_path, tmp_path):
    lines = sample_path.read_text("utf8").splitlines(keepends=True)[:10]
    (tmp_path / "data.jsonl").write_text("".join(lines), "utf8")
    return tmp_path / "data.jsonl"


def augment(*args):
    return CliRunner().invoke(app, ["augment", *map(str, args)], catch_exceptions=False).output


@pytest.mark.parametrize("suffix", [".jsonl", ".spacy", ".conll"])
def test_originals_come_first_and_new_documents_follow(data, suffix):
    out = data.with_name(f"out{suffix}")
    assert "15 documents, 5 of them new" in augment(data, out)
    written = [(record.text, record.spans) for record in read_records(out)]
    assert len(written) == 15
    assert written[:10] == [(record.text, record.spans) for record in read_records(data)]


def test_methods_are_chained_and_new_documents_say_what_made_them(data, sample_path):
    out, analogies = data.with_name("out.jsonl"), sample_path.with_name("sample_analogies.jsonl")
    methods = ["--method", "entity_swap", "--method", "cutmix", "--analogies", analogies]
    augment(data, out, *methods, "--ratio", 1, "--new-only")
    makers = [record.meta["augmenter"].split(".")[1] for record in read_records(out)]
    n = makers.count("analogy")
    assert n > 0
    assert makers == ["analogy"] * n + ["entity_swap"] * (10 + n) + ["cutmix"] * 2 * (10 + n)


def test_the_seed_decides_the_output(data):
    out, outputs = data.with_name("out.jsonl"), []
    for seed in (0, 0, 1):
        augment(data, out, "--seed", seed, "--force")
        outputs.append(out.read_bytes())
    assert outputs[0] == outputs[1] != outputs[2]


def test_markup_stays_text_in_the_preview(tmp_path):
    span = {"start": 0, "end": 3, "label": '"><img src=x>'}
    (tmp_path / "a.jsonl").write_text(json.dumps({"text": "<b> Hi. <script>.", "spans": [span]}))
    augment(tmp_path / "a.jsonl", tmp_path / "b.jsonl", "--lang", "en")
    page = (tmp_path / "b.jsonl.html").read_text("utf8")
    assert ">&lt;b&gt;</mark>" in page
    assert not any(tag in page for tag in ("<b>", "<script", "<img"))


@pytest.mark.parametrize(
    ("out", "flags", "message"),
    [
        ("old.jsonl", [], "already exists"),
        ("data.jsonl", ["--force"], "would replace the input"),
        ("old.jsonl", ["--force", "--ratio", "-1"], "must be 0 or more"),
        ("old.jsonl", ["--force", "--ratio", "0", "--new-only"], "nothing to write"),
        ("new.jsonl", ["--names", "names.jsonl"], "--method entity_swap"),
        ("new.jsonl", ["--method", "cutmix"] * 2, "once"),
        ("new.txt", [], "must end in"),
    ],
)
def test_a_refusal_leaves_every_file_as_it_was(data, tmp_path, out, flags, message):
    (tmp_path / "old.jsonl").write_text("earlier work")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(InputError, match=message):
        augment(data, tmp_path / out, *flags)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_an_output_inside_a_data_folder_is_refused(data):
    before = data.read_bytes()
    with pytest.raises(InputError, match="folder"):
        augment(data.parent, data, "--force")
    assert data.read_bytes() == before
