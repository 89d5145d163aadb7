"""The analogy paper's experiment: JNLI with no augmentation, with paraphrases, with analogies."""

import hashlib
import json
import logging
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import spacy
import typer
from spacy.tokens import Doc
from thinc.api import Config

from spacy_aug.cli.options import Encoder, GpuId
from spacy_aug.corpus.jsonl import read_json_lines
from spacy_aug.corpus.read import read_docs
from spacy_aug.corpus.tokenizer import blank
from spacy_aug.errors import InputError
from spacy_aug.experiment.config import augmenter_block, set_steps
from spacy_aug.experiment.store import Result, Store, file_digest
from spacy_aug.experiment.training import BEST, fit
from spacy_aug.output import write_whole

CONFIG = Path(__file__).with_suffix(".cfg")
LABELS = ("entailment", "contradiction", "neutral")
SEPARATOR = "||"
SPLITS = ("train", "dev", "test")

app = typer.Typer(help=__doc__, add_completion=False, pretty_exceptions_enable=False)


@app.command()
def prepare(valid: Path, test: Path, folder: Path, size: int = 1000) -> None:
    """Write train.jsonl, SIZE pairs drawn from VALID; dev.jsonl, the rest; and test.jsonl."""
    pairs = _read_pairs(valid)
    if not 0 < size < len(pairs):
        raise InputError(f"--size must leave some of the {len(pairs)} pairs for dev, not {size}.")
    random.Random(0).shuffle(pairs)
    for name, lines in zip(SPLITS, (pairs[:size], pairs[size:], _read_pairs(test)), strict=True):
        with write_whole(folder / f"{name}.jsonl") as draft:
            draft.write_text("".join(lines), "utf8")


def _read_pairs(path: Path) -> list[str]:
    lines = []
    for origin, pair in read_json_lines(path):
        if pair.get("label") not in LABELS or not {"sentence1", "sentence2"} <= pair.keys():
            raise InputError(f"{origin}: expected sentence1, sentence2 and a label of JNLI.")
        text = pair["sentence1"] + SEPARATOR + pair["sentence2"]
        cats = {label: float(label == pair["label"]) for label in LABELS}
        lines.append(json.dumps({"text": text, "cats": cats}, ensure_ascii=False) + "\n")
    return lines


@app.command()
def table(
    folder: Annotated[Path, typer.Argument(help="What `prepare` wrote.")],
    output: Annotated[Path, typer.Argument(help="Gets table.md, and each finished run.")],
    analogies: Path | None = None,
    paraphrases: Path | None = None,
    max_n: Annotated[int, typer.Option(min=1)] = 6,
    seeds: Annotated[int, typer.Option(min=1)] = 1,
    steps: Annotated[int | None, typer.Option(min=1, help="Updates in every cell.")] = None,
    encoder: Encoder = None,
    gpu_id: GpuId = -1,
) -> None:
    """Train every cell for the same number of updates, and tabulate accuracy on test."""
    config = spacy.util.load_config(CONFIG)
    if encoder:
        config["components"]["textcat"]["model"]["tok2vec"]["name"] = encoder
    if steps:
        set_steps(config, steps)
    experiment = Experiment(folder, Store(output), config, seeds, gpu_id)
    baseline = experiment.run_cell(None, 0)
    counts = range(1, max_n + 1)
    rows = [["Method", "None", *(f"n = {n}" for n in counts)], ["---"] * (max_n + 2)]
    for name, file in ("Paraphrase", paraphrases), ("Analogy", analogies):
        cells = [experiment.run_cell(file, n) if file else "not run" for n in counts]
        rows.append([name, baseline, *cells])
    text = f"Accuracy on test, {config['training']['max_steps']} updates, {seeds} seed(s).\n\n"
    text += "".join(f"| {' | '.join(row)} |\n" for row in rows)
    with write_whole(output / "table.md") as draft:
        draft.write_text(text, "utf8")
    print(text)


class Experiment:
    def __init__(self, folder: Path, store: Store, config: Config, seeds: int, gpu_id: int) -> None:
        self.paths = [folder / f"{name}.jsonl" for name in SPLITS]
        nlp = blank(config["nlp"]["lang"])
        self.train, self.dev, self.test = (read_docs(path, nlp) for path in self.paths)
        self.store = store
        self.config = config
        self.seeds = seeds
        self.gpu_id = gpu_id

    def run_cell(self, file: Path | None, n: int) -> str:
        """Mean and spread over seeds. A run that has finished before is not repeated."""
        config = self.config.copy()
        if file:
            config["corpora"]["train"]["augmenter"] = augmenter_block(
                "spacy_aug.analogy.v1", analogies=str(file), n=n
            )
        digests = "".join(file_digest(path) for path in (*self.paths, file) if path)
        scores = []
        for seed in range(self.seeds):
            config["system"]["seed"] = seed
            key = hashlib.sha256((config.to_str() + digests).encode()).hexdigest()[:16]
            if not (result := self.store.load(key)):
                result = self._train(config)
                self.store.save(key, result, {"file": file and file.name, "n": n, "seed": seed})
            scores.append(100 * result.scores["test"])
        spread = f" ± {statistics.stdev(scores):.1f}" if self.seeds > 1 else ""
        return f"{statistics.mean(scores):.1f}{spread}"

    def _train(self, config: Config) -> Result:
        start = time.perf_counter()
        with tempfile.TemporaryDirectory() as scratch:
            fit(config, self.train, self.dev, Path(scratch), self.gpu_id)
            nlp = spacy.load(Path(scratch, BEST))
        scores = {"dev": nlp.meta["performance"]["cats_micro_f"], "test": accuracy(nlp, self.test)}
        return Result(scores, [], nlp.meta["spacy_aug"]["updates"], time.perf_counter() - start)


def accuracy(nlp: spacy.Language, references: Sequence[Doc]) -> float:
    def best(doc: Doc) -> str:
        return max(doc.cats, key=doc.cats.__getitem__)

    pairs = zip(nlp.pipe(doc.text for doc in references), references, strict=True)
    return statistics.fmean(best(predicted) == best(reference) for predicted, reference in pairs)


if __name__ == "__main__":
    logging.getLogger("spacy_aug").addHandler(logging.StreamHandler())
    logging.getLogger("spacy_aug").setLevel(logging.INFO)
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
