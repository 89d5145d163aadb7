"""Augmenters beside spaCy's stock reader, and how their time grows with the input.

Usage: python benchmarks/augmenters.py CORPUS.jsonl [--lang ja]
"""

import argparse
import gc
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path

from spacy.language import Language
from spacy.training import Corpus

from spacy_aug.augment import cutmix, entity_swap
from spacy_aug.augment.reader import create_reader
from spacy_aug.corpus.docs import make_reference
from spacy_aug.corpus.read import read_records
from spacy_aug.corpus.record import Record
from spacy_aug.corpus.tokenizer import blank
from spacy_aug.corpus.write import write_docs

REPEATS = 3
RATIO = 1.0
METHODS = {"CutMIX": cutmix.create_augmenter, "Entity swap": entity_swap.create_augmenter}

Reader = Callable[[Language], Iterable[object]]


def time_passes(nlp: Language, make_reader: Callable[[], Reader]) -> tuple[int, float, float]:
    """Documents in a pass, and the least CPU seconds of a reader's first pass and its second."""
    runs = []
    for _ in range(REPEATS):
        reader, seconds = make_reader(), []
        for _ in range(2):
            gc.collect()
            start = time.process_time()
            count = sum(1 for _ in reader(nlp))
            seconds.append(time.process_time() - start)
        runs.append(seconds)
    return count, min(run[0] for run in runs), min(run[1] for run in runs)


def augmented(reader: Callable[..., Reader], method: Callable, path: Path) -> Reader:
    return reader(path, augmenter=method(path, RATIO))


def print_rates(nlp: Language, path: Path) -> None:
    readers = {"`spacy.Corpus.v1`, plain": partial(augmented, Corpus, lambda *_: None, path)}
    for name, method in METHODS.items():
        readers[f"`spacy.Corpus.v1` + {name}"] = partial(augmented, Corpus, method, path)
        readers[f"`spacy_aug.Corpus.v1` + {name}"] = partial(augmented, create_reader, method, path)
    print("| Reader | Documents | First pass, a second | Later passes, a second |")
    print("|---|--:|--:|--:|")
    stock = 0.0
    for name, make_reader in readers.items():
        count, *seconds = time_passes(nlp, make_reader)
        stock = stock or count / min(seconds)
        rates = " | ".join(f"{count / s:,.0f} ({count / s / stock:.2f}x)" for s in seconds)
        print(f"| {name} | {count:,} | {rates} |", flush=True)


def print_growth(nlp: Language, inputs: dict[str, tuple[Path, Path]]) -> None:
    print("| Method | Ten times the | Small, s | Large, s | Growth |")
    print("|---|---|--:|--:|--:|")
    for name, method in METHODS.items():
        for what, paths in inputs.items():
            small, large = (
                time_passes(nlp, partial(augmented, create_reader, method, path))[1]
                for path in paths
            )
            print(f"| {name} | {what} | {small:.3f} | {large:.3f} | {large / small:.1f}x |")


def as_one(records: Sequence[Record]) -> Record:
    offsets = accumulate((len(record.text) + 1 for record in records), initial=0)
    spans = [
        span._replace(start=span.start + offset, end=span.end + offset)
        for record, offset in zip(records, offsets, strict=False)
        for span in record.spans
    ]
    return Record("\n".join(record.text for record in records), tuple(spans))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--lang", default="ja")
    parser.add_argument("--limit", type=int, default=1000, help="documents to use")
    args = parser.parse_args()
    nlp = blank(args.lang)
    records = read_records(args.corpus)[: args.limit]
    tenth = records[: len(records) // 10]
    with tempfile.TemporaryDirectory() as folder:

        def save(name: str, records: Sequence[Record]) -> Path:
            path = Path(folder, f"{name}.spacy")
            write_docs((make_reference(nlp, record) for record in records), path)
            return path

        print_rates(nlp, save("all", records))
        print()
        inputs = {
            "documents": (save("few", tenth), save("many", tenth * 10)),
            "length": (save("short", [as_one(tenth)]), save("long", [as_one(tenth * 10)])),
        }
        print_growth(nlp, inputs)


if __name__ == "__main__":
    main()
