"""The examples of the READMEs and of the pages on training, on a tiny encoder."""

import inspect
import re
import shutil
from importlib.metadata import distribution
from pathlib import Path

import pytest
import spacy
from spacy.cli import app as spacy_app
from thinc.api import Config
from typer.testing import CliRunner

from spacy_aug.cli.app import COMMANDS
from tests.support import ROOT, code_blocks, read_rows, run, shell_examples, write_rows

PAGES = [ROOT / "README.md", ROOT / "README.ja.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text("utf8") for page in PAGES)


@pytest.fixture
def follow(tmp_path, monkeypatch, sample_path, tiny_encoder):
    """Runs a page's shell examples in a folder that has the files they name."""
    monkeypatch.chdir(tmp_path)
    rows = read_rows(sample_path)
    for name, part in {"train": rows[:12], "dev": rows[12:16], "more": rows[:20]}.items():
        write_rows(Path(f"{name}.jsonl"), part)
    Path("texts.txt").write_text("青葉電機は大阪に工場を建てる。\n", "utf8")
    shutil.copy(ROOT / "tests/corpus/samples/label_studio.json", "export.json")
    shutil.copytree(ROOT / "configs", "configs")
    smaller = {
        "train": ["--components.crf_ner.model.tok2vec.name", str(tiny_encoder)]
        + ["--training.max_steps", "2"],
        "package": ["--build", "none"],
    }

    def follow(page):
        for words in shell_examples(page):
            if words[0] == "mkdir":
                Path(words[1]).mkdir()
                continue
            if words[:3] == ["python", "-m", "spacy"]:
                result = CliRunner().invoke(spacy_app, words[3:] + smaller[words[3]])
            elif words[1] == "train":
                encoder = [] if "--base" in words else ["--encoder", tiny_encoder]
                result = run(*words[1:], *encoder, "--steps", 7)
            else:
                result = run(*words[1:])
            assert result.exit_code == 0, (words, result.output, result.exception)

    return follow


def test_readme_and_serving(follow, capsys):
    follow("README.md")
    for page in ("README.md", "docs/serving.md"):
        (code,) = code_blocks(page, "python")
        exec(code, {})
        assert capsys.readouterr().out.startswith("[")


def test_both_readmes_have_the_same_examples():
    for language in ("sh", "console", "ini", "python"):
        assert code_blocks("README.ja.md", language) == code_blocks("README.md", language) != []


def test_training(follow):
    follow("docs/training.md")
    for model in ("model-2/model-best", "plain/model-best"):
        assert "ORG" in spacy.load(model).get_pipe("crf_ner").labels


def test_tutorial(follow):
    follow("docs/tutorial.md")
    meta = spacy.util.load_meta("packages/ja_my_ner-1.0.0/meta.json")
    needs = {re.split("[<>=]", line)[0].replace("_", "-") for line in meta["requirements"]}
    assert {"spacy-aug", "sudachidict-core"} <= needs


def test_the_pipes_example_is_its_default():
    block = Config().from_str("[components]\n" + code_blocks("docs/pipe.md", "ini")[0])
    default = spacy.blank("ja").get_factory_meta("crf_ner").default_config
    assert block["components"]["crf_ner"]["model"] == default["model"]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_documented(command):
    options = set(re.findall(r"--[a-z-]+", run(command, "--help").output)) - {"--help"}
    assert options
    assert not [
        x for x in options if x not in MANUAL and f"`{x[2:]}`".replace("-", "_") not in MANUAL
    ]


def test_every_registered_name_and_setting_is_documented():
    entries = [e for e in distribution("spacy-aug").entry_points if e.group.startswith("spacy_")]
    assert entries
    for entry in entries:
        settings = set(inspect.signature(entry.load()).parameters) - {"nlp", "augmenters"}
        assert not [name for name in (entry.name, *settings) if f"`{name}`" not in MANUAL]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf8")):
        text = (page.parent / target if target else page).read_text("utf8")
        headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
        slugs = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
        assert anchor in ("", *slugs)
