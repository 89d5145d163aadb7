"""Start-up times, and how each command's time grows with ten times the input.

Usage: python -m benchmarks.scaling WAC_DEV.jsonl
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import typer
from typer.testing import CliRunner

from benchmarks.speed import as_one, python
from spacy_aug.cli.app import app
from spacy_aug.corpus.read import read_docs
from spacy_aug.corpus.tokenizer import blank
from spacy_aug.corpus.write import write_docs

FIRST_CRF_CALL = """
import time, numpy, spacy
start = time.perf_counter()
from spacy_aug.ner import crf
crf.decode(numpy.zeros((2, 5), "f"), numpy.zeros((6, 6), "f"), [2])
print(time.perf_counter() - start)
"""
OUR_IMPORTS = """
import time, spacy
start = time.perf_counter()
import spacy_aug.factory
print(time.perf_counter() - start)
"""


def timed_by_itself(code: str) -> float:
    return min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(2))


def seconds(*args: object) -> float:
    """In this process, so that start-up hides nothing."""
    start = time.perf_counter()
    result = CliRunner().invoke(app, [*map(str, args), "--force"], catch_exceptions=False)
    if result.exit_code:
        raise RuntimeError(result.output)
    return time.perf_counter() - start


def time_commands(data: Path, times: int) -> dict[str, float]:
    model = data.with_name("model")
    return {
        "convert": seconds("convert", data, data.with_suffix(".spacy")),
        "augment": seconds("augment", data, data.with_name("augmented.jsonl")),
        "train": seconds("train", data, "-o", model, "--preset", "fast", "--steps", 7 * times),
        "predict": seconds("predict", model / "model-best", data, data.with_name("tagged.jsonl")),
    }


def main(wac: Path) -> None:
    help_time = min(python("spacy_aug", "--help").seconds for _ in range(3))
    print(f"`spacy-aug --help`: {help_time:.2f} s")
    print(f"Our part of `spacy.blank`: {timed_by_itself(OUR_IMPORTS):.3f} s")
    print(f"Numba and the cached CRF: {timed_by_itself(FIRST_CRF_CALL):.2f} s\n")
    docs = read_docs(wac, blank("ja"))
    print("| Seconds, and with ten times as much | convert | augment | train | predict |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as work:
        data = Path(work, "data.jsonl")
        write_docs(docs[:10], data)
        time_commands(data, 1)
        for name in ("documents", "characters in one document"):
            runs = []
            for times in (1, 10):
                write_docs(docs * times if name == "documents" else [as_one(docs * times)], data)
                runs.append(time_commands(data, times))
            cells = (f"{a:.1f}, {runs[1][key] / a:.1f}x" for key, a in runs[0].items())
            size = len(docs) if name == "documents" else sum(len(doc.text) for doc in docs)
            print(f"| {size:,} {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
