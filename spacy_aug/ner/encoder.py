"""`spacy_aug.Encoder.v1`: a transformer that gives one vector for each token of a Doc."""

import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from spacy.tokens import Doc
from thinc.api import Model, Optimizer, get_torch_default_device
from thinc.types import Floats2d
from torch import Tensor
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from spacy_aug.errors import InputError
from spacy_aug.ner import bert, int8, padded, projections
from spacy_aug.ner.checkpoint import load_encoder, save_encoder
from spacy_aug.ner.shim import TorchShim, to_thinc
from spacy_aug.ner.wordpieces import Splitter, Window

# Wordpieces in one pass through the layers. On a CPU, more would fall out of its cache.
PASS_SIZE = {"cpu": 1024, "cuda": 16384}
# A training batch of more passes than this recomputes each in turn rather than hold them all.
PASSES_HELD = 2

_quantising = threading.Lock()


@dataclass(frozen=True)
class Settings:
    name: str
    keep_layers: float
    freeze_layers: float
    train_embeddings: bool
    window: int
    overlap: int
    mixed_precision: bool
    quantize: bool


def build_encoder(
    name: str,
    keep_layers: float = 1.0,
    freeze_layers: float = 0.0,
    train_embeddings: bool = False,
    window: int = 256,
    overlap: int = 32,
    mixed_precision: bool = True,
    quantize: bool = True,
) -> Model[list[Doc], list[Floats2d]]:
    """The settings are described in docs/pipe.md."""
    if not (0 < keep_layers <= 1 and 0 <= freeze_layers <= 1):
        raise InputError(
            "keep_layers and freeze_layers are shares of the encoder's layers, up to 1, "
            f"not {keep_layers} and {freeze_layers}."
        )
    settings = Settings(
        name,
        keep_layers,
        freeze_layers,
        train_embeddings,
        window,
        overlap,
        mixed_precision,
        quantize,
    )
    return Model(
        "encoder",
        _forward,
        init=_initialize,
        dims={"nO": None},
        attrs={"dropout_rate": 0.0},
        shims=[EncoderShim(settings)],
    )


def _initialize(model: Model, X: Any = None, Y: Any = None) -> None:
    shim: Any = model.shims[0]
    if not shim.is_built:
        shim.load(shim.settings.name, shim.settings.keep_layers)
    model.set_dim("nO", shim.width)
    if getattr(shim.splitter.tokenizer, "word_tokenizer_type", None) == "mecab":
        model.attrs["requirements"] = ["fugashi", "unidic-lite"]


def _forward(model: Model, docs: list[Doc], is_train: bool) -> tuple[list[Floats2d], Callable]:
    shim: Any = model.shims[0]
    with torch.set_grad_enabled(is_train):
        vectors = shim.encode(docs, model.attrs["dropout_rate"] if is_train else 0.0)
    (array,), backprop_torch = to_thinc([vectors])

    def backprop(d_vectors: list[Floats2d]) -> list[Doc]:
        backprop_torch([model.ops.xp.concatenate(d_vectors)])
        return []

    ends = np.cumsum([len(doc) for doc in docs]).tolist()
    return [array[end - len(doc) : end] for doc, end in zip(docs, ends, strict=True)], backprop


class EncoderShim(TorchShim):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self._int8: projections.Int8Projection | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_int8": None}

    @property
    def width(self) -> int:
        return self._model.config.hidden_size

    def load(self, folder: Path | str, keep_layers: float = 1.0) -> None:
        settings = self.settings
        tokenizer, model = load_encoder(folder, keep_layers)
        positions = getattr(model.config, "max_position_embeddings", settings.window)
        window = min(settings.window, positions - bert.first_position(model.config))
        self.splitter = Splitter(tokenizer, window=window, overlap=settings.overlap)
        embeddings = getattr(model, "embeddings", model.get_input_embeddings())
        embeddings.requires_grad_(settings.train_embeddings)
        stacks = (part for part in model.modules() if isinstance(part, torch.nn.ModuleList))
        layers = list(next(stacks, []))
        for layer in layers[: round(settings.freeze_layers * len(layers))]:
            layer.requires_grad_(False)
        self._model = model.to(get_torch_default_device())
        self._optimizer = self._int8 = None

    def save(self, folder: Path) -> None:
        save_encoder(self.splitter.tokenizer, self._model, folder)

    def finish_update(self, optimizer: Optimizer) -> None:
        super().finish_update(optimizer)
        self._int8 = None

    def encode(self, docs: Sequence[Doc], dropout: float) -> Tensor:
        """For each token of each Doc in turn, the mean of its wordpieces, or else zeros."""
        device = self._model.device
        pieces = [self.splitter.split(doc) for doc in docs]
        windows = [window for doc in pieces for window in self.splitter.windows(doc.ids)]
        if not windows:
            return torch.zeros(sum(map(len, docs)), self.width, device=device)

        order = sorted(range(len(windows)), key=lambda i: len(windows[i].ids))
        passes = list(_fill_passes([windows[i] for i in order], PASS_SIZE[device.type]))
        if torch.is_grad_enabled() and len(passes) > PASSES_HELD:
            states = [checkpoint(self._run, ids, dropout, use_reentrant=False) for ids in passes]
        else:
            states = [self._run(ids, dropout) for ids in passes]

        # The row of `states` for each piece in text order, and then for each piece of each token.
        lengths = np.array([len(window.ids) for window in windows])
        starts = np.empty_like(lengths)
        starts[order] = lengths[order].cumsum() - lengths[order]
        rows = np.concatenate([at + w.keep for at, w in zip(starts, windows, strict=True)])
        shifts = np.cumsum([0, *(len(doc.ids) for doc in pieces[:-1])])
        first = np.concatenate([doc.first + at for doc, at in zip(pieces, shifts, strict=True)])
        counts = np.concatenate([doc.last - doc.first for doc in pieces])
        bags = counts.cumsum() - counts
        members = rows[np.repeat(first - bags, counts) + np.arange(counts.sum())]
        return functional.embedding_bag(
            torch.from_numpy(members).to(device),
            torch.cat(states),
            torch.from_numpy(bags).to(device),
            mode="mean",
        )

    def _run(self, windows: list[list[int]], dropout: float) -> Tensor:
        model = self._model
        if model.device.type == "cpu" and bert.can_run(model.config):
            return bert.run(model, windows, self._projection(), dropout)
        return padded.run(model, windows, dropout, self.settings.mixed_precision)

    def _projection(self) -> bert.Project:
        if torch.is_grad_enabled():
            if self.settings.mixed_precision and projections.has_bfloat16():
                return projections.in_bfloat16
        elif self.settings.quantize and int8.is_supported():
            with _quantising:
                self._int8 = self._int8 or projections.Int8Projection(self._model)
                return self._int8
        return projections.in_float32


def _fill_passes(windows: list[Window], size: int) -> Iterator[list[list[int]]]:
    batch: list[list[int]] = []
    used = 0
    for window in windows:
        if batch and used + len(window.ids) > size:
            yield batch
            batch, used = [], 0
        batch.append(window.ids)
        used += len(window.ids)
    yield batch
