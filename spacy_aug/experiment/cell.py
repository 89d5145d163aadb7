"""One cell's work: train, then score the last weights. The same code wherever it runs."""

import gc
import random
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import spacy
from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.training.loop import create_train_batches
from spacy.util import registry, resolve_dot_names
from spacy.vocab import Vocab
from thinc.api import Config

from spacy_aug.corpus.docs import record_of
from spacy_aug.corpus.record import Record
from spacy_aug.experiment.config import set_steps
from spacy_aug.experiment.store import Result
from spacy_aug.experiment.training import fit, quiet_augmenters
from spacy_aug.ner.scorer import scorable, score_spans
from spacy_aug.tagging.model import tag_records

TRIAL_UPDATES = 8
TRIAL_WARM_UP = 2
TRIAL_DOCUMENTS = 30


class Job(NamedTuple):
    """All that a worker is sent. `train` and `dev` are DocBins."""

    config: Config
    train: bytes
    dev: bytes


class Pace(NamedTuple):
    """The seconds that a cell takes."""

    fixed: float
    per_update: float


def pack(docs: Sequence[Doc]) -> bytes:
    return DocBin(store_user_data=True, docs=docs).to_bytes()


def run_cell(job: Job, gpu_id: int) -> Result:
    started = time.monotonic()
    nlp = _train(job._replace(config=fit_schedule(job)), gpu_id)
    dev = _dev_records(job)
    found = [
        scorable(record, [span.entity for span in spans])
        for record, spans in zip(dev, tag_records(nlp, dev), strict=True)
    ]
    counts = [
        [
            len({span[:3] for span in record.spans} & {s[:3] for s in spans}),
            len(spans),
            len(record.spans),
        ]
        for record, spans in zip(dev, found, strict=True)
    ]
    scores = score_spans(zip(dev, found, strict=True))
    return Result(scores, counts, nlp.meta["spacy_aug"]["updates"], time.monotonic() - started)


def time_trial(job: Job, gpu_id: int) -> Pace:
    """Time a few updates and a few dev documents."""
    ticks: list[float] = []
    name = f"{__name__}.tick"
    registry.callbacks.register(name, func=lambda: lambda *_: ticks.append(time.monotonic()))
    config = job.config.copy()
    set_steps(config, TRIAL_UPDATES)
    config["training"]["before_update"] = {"@callbacks": name}
    started, cpu_started = time.monotonic(), time.process_time()
    nlp = _train(job._replace(config=config), gpu_id)
    per_update = (ticks[-1] - ticks[TRIAL_WARM_UP]) / (len(ticks) - 1 - TRIAL_WARM_UP)
    dev = _dev_records(job)
    list(tag_records(nlp, dev[:1]))
    # CPU time leaves out the download of the encoder, which no later cell repeats.
    spent = min(time.monotonic() - started, time.process_time() - cpu_started)
    started = time.monotonic()
    scored = len(list(tag_records(nlp, dev[:TRIAL_DOCUMENTS])))
    scoring = (time.monotonic() - started) * len(dev) / scored
    return Pace(max(spent - per_update * len(ticks), 0) + scoring, per_update)


def planned_updates(job: Job) -> int:
    """With a fixed number of epochs, the batches in them, augmentation included."""
    if steps := job.config["training"]["max_steps"]:
        return steps
    nlp = spacy.blank(
        job.config["nlp"]["lang"], config={"nlp": {"tokenizer": job.config["nlp"]["tokenizer"]}}
    )
    with tempfile.TemporaryDirectory() as scratch, quiet_augmenters():
        config = job.config.copy()
        config["paths"].update(
            train=_write(job.train, scratch, "train"), dev=_write(job.dev, scratch, "dev")
        )
        config = config.interpolate()
        training = config["training"]
        (corpus,) = resolve_dot_names(config, [training["train_corpus"]])
        batcher = registry.resolve({"batcher": training["batcher"]})["batcher"]
        random.seed(training["seed"])
        return sum(1 for _ in create_train_batches(nlp, corpus, batcher, training["max_epochs"]))


def fit_schedule(job: Job) -> Config:
    """The job's config. If it has fixed epochs, the learning rate's schedule now spans them."""
    config = job.config.copy()
    if not config["training"]["max_steps"]:
        epochs = config["training"]["max_epochs"]
        set_steps(config, planned_updates(job))
        config["training"].update(max_epochs=epochs, max_steps=0)
    return config


def _train(job: Job, gpu_id: int) -> Language:
    gc.collect()  # A pipeline has reference cycles, so the last cell's weights would linger.
    config = job.config.copy()
    with tempfile.TemporaryDirectory() as scratch, quiet_augmenters():
        # Training never scores on it, but the analogy augmenter leaves out copies of its texts.
        config["corpora"]["dev"]["path"] = _write(job.dev, scratch, "dev")
        return fit(config, _unpack(job.train), gpu_id=gpu_id, quiet=True)


def _dev_records(job: Job) -> list[Record]:
    return [record_of(doc) for doc in _unpack(job.dev)]


def _unpack(packed: bytes) -> list[Doc]:
    return list(DocBin(store_user_data=True).from_bytes(packed).get_docs(Vocab()))


def _write(packed: bytes, folder: str, name: str) -> str:
    path = Path(folder, f"{name}.spacy")
    path.write_bytes(packed)
    return str(path)
