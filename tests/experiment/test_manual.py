"""The shell examples of docs/compare.md and docs/predict.md, on a tiny encoder."""

import shutil

import pytest
import spacy
from spacy.cli import app as spacy_app
from typer.testing import CliRunner

from tests.support import read_rows, run, shell_examples, write_rows


def test_the_examples_run(tmp_path, monkeypatch, sample_path, tiny_encoder):
    monkeypatch.chdir(tmp_path)
    rows = read_rows(sample_path)
    write_rows(tmp_path / "train.jsonl", rows[:12])
    write_rows(tmp_path / "dev.jsonl", rows[12:16])
    (tmp_path / "texts.txt").write_text("\n".join(row["text"] for row in rows[:12]), "utf8")
    shutil.copy(sample_path.with_name("sample_analogies.jsonl"), "analogies.jsonl")
    small = ["--encoder", tiny_encoder, "--seeds", 1, "--sizes", "100%"]
    small += ["--set", "training.optimizer.learn_rate.initial_rate=0.005"]
    for words in shell_examples("docs/compare.md") + shell_examples("docs/predict.md"):
        if words[:3] == ["python", "-m", "spacy"]:
            result = CliRunner().invoke(spacy_app, words[3:], catch_exceptions=False)
        elif words[1] == "compare":
            length = ["--epochs", 1] if "--epochs" in words else ["--steps", 5]
            result = run(*words[1:], *small, *length)
        else:
            result = run(*words[1:])
        assert result.exit_code == 0, (words, result.output)

    tagged = read_rows(tmp_path / "tagged.jsonl")
    docs = spacy.load("model/model-best").pipe(row["text"] for row in tagged)
    spans = [span for row in tagged for span in row["spans"]]
    entities = [entity for doc in docs for entity in doc.ents]
    assert spans
    assert [(s["start"], s["end"]) for s in spans] == [(e.start_char, e.end_char) for e in entities]
    assert [s["confidence"] for s in spans] == pytest.approx(
        [e._.confidence for e in entities], abs=1e-5
    )
    assert "<svg" in (tmp_path / "report.html").read_text("utf8")
