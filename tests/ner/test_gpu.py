"""What differs on a GPU. These skip without one."""

import json

import pytest
import spacy
import torch
from thinc.util import has_cupy_gpu

from tests.support import read_rows, run, write_rows

pytestmark = pytest.mark.skipif(not has_cupy_gpu, reason="needs a GPU and CuPy")

AOBA = {"text": "青葉電機が増資した。雨だ。", "spans": [{"start": 0, "end": 4, "label": "ORG"}]}


@pytest.fixture(autouse=True)
def on_the_gpu(monkeypatch):
    monkeypatch.setenv("USE_HUB_KERNELS", "YES")
    spacy.require_gpu()
    yield
    spacy.require_cpu()


def found(nlp, texts):
    return [[(e.start_char, e.end_char, e.label_) for e in doc.ents] for doc in nlp.pipe(texts)]


def devices(nlp):
    shims = (shim for node in nlp.get_pipe("crf_ner").model.walk() for shim in node.shims)
    return {weight.device.type for shim in shims for weight in shim._model.parameters()}


@pytest.mark.parametrize("lang", ["ja", "en"])
def test_a_pipeline_moves_between_gpu_and_cpu(make_nlp, overfit, sentences, tmp_path, lang):
    texts, expected = map(list, zip(*sentences[lang], ("", []), strict=True))
    nlp = overfit(make_nlp(lang))
    assert (devices(nlp), found(nlp, texts)) == ({"cuda"}, expected)
    for select, device in ((spacy.require_cpu, "cpu"), (spacy.require_gpu, "cuda")):
        nlp.to_disk(tmp_path / device)
        select()
        nlp = spacy.load(tmp_path / device)
        assert (devices(nlp), found(nlp, texts)) == ({device}, expected)


def test_a_text_of_many_windows_and_a_new_label(make_nlp, overfit, make_example):
    nlp = overfit(make_nlp())
    text = "東京へ行く。" * 9000
    example = make_example(nlp, text, [(at, at + 2, "NEW") for at in range(0, len(text), 6)])
    optimizer = nlp.resume_training()
    losses = [nlp.update([example], sgd=optimizer, drop=0.1)["crf_ner"] for _ in range(5)]
    assert losses[-1] < losses[0]
    assert devices(nlp) == {"cuda"}


def test_the_commands_take_a_gpu(tiny_encoder, tmp_path):
    spacy.require_cpu()
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.max_memory_allocated()
    data, model = write_rows(tmp_path / "a.jsonl", [AOBA]), tmp_path / "model-best"
    run("train", data, "-o", tmp_path, "--preset", "gpu", "--encoder", tiny_encoder, "-g", 0)
    assert torch.cuda.max_memory_allocated() > before
    run("evaluate", model, data, "--output", tmp_path / "scores.json", "-g", 0)
    assert json.loads((tmp_path / "scores.json").read_text())["ents_f"] == 1
    run("predict", model, data, tmp_path / "out.jsonl", "-g", 0)
    assert [span["label"] for span in read_rows(tmp_path / "out.jsonl")[0]["spans"]] == ["ORG"]
