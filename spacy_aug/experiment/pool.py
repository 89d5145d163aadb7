"""Where cells run: in this process, in local processes, or on a Ray cluster."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any, NamedTuple

from spacy_aug.errors import InputError


class Pool(NamedTuple):
    """`submit(function, *args)` starts work, `slots` at a time, which must use GPU `gpu_id`."""

    submit: Callable[..., Future]
    slots: int
    gpu_id: int


@contextmanager
def open_pool(*, jobs: int | None, gpu_id: int, ray_address: str | None) -> Iterator[Pool]:
    """With no `jobs`, one cell runs at a time, or on a cluster as many as it has room for."""
    if ray_address:
        from spacy_aug.tagging.cluster import connected, ray, task_resources

        with connected(ray_address):
            resources, gpu_id = task_resources(gpu_id)
            room = int(ray.cluster_resources()["CPU" if gpu_id < 0 else "GPU"])
            task = ray.remote(_call).options(**resources)
            yield Pool(lambda *call: task.remote(*call).future(), jobs or room, gpu_id)
    elif jobs and jobs > 1:
        with _processes(jobs) as executor:
            yield Pool(executor.submit, jobs, gpu_id)
    else:
        yield Pool(_call_now, 1, gpu_id)


@contextmanager
def _processes(jobs: int) -> Iterator[ProcessPoolExecutor]:
    import torch

    threads = max(torch.get_num_threads() // jobs, 1)
    spawn = multiprocessing.get_context("spawn")
    try:
        with ProcessPoolExecutor(jobs, spawn, _start_worker, (threads,)) as executor:
            yield executor
    except BrokenProcessPool:
        raise InputError(
            "A cell's process was killed, perhaps for want of memory. Finished cells are kept: "
            "run the command again, with fewer --jobs."
        ) from None


def _start_worker(threads: int) -> None:
    # NumPy and torch size their thread pools when they are imported, which is after this.
    for library in ("OMP", "MKL", "OPENBLAS"):
        os.environ[f"{library}_NUM_THREADS"] = str(threads)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """After `kill -9` of the command, nobody would store this worker's result, or stop it."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _call(function: Callable[..., Any], *args: Any) -> Any:
    return function(*args)


def _call_now(function: Callable[..., Any], *args: Any) -> Future:
    future: Future = Future()
    future.set_result(function(*args))
    return future
