"""`spacy_aug.analogy.v1`: analogies or paraphrases, from a file or asked of an LLM."""

import logging
import random
from collections.abc import Sequence
from contextlib import closing
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import dot_to_object

from spacy_aug.augment.analogies.checks import fingerprint
from spacy_aug.augment.analogies.generate import Generation
from spacy_aug.augment.analogies.links import AnalogyFile
from spacy_aug.augment.analogies.task import Task
from spacy_aug.augment.method import Augmenter
from spacy_aug.augment.training_set import check_path
from spacy_aug.corpus.docs import doc_id, make_reference, record_of
from spacy_aug.corpus.read import read_records
from spacy_aug.corpus.record import Record, text_id
from spacy_aug.errors import InputError
from spacy_aug.llm.client import Client
from spacy_aug.llm.settings import LLMSettings

logger = logging.getLogger(__name__)

NAME = "spacy_aug.analogy.v1"
Settings = TypeVar("Settings", Task, LLMSettings)


class FromFile:
    def __init__(self, path: Path, corpus: Path | None, n: int | None) -> None:
        self.path = path
        self.corpus = corpus
        self.n = n

    @cached_property
    def _file(self) -> AnalogyFile:
        return AnalogyFile(self.path)

    def is_source(self, doc: Doc) -> bool:
        return doc_id(doc) in self._file.names or text_id(doc.text) in self._file.names

    def make(self, sources: Sequence[Record], dev: Sequence[Record], lang: str) -> list[Record]:
        # A document that `limit` cuts can share its id with one that is trained on.
        corpus = read_records(self.corpus) if self.corpus and self._file.relies_on_ids else []
        analogies = self._file.select(sources, [*corpus, *dev], self.n)
        dev_texts = {fingerprint(record.text) for record in dev}
        kept = [analogy for analogy in analogies if fingerprint(analogy.text) not in dev_texts]
        if not kept:
            raise InputError(f"{self.path}: every analogy is a copy of a dev document.")
        if copies := len(analogies) - len(kept):
            logger.warning("%s: left out %d copies of dev documents.", self.path, copies)
        return kept


class FromLLM:
    def __init__(self, path: Path, task: Task, settings: LLMSettings) -> None:
        self.path = path
        self.task = task
        self.settings = settings

    @cached_property
    def _texts(self) -> set[str]:
        return {record.text for record in read_records(self.path)}

    def is_source(self, doc: Doc) -> bool:
        """What an earlier step of a chain made is new in every epoch, and must not be paid for."""
        return doc.text in self._texts

    def make(self, sources: Sequence[Record], dev: Sequence[Record], lang: str) -> list[Record]:
        if not sources:
            raise InputError(f"{self.path}: {NAME} finds none of the training documents here.")
        generation = Generation(sources, lang, self.task, dev)
        with closing(Client(self.settings, progress=True)) as client:
            generation.run(client)
        generation.require_some()
        short = any(family.wanted for family in generation.families)
        summary = ". ".join(generation.summarise(client.usage))
        logger.log(logging.WARNING if short else logging.INFO, "%s: %s", NAME, summary)
        return generation.analogies


class Analogies:
    """The method. It builds its Docs once for a set of sources, however many epochs follow."""

    def __init__(self, supply: FromFile | FromLLM) -> None:
        self._supply = supply
        self._made_for: tuple[Language, set[str]] | None = None
        self._docs: list[Doc] = []

    def __call__(self, nlp: Language, docs: Sequence[Doc], rng: random.Random) -> list[Doc]:
        sources = [doc for doc in docs if self._supply.is_source(doc)]
        made_for = nlp, {doc.text for doc in sources}
        if made_for != self._made_for:
            records = [record_of(doc) for doc in sources]
            records = self._supply.make(records, _read_dev(nlp), nlp.lang or "xx")
            self._docs = [make_reference(nlp, record) for record in records]
            self._made_for = made_for
        return self._docs


def _read_dev(nlp: Language) -> list[Record]:
    """The running config's dev corpus, if it names one that can be read."""
    config = nlp.config.interpolate()
    try:
        path = dot_to_object(config, f"{config['training']['dev_corpus']}.path")
        return read_records(Path(path)) if path else []
    except (InputError, KeyError) as error:
        logger.debug("%s has no dev corpus to compare with: %s", NAME, error)
        return []


def _read_settings(kind: type[Settings], values: dict[str, Any]) -> Settings:
    # No message quotes a value: a key may have been put here by mistake.
    names = [field.name for field in fields(kind)]
    if unknown := values.keys() - set(names):
        raise InputError(
            f"{NAME} has no setting {min(unknown)!r}. Choose from {', '.join(names)}. "
            "Keys belong in the environment, because a config is saved with the model."
        )
    try:
        return TypeAdapter(kind).validate_python(values)
    except ValidationError as error:
        first = error.errors()[0]
        cause = first.get("ctx", {}).get("error") or f"{first['loc'][0]}: {first['msg']}."
        raise InputError(f"{NAME}: {cause}") from None


def create_augmenter(
    path: str | Path | None,
    analogies: str | Path | None = None,
    llm: dict[str, Any] | None = None,
    n: int | None = None,
    task: dict[str, Any] | None = None,
) -> Augmenter:
    """`spacy_aug.analogy.v1`. Reads nothing and sends nothing until the corpus is read.

    `llm` holds the fields of `LLMSettings`, and `task` those of `Task`.
    """
    if bool(analogies) == (llm is not None):
        raise InputError(f"{NAME} needs either `analogies`, a file, or an `llm` block. Give one.")
    wanted = _read_settings(Task, (task or {}) | ({} if n is None else {"n": n}))
    supply: FromFile | FromLLM
    if llm is not None:
        supply = FromLLM(check_path(path, NAME), wanted, _read_settings(LLMSettings, llm))
    elif task:
        raise InputError(f"{NAME}: `task` says what to ask an LLM, and has no effect on a file.")
    else:
        file = check_path(analogies, f"the analogies of {NAME}")
        supply = FromFile(file, Path(path) if path else None, n)
    return Augmenter(Analogies(supply), name=NAME, path=path)
