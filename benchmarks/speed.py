"""Our presets beside stock `transformer` + `ner` on the same encoder, data and threads.

Usage: python -m benchmarks.speed WAC_DEV.jsonl ENGLISH_DATA [--preset fast] [--avx2]
Every figure comes from a process of its own. docs/performance.md has the method.
"""

import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import accumulate, islice
from pathlib import Path
from typing import Any, NamedTuple

import spacy
import torch
import typer
from spacy.tokens import Doc
from spacy.training.loop import create_train_batches
from thinc.api import Config

from scripts.stock_baseline import padded_stock
from spacy_aug.corpus.docs import make_reference, record_of
from spacy_aug.corpus.read import read_docs
from spacy_aug.corpus.record import Record
from spacy_aug.corpus.tokenizer import blank
from spacy_aug.corpus.write import write_docs
from spacy_aug.experiment.config import build_config, set_steps

AVX2 = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}
OUR_UPDATES = 20
# Stock's batch sizes in padded tokens, with the updates to time. Its best speed and memory count.
STOCK_BATCHES = {1000: 2, 3000: 1}
PREDICTED_CHARACTERS = 4000


class Run(NamedTuple):
    seconds: float
    gigabytes: float
    output: str


def python(*args: object) -> Run:
    start = time.perf_counter()
    command = [sys.executable, "-m", *map(str, args)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{' '.join(command)} failed:\n{output}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Run(time.perf_counter() - start, usage.ru_maxrss * unit / 1e9, output)


def spacy_train(
    config: Config, data: Path, steps: int, model: Path, gpu_id: int = -1
) -> tuple[float, float]:
    """Tokens a second, and peak memory."""
    config, pace = config.copy(), model.with_suffix(".json")
    set_steps(config, 1000)
    config["paths"].update(train=str(data), dev=str(data.with_name("dev.spacy")))
    logger = {"@loggers": "benchmarks.Meter.v1", "path": str(pace)}
    config["training"].update(max_steps=steps, logger=logger)
    config.to_disk(model.with_suffix(".cfg"), interpolate=False)
    meter = Path(__file__).with_name("meter.py")
    options = "--code", meter, "--output", model, "--gpu-id", gpu_id
    run = python("spacy", "train", model.with_suffix(".cfg"), *options)
    return json.loads(pace.read_text()), run.gigabytes


def train_stock(config: Config, data: Path, size: int, model: Path) -> tuple[float, float]:
    return spacy_train(padded_stock(config, size), data, STOCK_BATCHES[size], model)


def tokens_trained(config_path: Path) -> int:
    config = spacy.util.load_config(config_path, interpolate=True)
    (corpus,) = spacy.util.resolve_dot_names(config, ["corpora.train"])
    batcher = spacy.registry.resolve({"batcher": config["training"]["batcher"]})["batcher"]
    batches = create_train_batches(blank(config["nlp"]["lang"]), corpus, batcher, -1)
    return sum(
        len(eg) for _, batch in islice(batches, config["training"]["max_steps"]) for eg in batch
    )


def as_one(docs: list[Doc]) -> Doc:
    records = [record_of(doc) for doc in docs]
    shifts = accumulate((len(record.text) for record in records), initial=0)
    spans = [
        span._replace(start=span.start + shift, end=span.end + shift)
        for record, shift in zip(records, shifts, strict=False)
        for span in record.spans
    ]
    return make_reference(blank("ja"), Record("".join(r.text for r in records), tuple(spans)))


def first_texts(docs: list[Doc], characters: int) -> list[str]:
    totals = accumulate(len(doc.text) for doc in docs)
    return [doc.text for doc, total in zip(docs, totals, strict=True) if total <= characters]


def predict(model: Path, inputs: dict[str, list[str]]) -> dict[str, Any]:
    model.with_suffix(".texts").write_text(json.dumps(inputs))
    run = python("benchmarks.prediction", model / "model-last", model.with_suffix(".texts"))
    return json.loads(run.output)


def measure(preset: str, wac: list[Doc], english: list[Doc], work: Path) -> Iterator[str]:
    def row(name: str, stock: float, ours: float) -> str:
        return f"| {name} | {stock:,.0f} | {ours:,.0f} | {ours / stock:.1f}x |"

    write_docs([blank("ja")("東京")], work / "dev.spacy")
    sizes = list(STOCK_BATCHES)
    for name, docs in {"WAC": wac, "English": english, "long": [as_one(wac)]}.items():
        data = work / f"{name}.spacy"
        write_docs(docs, data)
        config = build_config(docs, preset=preset, lang=docs[0].lang_)
        stock = {size: train_stock(config, data, size, work / f"stock-{name}") for size in sizes}
        sizes = [max(stock, key=stock.__getitem__)]
        pace, memory = spacy_train(config, data, OUR_UPDATES, work / f"ours-{name}")
        yield row(f"`spacy train`, {name}", stock[sizes[0]][0], pace)
        if name == "WAC":
            stock_pace, our_pace, least = (
                stock[sizes[0]][0],
                pace,
                min(m for _, m in stock.values()),
            )
            yield f"| Peak memory in it, GB | {least:.1f} | {memory:.1f} | {memory / least:.0%} |"

    ours = work / "ours"
    options = "--preset", preset, "--steps", 100, "--output", ours
    run = python("spacy_aug", "train", work / "WAC.spacy", *options)
    whole = tokens_trained(ours / "config.cfg") / run.seconds
    yield row("`spacy-aug train`, all of a 100-update command", stock_pace, whole)

    texts = first_texts(wac, PREDICTED_CHARACTERS)
    sentences = [sentence for text in texts for sentence in re.findall(r"[^。]+。", text)][:40]
    inputs = {"WAC": texts, "long": ["".join(texts) * 2], "sentences": sentences}
    theirs, found = predict(work / "stock-WAC", inputs), predict(ours, inputs)
    inputs = {"English": first_texts(english, 2 * PREDICTED_CHARACTERS)}
    theirs |= predict(work / "stock-English", inputs)
    found |= predict(work / "ours-English", inputs)
    for name in ("WAC", "English", "long"):
        yield row(f"`nlp.pipe`, {name}", theirs[name], found[name])
    yield row("`nlp(text)`, one sentence", theirs["sentences"], found["sentences"])

    write_docs(wac * 3, work / "many.jsonl")
    run = python("spacy_aug", "predict", ours / "model-last", work / "many.jsonl", work / "o.jsonl")
    tokens = 3 * sum(map(len, wac))
    yield row("`spacy-aug predict`, all of a command", theirs["WAC"], tokens / run.seconds)

    memory = run.gigabytes
    write_docs(wac[:1], work / "one.jsonl")
    run = python("spacy_aug", "predict", ours / "model-last", work / "one.jsonl", work / "1.jsonl")
    size = sum(file.stat().st_size for file in (ours / "model-last").rglob("*")) / 1e9
    yield f"\nOurs takes {size:.2f} GB on disk, and {memory:.1f} GB of memory in `predict`."
    yield f"From a cold start, one document takes {run.seconds:.1f} s."
    products = found["products"]
    yield f"Decoding and confidences take {found['decoding']:.1%} of `nlp.pipe`."
    for task, pace in {"training": our_pace, "predicting": found["WAC"]}.items():
        peak = products[f"{task}_peak"]
        yield f"{task.title()} is at {products[task] * pace / peak:.0%} of {peak / 1e9:.0f} GOP/s."


def cpu_name() -> str:
    info = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return found[1] if found else platform.processor()


def main(wac: Path, english: Path, preset: list[str] | None = None, avx2: bool = False) -> None:
    if avx2:
        os.environ.update(AVX2)
    instructions = "capped at AVX2" if avx2 else torch.backends.cpu.get_cpu_capability()
    corpora = read_docs(wac, blank("ja")), read_docs(english, blank("en"))
    for name in preset or ["fast", "accurate"]:
        print(f"\n`{name}` on {cpu_name()}, {instructions}, {torch.get_num_threads()} threads:\n")
        print("| Tokens a second | Stock | Ours | Ratio |\n|---|--:|--:|--:|")
        with tempfile.TemporaryDirectory() as work:
            for line in measure(name, *corpora, Path(work)):
                print(line, flush=True)


if __name__ == "__main__":
    typer.run(main)
