"""A preset beside stock `transformer` + `ner` on one GPU, with the same encoder and data.

Usage: python -m benchmarks.gpu DATA [--preset gpu] [--encoder FOLDER]
"""

import tempfile
from functools import partial
from pathlib import Path

import spacy
import torch
import typer

from benchmarks.prediction import rate
from benchmarks.speed import spacy_train
from scripts.stock_baseline import PADDED_TOKENS, padded_stock
from spacy_aug.corpus.read import read_docs
from spacy_aug.corpus.tokenizer import blank
from spacy_aug.corpus.write import write_docs
from spacy_aug.experiment.config import build_config
from spacy_aug.tagging.model import select_device

UPDATES = 100
# Docs at a time, of which the fastest counts.
BATCH_SIZES = (32, 128, 512)


def prediction_rates(model: Path, texts: list[str]) -> list[float]:
    nlp = spacy.load(model)
    list(nlp.pipe(texts))
    piped = max(rate(partial(nlp.pipe, texts, batch_size=size)) for size in BATCH_SIZES)
    return [piped, rate(partial(map, nlp, texts[:50]))]


def main(data: Path, preset: str = "gpu", encoder: str | None = None, gpu_id: int = 0) -> None:
    select_device(gpu_id)
    docs = read_docs(data, blank("ja"))
    ours = build_config(docs, preset=preset, lang="ja", encoder=encoder)
    columns = []
    with tempfile.TemporaryDirectory() as work:
        train = Path(work, "train.spacy")
        write_docs(docs, train)
        write_docs(docs[:1], train.with_name("dev.spacy"))
        for name, config in {"stock": padded_stock(ours, PADDED_TOKENS), "ours": ours}.items():
            pace, _ = spacy_train(config, train, UPDATES, Path(work, name), gpu_id)
            model = Path(work, name, "model-last")
            columns.append([pace, *prediction_rates(model, [doc.text for doc in docs])])
    print(f"`{preset}` on {torch.cuda.get_device_name(gpu_id)}:\n")
    print("| Tokens a second | Stock | Ours | Ratio |\n|---|--:|--:|--:|")
    tasks = "`spacy train`", "`nlp.pipe`", "`nlp(text)`, one document"
    for task, stock, pace in zip(tasks, *columns, strict=True):
        print(f"| {task} | {stock:,.0f} | {pace:,.0f} | {pace / stock:.1f}x |")


if __name__ == "__main__":
    typer.run(main)
