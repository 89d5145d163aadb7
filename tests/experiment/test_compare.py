import csv
import shutil
from xml.etree import ElementTree

import pytest
import spacy
from spacy.cli.train import train as spacy_train

from spacy_aug.corpus.read import read_records
from spacy_aug.errors import InputError
from tests.support import full_disk, kill_midway, read_rows, run, write_rows

LABEL = '=1+1<script>"'


@pytest.fixture(scope="module")
def command(tmp_path_factory, sample_path, tiny_encoder):
    rows = read_rows(sample_path)[:25]
    for span in (span for row in rows for span in row["spans"] if span["label"] == "ORG"):
        span["label"] = LABEL
    data = write_rows(tmp_path_factory.mktemp("<b>data") / "data.jsonl", rows)
    rate = "training.optimizer.learn_rate.initial_rate=0.005"
    return ["compare", data, "--preset", "fast", "--encoder", tiny_encoder, "--set", rate]


GRID = ["--sizes", "50%", "--methods", "none,cutmix", "--seeds", 2, "--steps", 6]


@pytest.fixture(scope="module")
def finished(tmp_path_factory, command):
    folder = tmp_path_factory.mktemp("comparison")
    return folder, run(*command, *GRID, "--output", folder).output


def table(folder, name="results"):
    with (folder / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
        return [{k: v for k, v in row.items() if k != "seconds"} for row in csv.DictReader(file)]


def test_the_reports(finished):
    folder, printed = finished
    assert printed.index("Estimated time") < printed.index("seed 0")
    rows = table(folder)
    assert [(row["method"], row["seed"], row["size"], row["updates"]) for row in rows] == [
        (method, seed, "10", "6") for seed in "01" for method in ("none", "cutmix")
    ]
    assert len({row["f1"] for row in rows}) > 1
    assert f"f1:{LABEL}" in rows[0]
    assert not any(field.startswith("=") for row in rows for field in (*row, *row.values()))
    mean = (float(rows[0]["f1"]) + float(rows[2]["f1"])) / 2
    markdown = (folder / "results.md").read_text("utf8")
    assert float(markdown.split("| none | ")[1].split()[0]) == pytest.approx(mean, abs=0.06)
    page, plot = ((folder / f"results.{end}").read_text("utf8") for end in ("html", "svg"))
    assert plot in page
    assert "&lt;b&gt;data" in page
    assert len(ElementTree.fromstring(plot).findall(".//{*}circle")) == 2


def test_the_recommended_config_trains_without_the_dev_texts(finished, tmp_path):
    folder, _ = finished
    spacy_train(folder / "results.cfg", tmp_path)
    nlp = spacy.load(tmp_path / "model-best")
    assert LABEL in nlp.get_pipe("crf_ner").labels
    train, dev = ({r.text for r in read_records(nlp.config["paths"][s])} for s in ("train", "dev"))
    assert (len(train), len(dev), train & dev) == (20, 5, set())


def test_a_wider_grid_runs_only_its_new_cells(finished, command, tmp_path):
    folder = shutil.copytree(finished[0], tmp_path / "copy")
    wider = ["--methods", "none,cutmix,stock", "--ratios", "0,0.5", "--stock-steps", 2]
    printed = run(
        *command, *GRID, *wider, "--seeds", 1, "--output", folder, "--name", "wide"
    ).output
    assert "4 cells, 1 to run" in printed
    assert "too few" in printed
    none, zero, half, stock = table(folder, "wide")
    assert [none, half] == table(folder)[:2]
    assert zero["f1"] == none["f1"]
    assert (stock["method"], stock["updates"]) == ("stock", "2")


def test_only_a_report_that_was_edited_needs_force(finished, command, tmp_path):
    folder = shutil.copytree(finished[0], tmp_path / "copy")
    assert "0 to run" in run(*command, *GRID, "--output", folder).output
    (folder / "results.cfg").write_text("mine")
    with pytest.raises(InputError, match="results.cfg already exists"):
        run(*command, *GRID, "--output", folder)
    with pytest.raises(OSError, match="too large"), full_disk(100):
        run(*command, *GRID, "--output", folder, "--force")
    assert (folder / "results.cfg").read_text() == "mine"
    assert table(folder) == table(finished[0])


def test_fixed_epochs_give_augmented_data_more_updates(command, tmp_path):
    grid = ["--sizes", 10, "--methods", "cutmix", "--ratios", "0,3", "--seeds", 1, "--epochs", 3]
    run(*command, *grid, "--output", tmp_path)
    plain, mixed = (int(row["updates"]) for row in table(tmp_path))
    assert mixed > 2 * plain > 0
    training = spacy.util.load_config(tmp_path / "results.cfg")["training"]
    assert (training["max_epochs"], training["max_steps"]) == (3, 0)
    assert 0 < training["optimizer"]["learn_rate"]["total_steps"] < 100


def test_parallel_cells_resume_after_kill_9_with_the_same_results(finished, command, tmp_path):
    arguments = [*command, *GRID, "--output", tmp_path]
    kill_midway([*arguments, "--jobs", 2], lambda _: any(tmp_path.glob("cells/*.json")))
    stored = len(list(tmp_path.glob("cells/*.json")))
    assert not (tmp_path / "results.csv").exists()
    assert f"4 cells, {4 - stored} to run" in run(*arguments).output
    assert table(tmp_path) == table(finished[0])


@pytest.mark.parametrize(
    "flags, message",
    [
        (["--methods", "mixup"], "no 'mixup'"),
        (["--methods", "cutmix+analogy"], "analogy first"),
        (["--methods", "analogy"], "needs --analogies"),
        (["--ratios", "-1"], "0 or more"),
        (["--ratios", "half"], "--ratios"),
        (["--sizes", "21"], "20 training documents"),
        (["--sizes", "1e3"], "--sizes"),
        (["--steps", 1, "--epochs", 1], "not both"),
        (["--set", "trainin.dropout=0"], r"no \[trainin\]"),
        (["--set", "training.dropuot=0"], "has only .*dropout"),
        (["--set", "training.optimizer.L3=0"], "L3"),
        (["--set", "components.crf_ner.schema=IOBE"], "schema"),
        (["--set", "components.crf_ner.model.tok2vec.nam=x"], "nam"),
        (["--set", "dropout"], "KEY=VALUE"),
    ],
)
def test_a_bad_setting_stops_before_anything_is_written(command, tmp_path, flags, message):
    with pytest.raises(InputError, match=message):
        run(*command, *flags, "--output", tmp_path / "out")
    assert not (tmp_path / "out").exists()
