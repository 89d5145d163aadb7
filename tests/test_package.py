"""What an installation offers, and the project's own workflows."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import spacy
import srsly
from weasel.util import load_project_config

from scripts import demo
from tests.support import ROOT


def python(*args, **settings):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command, env = [sys.executable, *map(str, args)], {**os.environ, "PATH": path}
    return subprocess.check_output(command, text=True, env=env, **settings)


def test_every_folder_of_code_is_packaged():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    files = [*ROOT.glob("spacy_aug/**/*.py"), *ROOT.glob("spacy_aug/**/*.jinja")]
    found = {".".join(file.parent.relative_to(ROOT).parts) for file in files}
    assert set(listed) == found | {"spacy_aug.configs"}


@pytest.mark.parametrize(
    ("registry", "name"),
    [
        ("augmenters", "spacy_aug.analogy.v1"),
        ("augmenters", "spacy_aug.chain.v1"),
        ("augmenters", "spacy_aug.cutmix.v1"),
        ("augmenters", "spacy_aug.entity_swap.v1"),
        ("architectures", "spacy_aug.CrfTagger.v1"),
        ("architectures", "spacy_aug.Encoder.v1"),
        ("readers", "spacy_aug.Corpus.v1"),
        ("scorers", "spacy_aug.exact_scorer.v1"),
        ("tokenizers", "spacy_aug.JapaneseTokenizer.v1"),
    ],
)
def test_public_names(registry, name):
    assert spacy.registry.get(registry, name).__module__.startswith("spacy_aug.")


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import spacy_aug.cli.app", {"spacy", "torch", "numpy"}),
        ("import spacy; spacy.blank('en')", {"numba", "spacy_aug.ner", "spacy_aug.corpus"}),
        (
            "import spacy, spacy_aug.tagging.stream; spacy.blank('en').add_pipe('crf_ner')",
            {"spacy_aug.augment", "spacy_aug.llm", "ray"},
        ),
    ],
)
def test_imports_stay_light(code, unwanted):
    assert not unwanted & set(python("-c", f"{code}; import sys; print(*sys.modules)").split())


def test_the_project_runs_on_other_data_and_skips_what_is_done(tmp_path, sample_path, tiny_encoder):
    shutil.copy(ROOT / "project.yml", tmp_path)
    for folder in ("scripts", "configs"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    variables = (
        "--vars.data",
        sample_path,
        "--vars.train_options",
        f" --encoder {tiny_encoder} --steps 7",
    )
    for step in ("convert", "train", "evaluate"):
        assert "Skipping" not in python("-m", "weasel", "run", step, tmp_path, *variables)
    assert "ents_f" in json.loads((tmp_path / "metrics" / "scores.json").read_text())
    assert "Skipping" in python("-m", "weasel", "run", "train", tmp_path, *variables)


def test_each_line_of_the_project_stays_one_command():
    """spaCy's interpolation can swallow the quotes between two lines, which joins them."""
    written, loaded = srsly.read_yaml(ROOT / "project.yml"), load_project_config(ROOT)
    for before, after in zip(written["commands"], loaded["commands"], strict=True):
        assert len(after["script"]) == len(before["script"]), before["name"]


def test_the_demo(tmp_path, tiny_encoder, capsys):
    demo.main(tmp_path, encoder=str(tiny_encoder), steps=37)
    assert "28 held-out documents" in capsys.readouterr().out
    assert '<mark class="entity"' in (tmp_path / "entities.html").read_text("utf8")
