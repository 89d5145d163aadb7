"""The JNLI workflow from the published shape to the table, with a tiny encoder."""

import json
import logging
import re

from typer.testing import CliRunner

from scripts import jnli
from spacy_aug.cli.app import app


def run(program, *arguments):
    result = CliRunner().invoke(program, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def test_the_workflow(service, write, tiny_encoder, tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    monkeypatch.setenv("GEMINI_API_KEY", service.key)
    pairs = [
        {
            "sentence1": f"{i}人が歩いている。",
            "sentence2": "人がいる。",
            "label": jnli.LABELS[i % 3],
        }
        for i in range(18)
    ]
    data, results = tmp_path / "data", tmp_path / "results"
    valid, test = write("valid.json", pairs[:12]), write("test.json", pairs[12:])
    run(jnli.app, "prepare", valid, test, data, "--size", 8)
    splits = [(data / f"{name}.jsonl").read_text("utf8").splitlines() for name in jnli.SPLITS]
    assert [len(lines) for lines in splits] == [8, 4, 6]
    assert len({json.loads(line)["text"] for lines in splits for line in lines}) == 18

    table = ["table", data, results, "--max-n", 2, "--steps", 1, "--encoder", tiny_encoder]
    for mode, option in ("analogy", "--analogies"), ("paraphrase", "--paraphrases"):
        out = tmp_path / f"{mode}.jsonl"
        options = ["--mode", mode, "-n", 2, "--pair-separator", jnli.SEPARATOR]
        run(app, "analogies", data / "train.jsonl", out, *options)
        table += [option, out]
    run(jnli.app, *table)
    text = (results / "table.md").read_text("utf8")
    assert len(re.findall(r"\| (?:Analogy|Paraphrase)(?: \| \d+\.\d){3} \|", text)) == 2
    assert set(re.findall(r"(\d+) new documents from 8", caplog.text)) == {"8", "16"}

    monkeypatch.delattr(jnli, "fit")  # Finished cells are not trained again.
    run(jnli.app, *table)
    assert (results / "table.md").read_text("utf8") == text
