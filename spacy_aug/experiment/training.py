"""spaCy's training loop, with a progress bar and checkpoints that appear whole."""

import logging
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.schemas import ConfigSchemaTraining
from spacy.tokens import Doc
from spacy.training import loop
from spacy.training.initialize import init_nlp
from spacy.util import registry, resolve_dot_names
from thinc.api import Config, ConfigValidationError, fix_random_seed
from tqdm import tqdm

from spacy_aug.corpus.write import write_docs
from spacy_aug.errors import InputError
from spacy_aug.output import write_whole
from spacy_aug.tagging.model import select_device

logger = logging.getLogger(__name__)

BEST, LAST = loop.DIR_MODEL_BEST, loop.DIR_MODEL_LAST
CONFIG, TRAIN, DEV = "config.cfg", "train.spacy", "dev.spacy"
# Everything that `fit` writes in its output folder.
OUTPUTS = (BEST, LAST, CONFIG, TRAIN, DEV)


def fit(
    config: Config,
    train_docs: Sequence[Doc],
    dev_docs: Sequence[Doc] = (),
    output: Path | None = None,
    gpu_id: int = -1,
    *,
    quiet: bool = False,
) -> Language:
    """Train, and return the pipeline after its last update.

    `output` gets the config, the data, the latest checkpoint, and in `model-best` the checkpoint
    that scored best on `dev_docs`, or without them the last. Nothing is written there until the
    pipeline has been initialised. `nlp.meta["spacy_aug"]["updates"]` counts the updates.
    """
    select_device(gpu_id)
    config = config.copy()
    with tempfile.TemporaryDirectory() as scratch:
        config["paths"].update(_store(train_docs, dev_docs, Path(scratch)))
        try:
            with quiet_augmenters():
                nlp = init_nlp(config, use_gpu=gpu_id)
        except ConfigValidationError as error:
            raise InputError(str(error).strip()) from None
        if output:
            nlp.config["paths"].update(_store(train_docs, dev_docs, output))
            config["paths"] = nlp.config["paths"]
            with write_whole(output / CONFIG) as draft:
                config.to_disk(draft, interpolate=False)
        for is_best in _train(nlp, has_dev=bool(dev_docs), quiet=quiet):
            if output:
                with write_whole(output / LAST, folder=True) as draft:
                    nlp.to_disk(draft)
            if output and is_best:
                with write_whole(output / BEST, folder=True) as draft:
                    shutil.copytree(output / LAST, draft)
    return nlp


@contextmanager
def quiet_augmenters() -> Iterator[None]:
    """Keep them from saying again how much they made. Their warnings still show."""
    logger = logging.getLogger("spacy_aug.augment")
    level = logger.level
    logger.setLevel(logging.WARNING)
    try:
        yield
    finally:
        logger.setLevel(level)


def _store(train_docs: Sequence[Doc], dev_docs: Sequence[Doc], folder: Path) -> dict[str, str]:
    """Write the data for `[paths]`. With no dev set, the training set stands in for one."""
    write_docs(train_docs, folder / TRAIN)
    if dev_docs:
        write_docs(dev_docs, folder / DEV)
    folder = folder.resolve()
    return {"train": str(folder / TRAIN), "dev": str(folder / (DEV if dev_docs else TRAIN))}


def _train(nlp: Language, *, has_dev: bool, quiet: bool) -> Iterator[bool]:
    """Pause at each checkpoint and at the end, saying whether this is the model to keep."""
    config = nlp.config.interpolate()
    fix_random_seed(config["training"]["seed"])
    T = registry.resolve(config["training"], schema=ConfigSchemaTraining)
    train_corpus, dev_corpus = resolve_dot_names(config, [T["train_corpus"], T["dev_corpus"]])
    evaluate = loop.create_evaluation_callback(nlp, dev_corpus, T["score_weights"])
    steps = loop.train_while_improving(
        nlp,
        T["optimizer"],
        loop.create_train_batches(nlp, train_corpus, T["batcher"], T["max_epochs"]),
        # Scoring happens below instead: not before training has begun, and always after it.
        lambda: (0.0, {}),
        dropout=T["dropout"],
        accumulate_gradient=T["accumulate_gradient"],
        patience=0,
        max_steps=T["max_steps"],
        eval_frequency=T["eval_frequency"],
        exclude=T["frozen_components"],
        annotating_components=T["annotating_components"],
        before_update=T["before_update"],
    )
    best = -1.0

    def checkpoint(info: dict[str, Any], is_final: bool) -> Iterator[bool]:
        nonlocal best
        nlp.meta["spacy_aug"] = {"updates": info["step"]}
        is_best = is_final
        with nlp.use_params(T["optimizer"].averages):
            if has_dev:
                score, info["other_scores"] = evaluate()
                loop.update_meta(T, nlp, info)
                is_best, best = score >= best, max(score, best)
                if not quiet:
                    with tqdm.external_write_mode():
                        logger.info("Update %d: dev F1 %.1f", info["step"], 100 * score)
            yield is_best

    total = T["max_steps"] or None
    with tqdm(total=total, desc="Training", unit="update", disable=quiet or None) as bar:
        for _, info, evaluated in steps:
            bar.update(info["step"] - bar.n)
            if evaluated is not None and info["step"] not in (0, total):
                yield from checkpoint(info, is_final=False)
    yield from checkpoint(info, is_final=True)
