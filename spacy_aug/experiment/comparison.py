"""A grid of cells: which are stored, how long the others will take, and running them."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import cache
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from spacy.tokens import Doc

from spacy_aug.corpus.docs import record_of
from spacy_aug.errors import InputError
from spacy_aug.experiment.cell import Job, Pace, pack, planned_updates, run_cell, time_trial
from spacy_aug.experiment.grid import STOCK, Protocol, Setup
from spacy_aug.experiment.pool import Pool
from spacy_aug.experiment.store import Result, Store, file_digest


class Cell(NamedTuple):
    """`key` is a hash of all that shapes the result, so equal work has equal keys."""

    setup: Setup
    size: int
    seed: int
    job: Job
    key: str


def plan_cells(
    protocol: Protocol,
    train: Sequence[Doc],
    dev: Sequence[Doc],
    *,
    setups: Sequence[Setup],
    sizes: Sequence[int],
    seeds: int,
) -> list[Cell]:
    """Seed by seed, so that a run that is cut short has covered the grid with its first seeds."""
    for docs, side in ((train[: min(sizes)], f"first {min(sizes)} training"), (dev, "dev")):
        if not any(doc.ents for doc in docs):
            raise InputError(f"The {side} documents hold no entity. Change --sizes or --dev.")
    packed_dev, dev_digest = pack(dev), _docs_digest(dev)
    subsets = {size: (pack(train[:size]), _docs_digest(train[:size])) for size in sizes}
    content = cache(_content_digest)
    release = version("spacy-aug")

    def with_contents(value: Any) -> Any:
        if isinstance(value, dict):
            return [(key, with_contents(inner)) for key, inner in value.items()]
        return content(value) if isinstance(value, str) else value

    cells = []
    for seed, size, setup in product(range(seeds), sizes, setups):
        config = protocol.config(setup, train[:size], seed)
        packed, digest = subsets[size]
        key = _digest([release, with_contents(config), digest, dev_digest])
        cells.append(Cell(setup, size, seed, Job(config, packed, packed_dev), key))
    return cells


def pending_cells(cells: Sequence[Cell], store: Store) -> list[Cell]:
    return list({cell.key: cell for cell in cells if not store.load(cell.key)}.values())


def estimate_seconds(cells: Sequence[Cell], store: Store, pool: Pool) -> float:
    """The time for the pending cells, at the pace of stored ones, or else of a short trial."""
    pending = pending_cells(cells, store)
    updates = {
        place: planned_updates(job)
        for place, job in {(cell.setup, cell.size): cell.job for cell in pending}.items()
    }
    seconds = []
    for is_stock in (False, True):
        if waiting := [cell for cell in pending if (cell.setup.method == STOCK) == is_stock]:
            alike = (cell for cell in cells if (cell.setup.method == STOCK) == is_stock)
            if done := [result for cell in alike if (result := store.load(cell.key))]:
                pace = Pace(0, sum(r.seconds for r in done) / max(sum(r.updates for r in done), 1))
            else:
                pace = pool.submit(time_trial, waiting[-1].job, pool.gpu_id).result()
            seconds += [pace.fixed + pace.per_update * updates[c.setup, c.size] for c in waiting]
    return max([sum(seconds) / pool.slots, *seconds])


def run_cells(cells: Sequence[Cell], store: Store, pool: Pool) -> Iterator[tuple[Cell, Result]]:
    """Run and store the cells, and yield each as it ends. One that fails stops new ones only."""
    queue = list(reversed(cells))
    running: dict[Future, Cell] = {}
    failure = None
    while running or (queue and not failure):
        if queue and not failure and len(running) < pool.slots:
            cell = queue.pop()
            if stored := store.load(cell.key):  # Another run has finished it meanwhile.
                yield cell, stored
            else:
                running[pool.submit(run_cell, cell.job, pool.gpu_id)] = cell
            continue
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            cell = running.pop(future)
            if error := future.exception():
                failure = failure or error
                continue
            about = {**cell.setup._asdict(), "size": cell.size, "seed": cell.seed}
            store.save(cell.key, future.result(), about)
            yield cell, future.result()
    if failure:
        raise failure


def _docs_digest(docs: Sequence[Doc]) -> str:
    return _digest([[record_of(doc).to_json(), [token.idx for token in doc]] for doc in docs])


def _content_digest(value: str) -> str:
    """A config string that names a file or folder, such as the analogies, counts by its content."""
    path = Path(value)
    if path.is_file():
        return file_digest(path)
    if len(path.parts) > 1 and path.is_dir():
        return _digest([file_digest(file) for file in sorted(path.iterdir()) if file.is_file()])
    return value


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:32]
