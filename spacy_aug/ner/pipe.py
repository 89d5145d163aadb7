"""The `crf_ner` pipe."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import srsly
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc, Span
from spacy.training import Example, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Model

from spacy_aug.errors import InputError
from spacy_aug.ner import crf, provenance, tags
from spacy_aug.ner.scorer import gold_record
from spacy_aug.ner.tagger import Scores, is_initialised, load_tagger, save_tagger
from spacy_aug.output import write_whole

# Start and end in tokens, label, confidence.
Found = tuple[int, int, str, float]

if not Span.has_extension("confidence"):
    Span.set_extension("confidence", default=None)


class CrfRecognizer(TrainablePipe):
    """Sets `doc.ents` and `span._.confidence`, and keeps the entities that were already set."""

    def __init__(
        self,
        vocab: Vocab,
        model: Model,
        name: str,
        *,
        scheme: str,
        threshold: float,
        miss_cost: float,
        scorer: Callable | None,
    ) -> None:
        if scheme not in tags.SCHEMES:
            raise InputError(f"scheme must be {' or '.join(tags.SCHEMES)}, not {scheme!r}.")
        if not 0 <= threshold <= 1:
            raise InputError(f"threshold must be from 0 to 1, not {threshold}.")
        self.vocab = vocab
        self.model = model
        self.name = name
        self.scorer = scorer
        self.threshold = threshold
        self.miss_cost = miss_cost
        self.cfg: dict[str, Any] = {
            "format_version": provenance.FORMAT_VERSION,
            "labels": [],
            "scheme": scheme,
        }

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.cfg["labels"])

    @property
    def label_data(self) -> tuple[str, ...]:
        return self.labels

    def add_label(self, label: str) -> int:
        """Add a label, before or after training. Returns 0 if the pipe has it already, else 1."""
        if not isinstance(label, str) or not label:
            raise InputError(f"A label must be a string that is not empty, not {label!r}.")
        if label in self.cfg["labels"]:
            return 0
        self.cfg["labels"].append(label)
        self.vocab.strings.add(label)
        self.set_output(len(self.labels))
        return 1

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: Sequence[str] | None = None,
    ) -> None:
        validate_get_examples(get_examples, "CrfRecognizer.initialize")
        if labels is None:
            labels = sorted({ent.label_ for eg in get_examples() for ent in eg.reference.ents})
        for label in labels:
            self.add_label(label)
        if not self.labels:
            raise InputError(f"{self.name} has no labels: the training data holds no entity.")
        sample = islice((eg.predicted for eg in get_examples() if len(eg.predicted)), 10)
        self.model.initialize(X=list(sample))
        self.set_output(len(self.labels))
        if nlp is not None:
            provenance.record_dependencies(nlp, self.model, self.cfg)

    def predict(self, docs: Iterable[Doc]) -> list[list[Found]]:
        docs = list(docs)
        if not is_initialised(self.model):
            raise InputError(f"{self.name} is not initialised. Train it, or call nlp.initialize().")
        if not any(map(len, docs)):
            return [[] for _ in docs]
        return self.decode(docs, self.model.predict(docs))

    def decode(self, docs: Sequence[Doc], scores: Scores) -> list[list[Found]]:
        """The entities on each Doc's best path, with their marginal probabilities."""
        labels, ids = self.labels, self._label_ids()
        allowed = np.concatenate([tags.preset_tags(doc, ids) for doc in docs])
        decoding = crf.decode(*self._constrain(scores, allowed), [len(doc) for doc in docs])
        found, at = [], 0
        for doc in docs:
            entities = tags.read_entities(decoding.path[at : at + len(doc)], len(labels))
            found.append(
                [(a, b, labels[n], decoding.probability(at + a, at + b)) for a, b, n in entities]
            )
            at += len(doc)
        return found

    def set_annotations(self, docs: Iterable[Doc], found: list[list[Found]]) -> None:
        for doc, entities in zip(docs, found, strict=True):
            kept = {ent.start: ent for ent in doc.ents}
            for ent in kept.values():
                if ent._.confidence is None:
                    ent._.confidence = 1.0
            spans = list(kept.values())
            for start, end, label, confidence in entities:
                if start not in kept and confidence >= self.threshold:
                    spans.append(Span(doc, start, end, label))
                    spans[-1]._.confidence = confidence
            doc.set_ents(spans)

    def update(self, examples: Iterable[Example], **settings: Any) -> dict[str, float]:
        """Learn from the examples, first adding any label that is new."""
        examples = list(examples)
        for label in sorted({ent.label_ for eg in examples for ent in eg.reference.ents}):
            self.add_label(label)
        return super().update(examples, **settings)

    def get_loss(self, examples: Sequence[Example], scores: Scores) -> tuple[float, Scores]:
        """The negative log-likelihood and its gradients: a sum over examples, a mean over views."""
        ids = self._label_ids()
        lengths = [len(eg.predicted) for eg in examples]
        views = len(scores.emissions) // sum(lengths)
        possible = np.concatenate([tags.possible_tags(eg.x, len(ids)) for eg in examples] * views)
        gold = np.concatenate(
            [tags.gold_tags(eg.x, gold_record(eg), ids) for eg in examples] * views
        )
        emissions, transitions = self._constrain(scores, possible)
        # Softmax-margin (Gimpel and Smith 2010): a path that misses an entity gets a head start.
        emissions[:, tags.OUTSIDE] += self.miss_cost * ~gold[:, tags.OUTSIDE]
        loss, d_emissions, d_transitions = crf.loss_and_gradients(
            emissions, transitions, lengths * views, gold
        )
        columns = tags.weight_columns(len(ids), self.cfg["scheme"])
        gradients = Scores(*(np.zeros(array.shape) for array in scores))
        np.add.at(gradients.emissions.T, columns[:-1], d_emissions.T)
        np.add.at(gradients.transitions, np.ix_(columns, columns), d_transitions)
        return loss / views, Scores(*((d / views).astype(np.float32) for d in gradients))

    def _label_ids(self) -> dict[str, int]:
        return {label: i for i, label in enumerate(self.labels)}

    def _constrain(self, scores: Scores, allowed: tags.Mask) -> Scores:
        columns = tags.weight_columns(len(self.labels), self.cfg["scheme"])
        legal = tags.legal_transitions(len(self.labels))
        return Scores(
            np.where(allowed, scores.emissions.take(columns[:-1], axis=1), -np.inf),
            np.where(legal, scores.transitions[columns][:, columns], -np.inf),
        )

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        # The weights may be mapped from the files that this replaces, so those are not rewritten.
        with write_whole(Path(path), folder=True) as folder:
            super().to_disk(folder, exclude=[*exclude, "model"])
            if "model" not in exclude:
                save_tagger(self.model, folder / "model")

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "CrfRecognizer":
        provenance.check_saved(srsly.read_json(Path(path, "cfg")))
        super().from_disk(path, exclude=[*exclude, "model"])
        if "model" not in exclude:
            load_tagger(self.model, Path(path, "model"))
        return self

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "CrfRecognizer":
        super().from_bytes(data, exclude=[*exclude, "model"])
        provenance.check_saved(self.cfg)
        return super().from_bytes(data, exclude=[*exclude, "cfg", "vocab"])
