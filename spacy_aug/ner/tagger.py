"""`spacy_aug.CrfTagger.v1`: any token-to-vector layer, with the head on top."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from spacy.tokens import Doc
from thinc.api import Model, torch2xp, xp2torch
from thinc.types import Floats2d

from spacy_aug.ner.features import feature_rows
from spacy_aug.ner.head import HeadShim
from spacy_aug.ner.lattice import Floats
from spacy_aug.ner.shim import TorchShim, to_thinc


class Scores(NamedTuple):
    """The arrays that `crf.py` takes, for all the Docs in turn, or their gradients.

    In training, `emissions` can hold several views of the Docs, one after the other.
    """

    emissions: Floats
    transitions: Floats


def build_tagger(
    tok2vec: Model[list[Doc], list[Floats2d]], rate_multiplier: float = 20.0, features: bool = True
) -> Model[list[Doc], Scores]:
    """The head and the transitions learn at `rate_multiplier` times the optimizer's rate."""
    return Model(
        "crf_tagger",
        _forward,
        init=_initialize,
        layers=[tok2vec],
        refs={"tok2vec": tok2vec},
        attrs={"dropout_rate": 0.0, "features": features, "resize_output": _resize},
        shims=[HeadShim(rate_multiplier)],
    )


def is_initialised(model: Model) -> bool:
    return _parts(model)["head"].is_built


def _initialize(model: Model, X: list[Doc], Y: Any = None) -> None:
    tok2vec = model.layers[0].initialize(X=X)
    head: Any = model.shims[0]
    head.build(tok2vec.maybe_get_dim("nO") or tok2vec.predict(X)[0].shape[1], n_labels=0)


def _resize(model: Model, n_labels: int) -> Model:
    head: Any = model.shims[0]
    if head.is_built:
        head.resize(n_labels)
    return model


def _forward(model: Model, docs: list[Doc], is_train: bool) -> tuple[Scores, Callable]:
    """At least one Doc must have a token."""
    head = model.shims[0]._model
    device = head.transitions.device
    lengths = [len(doc) for doc in docs]
    per_doc, backprop_tok2vec = model.layers[0](docs, is_train)
    joined = model.ops.xp.concatenate([vectors for vectors in per_doc if len(vectors)])
    vectors = xp2torch(joined, requires_grad=is_train, device=device)
    rows = torch.from_numpy(feature_rows(docs)).to(device) if model.attrs["features"] else None
    with torch.set_grad_enabled(is_train):
        dropout = model.attrs["dropout_rate"] if is_train else 0.0
        emissions = head(vectors, rows, lengths, dropout)
        arrays, backprop_head = to_thinc([emissions.cpu(), head.transitions.cpu()])

    def backprop(gradients: Scores) -> Any:
        backprop_head(gradients)
        d_joined = torch2xp(cast(torch.Tensor, vectors.grad))
        d_vectors = model.ops.xp.split(d_joined, np.cumsum(lengths)[:-1].tolist())
        return backprop_tok2vec(d_vectors)

    return Scores(*arrays), backprop


def save_tagger(model: Model, folder: Path) -> None:
    """Our own layers write their files directly, as bytes would hold the encoder three times."""
    folder.mkdir()
    for name, part in _parts(model).items():
        if not isinstance(part, TorchShim):
            part.to_disk(folder / name)
        elif part.is_built:
            (folder / name).mkdir()
            part.save(folder / name)


def load_tagger(model: Model, folder: Path) -> None:
    for name, part in _parts(model).items():
        if not isinstance(part, TorchShim):
            part.from_disk(folder / name)
        elif any(folder.iterdir()):
            part.load(folder / name)


def _parts(model: Model) -> dict[str, Any]:
    tok2vec = model.layers[0]
    is_ours = tok2vec.shims and isinstance(tok2vec.shims[0], TorchShim)
    return {"head": model.shims[0], "tok2vec": tok2vec.shims[0] if is_ours else tok2vec}
