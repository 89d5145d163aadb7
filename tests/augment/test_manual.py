"""The examples of docs/augmenters.md."""

import re
import shlex
from pathlib import Path

import pytest
import spacy
from typer.testing import CliRunner

from spacy_aug.augment.entity_swap import read_names
from spacy_aug.cli.app import app
from spacy_aug.corpus.read import read_records

PAGE = (Path(__file__).parents[2] / "docs" / "augmenters.md").read_text("utf8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture
def checkout(tmp_path, monkeypatch, sample_path):
    (tmp_path / "assets").symlink_to(sample_path.parent)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(("block", "size"), list(zip(blocks("ini"), [15, 15, 30], strict=True)))
def test_config(nlp, save, numbered, from_config, block, size):
    config = spacy.blank("en").config
    if "[corpora.train]" in block:
        del config["corpora"]["train"]
    else:
        del config["corpora"]["train"]["augmenter"]
    del config["training"], config["corpora"]["dev"]
    (reader,) = from_config(f"{config.to_str(interpolate=False)}\n{block}", save(numbered(10)))
    assert len(list(reader(nlp))) == size


def test_shell(checkout, sample_path):
    for command in blocks("sh")[0].splitlines():
        _, *args = shlex.split(command)
        assert CliRunner().invoke(app, args).exit_code == 0
        assert len(read_records(Path(args[2]))) > len(read_records(sample_path))


def test_python(checkout):
    names = {}
    exec(blocks("python")[0], names)
    assert names["new_docs"]


def test_name_list(tmp_path):
    (tmp_path / "names.jsonl").write_text(blocks("json")[0], "utf8")
    assert len(read_names(tmp_path / "names.jsonl")["ORG"]) == 2
