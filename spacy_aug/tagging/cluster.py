"""Joining a Ray cluster, and tagging on it through Ray Data. Needs the `ray` extra."""

import json
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from spacy_aug.errors import InputError
from spacy_aug.tagging.model import Outcome, Prediction, load_pipeline, tag_batch
from spacy_aug.tagging.source import Line

try:
    import ray
    import ray.data
except ImportError:
    raise InputError("--ray needs the ray extra: pip install 'spacy-aug[ray]'") from None

# The input goes out this many batches per CPU at a time, which bounds the memory that it takes.
BATCHES_PER_CPU = 16

# Ray reuses its worker processes within a job, so each loads the pipeline once.
_load_once = cache(load_pipeline)


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Be a job of the cluster at `address`. A worker's InputError is raised as itself."""
    try:
        ray.init(address=address, logging_level=logging.WARNING)
    except (ConnectionError, ValueError) as error:
        raise InputError(f"--ray {address}: cannot join this cluster. {error}") from error
    try:
        yield
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, InputError):
            raise InputError(f"On the cluster: {error.cause}") from None
        raise
    finally:
        ray.shutdown()


def task_resources(gpu_id: int) -> tuple[dict[str, Any], int]:
    """What a task asks Ray for, and the GPU's number as that task sees it."""
    if gpu_id < 0:
        return {"num_cpus": 1}, -1
    if not ray.cluster_resources().get("GPU"):
        raise InputError("--gpu-id asks for a GPU, and the Ray cluster has none.")
    return {"num_cpus": 1, "num_gpus": 1}, 0


def tag_on_cluster(
    model: str, gpu_id: int, work: Iterable[list[Line]]
) -> Iterator[tuple[Line, Outcome]]:
    """With `model` and `gpu_id` bound, a `Tagger`. Ray runs a lost worker's batch again."""
    model = str(Path(model).resolve()) if Path(model).exists() else model
    resources, gpu_id = task_resources(gpu_id)
    ray.get(ray.remote(_check_model).options(**resources).remote(model, gpu_id))
    ray.data.DataContext.get_current().enable_progress_bars = False
    work = iter(work)
    while window := list(islice(work, BATCHES_PER_CPU * int(ray.cluster_resources()["CPU"]))):
        # As JSON, since Arrow would force one type on lists that hold entities and faults.
        jobs = [
            {"number": number, "texts": json.dumps([line.row["text"] for line in batch])}
            for number, batch in enumerate(window)
        ]
        dataset = ray.data.from_items(jobs, override_num_blocks=len(jobs))
        done = dataset.map(partial(_tag_job, model=model, gpu_id=gpu_id), **resources).take_all()
        for batch, job in zip(window, sorted(done, key=lambda job: job["number"]), strict=True):
            for line, found in zip(batch, json.loads(job["outcomes"]), strict=True):
                yield line, found if isinstance(found, str) else [Prediction(*s) for s in found]


def _check_model(model: str, gpu_id: int) -> None:
    _load_once(model, gpu_id)


def _tag_job(job: dict[str, Any], model: str, gpu_id: int) -> dict[str, Any]:
    outcomes = tag_batch(_load_once(model, gpu_id), json.loads(job["texts"]))
    return {"number": job["number"], "outcomes": json.dumps(outcomes)}
