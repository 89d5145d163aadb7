"""Stock `transformer` + `ner` on the `fast` preset's encoder, for one learning rate and length.

Adds a line to a CSV file with its F1 on the training, dev and test data, so that the setting can
be chosen on dev. Usage: python -m scripts.stock_baseline --help
"""

import csv
import os
import tempfile
from pathlib import Path

import spacy
import torch
import typer

from scripts.cut_vocabulary import cut_vocabulary
from spacy_aug.corpus.docs import record_of
from spacy_aug.corpus.read import read_docs
from spacy_aug.corpus.tokenizer import blank
from spacy_aug.experiment.config import build_config, preset_path, stock_config
from spacy_aug.experiment.training import fit
from spacy_aug.ner.scorer import score_spans

# Documents of like length, about as many tokens as in our batches.
BATCHER = {"@batchers": "spacy.batch_by_padded.v1", "size": 550, "buffer": 256}


def main(
    train: Path, dev: Path, test: Path, output: Path, size: int, rate: float, steps: int, lang: str
) -> None:
    # Sends float32 products to oneDNN, which may round their inputs. It more than halves the time.
    # It keeps a kernel for each shape of batch, which unchecked fills the memory.
    os.environ.update(ONEDNN_PRIMITIVE_CACHE_CAPACITY="32", LRU_CACHE_CAPACITY="32")
    torch.backends.mkldnn.matmul.fp32_precision = "bf16"  # type: ignore[attr-defined]
    splits = [read_docs(path, blank(lang)) for path in (train, dev, test)]
    splits[0] = splits[0][:size]
    model = spacy.util.load_config(preset_path("fast"))["components"]["crf_ner"]["model"]
    with tempfile.TemporaryDirectory() as scratch:
        encoder = Path(scratch, "encoder")
        cut_vocabulary(model["tok2vec"]["name"], encoder, [train, dev, test])
        config = build_config(splits[0], preset="fast", lang=lang, encoder=str(encoder))
        config = stock_config(config, steps=steps, rate=rate)
        config["training"]["batcher"] = {**BATCHER, "discard_oversize": False}
        nlp = fit(config, splits[0])
    row = {"corpus": train.parent.name, "documents": size, "rate": rate, "updates": steps}
    for name, docs in zip(("train", "dev", "test"), splits, strict=True):
        tagged = zip(docs, nlp.pipe((doc.text for doc in docs), batch_size=4), strict=True)
        scores = score_spans((record_of(gold), record_of(doc).spans) for gold, doc in tagged)
        row[name] = round(100 * scores["ents_f"], 1)
    output.parent.mkdir(parents=True, exist_ok=True)
    with output.open("a", newline="") as file:
        writer = csv.DictWriter(file, row)
        if not file.tell():
            writer.writeheader()
        writer.writerow(row)


if __name__ == "__main__":
    typer.run(main)
