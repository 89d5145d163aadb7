"""Tunes stock `transformer` + `ner` on a preset's encoder, for one corpus and size.

Each learning rate and length runs with seed 0, and the one that does best on dev with the other
seeds too. Every run adds a line to a CSV file, and one that is already there is not repeated.
Usage: python -m scripts.stock_baseline --help
"""

import csv
import os
import tempfile
from itertools import product
from pathlib import Path
from typing import NamedTuple

import spacy
import torch
import typer
from thinc.api import Config

from scripts.cut_vocabulary import cut_vocabulary
from scripts.prepare import SPLITS
from spacy_aug.corpus.docs import record_of
from spacy_aug.corpus.read import read_docs
from spacy_aug.corpus.tokenizer import blank
from spacy_aug.experiment.config import build_config, preset_path, stock_config
from spacy_aug.experiment.training import fit
from spacy_aug.ner.scorer import score_spans

PADDED_TOKENS = 550  # Documents of like length, about as many tokens as in our batches.


class Run(NamedTuple):
    corpus: str
    preset: str
    documents: int
    rate: float
    updates: int
    seed: int


def padded_stock(config: Config, size: int, **tuning: float) -> Config:
    """The stock recipe with its usual batcher, at `size` padded tokens."""
    config = stock_config(config, **tuning)  # type: ignore[arg-type]
    batcher = {"@batchers": "spacy.batch_by_padded.v1", "buffer": 256, "discard_oversize": False}
    config["training"]["batcher"] = {**batcher, "size": size}
    return config


def allow_rounding() -> None:
    """Let float32 products round their inputs. On a CPU oneDNN then does them, in half the time."""
    # It keeps a kernel for each shape of batch, which unchecked fills the memory.
    os.environ.update(ONEDNN_PRIMITIVE_CACHE_CAPACITY="32", LRU_CACHE_CAPACITY="32")
    torch.backends.mkldnn.matmul.fp32_precision = "bf16"  # type: ignore[attr-defined]
    torch.backends.cuda.matmul.fp32_precision = "tf32"


def score(run: Run, files: list[Path], lang: str, encoder: Path, gpu_id: int) -> list[float]:
    """F1 of the last weights on the documents trained on, on dev and on test."""
    splits = [read_docs(path, blank(lang)) for path in files]
    train = splits[0] = splits[0][: run.documents]
    config = build_config(train, preset=run.preset, lang=lang, encoder=str(encoder), seed=run.seed)
    config = padded_stock(config, PADDED_TOKENS, steps=run.updates, rate=run.rate)
    nlp = fit(config, train, gpu_id=gpu_id)
    figures = []
    for docs in splits:
        tagged = zip(docs, nlp.pipe((doc.text for doc in docs), batch_size=8), strict=True)
        scores = score_spans((record_of(gold), record_of(doc).spans) for gold, doc in tagged)
        figures.append(round(100 * scores["ents_f"], 2))
    return figures


def read_runs(path: Path) -> dict[Run, dict[str, float]]:
    runs = {}
    for row in csv.DictReader(path.read_text("utf8").splitlines() if path.exists() else []):
        run = Run(*(kind(row[field]) for field, kind in Run.__annotations__.items()))
        runs[run] = {split: float(row[split]) for split in SPLITS}
    return runs


def add_run(path: Path, run: Run, figures: list[float]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", newline="", encoding="utf8") as file:
        header = [] if file.tell() else [[*Run._fields, *SPLITS]]
        csv.writer(file, lineterminator="\n").writerows([*header, [*run, *figures]])


def main(
    corpus: Path,
    output: Path,
    size: int = 100,
    rates: str = "5e-5",
    steps: str = "1000",
    seeds: int = 3,
    preset: str = "fast",
    lang: str = "ja",
    gpu_id: int = -1,
) -> None:
    """CORPUS is a folder that scripts.prepare wrote. Rates and steps are lists with commas."""
    allow_rounding()
    files = [corpus / f"{split}.spacy" for split in SPLITS]
    model = spacy.util.load_config(preset_path(preset))["components"]["crf_ner"]["model"]
    with tempfile.TemporaryDirectory() as scratch:
        encoder = Path(scratch, "encoder")

        def dev_score(run: Run) -> float:
            if run not in read_runs(output):
                if not encoder.exists():
                    cut_vocabulary(model["tok2vec"]["name"], encoder, files)
                add_run(output, run, score(run, files, lang, encoder, gpu_id))
            return read_runs(output)[run]["dev"]

        grid = product(map(float, rates.split(",")), map(int, steps.split(",")))
        best = max((Run(corpus.name, preset, size, *tuning, 0) for tuning in grid), key=dev_score)
        for seed in range(1, seeds):
            dev_score(best._replace(seed=seed))


if __name__ == "__main__":
    typer.run(main)
