"""`spacy-aug analogies`, and the examples in its manual page."""

import json
import re
import shlex
from pathlib import Path

import pytest
import spacy
from thinc.api import Config
from typer.testing import CliRunner

from benchmarks.llm_service import Call, padded_copies
from spacy_aug.cli.app import app
from spacy_aug.corpus.read import read_records
from spacy_aug.errors import InputError

MANUAL = Path(__file__).parents[3] / "docs" / "analogies.md"
MARKUP = '<script>alert("x")</script>'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, sample_path, service):
    """The working folder, with five documents in train.jsonl and a key for the service."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GEMINI_API_KEY", service.key)
    lines = sample_path.read_text("utf8").splitlines(keepends=True)
    Path("train.jsonl").write_text("".join(lines[:5]), "utf8")
    Path("dev.jsonl").write_text("".join(lines[5:7]), "utf8")


def run(arguments):
    result = CliRunner().invoke(app, ["analogies", *shlex.split(arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def read_lines(name):
    return [json.loads(line) for line in Path(name).read_text("utf8").splitlines()]


def answer_export():
    """A reply to each exported request: one in the short form, the rest as a batch gives them."""
    replies = []
    for request in read_lines("requests.jsonl"):
        call = Call(request["url"], {}, request["body"], 0)
        text = padded_copies(call)
        reply = {"response": {"body": call.reply(text).body}} if replies else {"text": text}
        replies.append({"custom_id": request["custom_id"], **reply})
    return replies


def test_a_run_and_a_free_rerun(service):
    summary = run("train.jsonl out.jsonl -n 2")
    assert "Accepted: 10 of 10" in summary
    assert "Tokens used: 50 in, 35 out" in summary
    written = Path("out.jsonl").read_bytes()
    sources = {source.id: source for source in read_records(Path("train.jsonl"))}
    for analogy in read_records(Path("out.jsonl")):
        assert analogy.spans == sources[analogy.meta["source_id"]].spans
    with pytest.raises(InputError, match="--force"):
        run("train.jsonl out.jsonl -n 2")
    assert "0 sent, 5 cached" in run("train.jsonl out.jsonl -n 2 --force")
    assert Path("out.jsonl").read_bytes() == written
    assert len(service.calls) == 5


@pytest.mark.parametrize("out", ["out.conll", "out.spacy"])
def test_other_formats(out):
    def names(path):
        return [[r.text[s.start : s.end] for s in r.spans] for r in read_records(Path(path))]

    run(f"train.jsonl {out} -n 1")
    assert names(out) == names("train.jsonl")


@pytest.mark.parametrize("arguments", ["out.txt", "train.jsonl --force", "out.jsonl --lang zz"])
def test_bad_arguments_cost_nothing(service, arguments):
    with pytest.raises(InputError):
        run(f"train.jsonl {arguments}")
    assert not service.calls


def test_a_dry_run_shows_the_real_prompt_and_sends_nothing(service):
    shown = run("train.jsonl out.jsonl --dry-run")
    assert re.search(r"Requests: 5 to send.*\nTokens, roughly: \d{4} in", shown)
    assert not service.calls
    assert not list(Path().glob("out*"))
    run("train.jsonl out.jsonl --concurrency 1")
    assert service.calls[0].body["system_instruction"] in shown
    assert service.calls[0].prompt in shown


def test_held_out_documents_are_not_sent(service):
    assert "for 3 documents" in run("train.jsonl out.jsonl --dev 0.4")
    assert len(service.calls) == 3


def test_nothing_accepted_fails_and_keeps_the_old_output(service):
    Path("out.jsonl").write_text("old")
    service.answer = lambda call: "No."
    with pytest.raises(InputError, match="No analogy was accepted"):
        run("train.jsonl out.jsonl --force")
    assert Path("out.jsonl").read_text() == "old"


def test_imported_replies_pass_the_same_checks_and_cache(service, write):
    run("train.jsonl out.jsonl -n 1 --export requests.jsonl")
    replies = answer_export()
    replies[0]["text"] = "Sorry."
    write("replies.jsonl", replies)
    with pytest.raises(InputError, match="same data and options"):
        run("train.jsonl out.jsonl -n 2 --import replies.jsonl")
    summary = run("train.jsonl out.jsonl -n 1 --import replies.jsonl")
    assert "Accepted: 4 of 5" in summary
    assert "1 malformed reply" in summary
    assert "1 requests" in run("train.jsonl out.jsonl -n 1 --export requests.jsonl --force")
    assert not service.calls
    assert "Accepted: 5 of 5" in run("train.jsonl out.jsonl -n 1 --force")
    assert len(service.calls) == 1
    write("replies.jsonl", [{"text": "No id."}])
    with pytest.raises(InputError, match="replies.jsonl:1"):
        run("train.jsonl out.jsonl --import replies.jsonl --force")


def test_markup_stays_text_in_the_data_and_on_the_page(service, write):
    span = {"start": 0, "end": 8, "label": '"><script>'}
    write("train.jsonl", [{"id": MARKUP, "text": MARKUP, "spans": [span]}])
    run(f"train.jsonl out.jsonl --lang en -n 1 --domain '{MARKUP}'")
    [line] = read_lines("out.jsonl")
    assert line["text"].startswith(MARKUP)
    assert line["spans"] == [span]
    page = Path("out.html").read_text("utf8")
    assert "<script" not in page
    assert page.count("<mark") == 2


def test_the_manuals_commands(service, write):
    manual = MANUAL.read_text("utf8").replace("\\\n", "")
    manual = manual.replace("http://localhost:8080", service.url).replace("MODEL_NAME", "local")
    commands = re.findall(r"^spacy-aug analogies (.*)", manual, re.MULTILINE)
    assert len(commands) >= 5
    write("pairs.jsonl", [{"text": "犬が速く走る。||犬が走る。", "cats": {"entailment": 1}}])
    for command in commands:
        if "--import" in command:
            write("replies.jsonl", answer_export())
        assert re.search("Wrote|Nothing was sent", run(f"{command} --force"))

    blocks = re.findall(r"```ini\n(.*?)```", manual, re.DOTALL)
    assert len(blocks) == 2
    for block in blocks:
        head = '[paths]\ntrain = "train.jsonl"\n[corpora]\n[corpora.train]\n'
        head += '@readers = "spacy_aug.Corpus.v1"\npath = ${paths.train}\n'
        corpus = spacy.registry.resolve(Config().from_str(head + block))["corpora"]["train"]
        assert len(list(corpus(spacy.blank("ja")))) > 5
