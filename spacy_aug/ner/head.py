"""The layer above the encoder: tag scores from token vectors and lexical features.

Given few labels, an encoder fits the training data before the features have learnt anything. So
each of the two scores the tags by itself, and training asks each to be right alone as well as in
the weighted mean that prediction uses.
"""

from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load, save
from thinc.api import get_torch_default_device
from torch import Tensor, nn
from torch.nn import functional

from spacy_aug.ner.features import ABSENT, TABLE_SIZE
from spacy_aug.ner.shim import TorchShim
from spacy_aug.ner.tags import count_tags

FEATURE_WIDTH = 32
CONTEXT_WIDTH = 128
ENCODER_SHARE = 0.7
# Each feature is dropped this many times as often as a unit of a vector.
FEATURE_DROPOUT = 3
# Under Adam, scaling a weight scales the rate at which it learns.
FEATURE_PACE = 4.0
OWN_WEIGHT_PACE = 0.3


class Head(nn.Module):
    def __init__(self, width: int, n_labels: int) -> None:
        super().__init__()
        tags, inputs = count_tags(n_labels), width + CONTEXT_WIDTH
        self.features = nn.EmbeddingBag(TABLE_SIZE, FEATURE_WIDTH, mode="sum", padding_idx=ABSENT)
        # A feature that training never met adds nothing.
        nn.init.zeros_(self.features.weight)
        self.context = nn.Linear(3 * FEATURE_WIDTH, CONTEXT_WIDTH)
        # A tag's weights are mostly those of its label and of its role (B, I, L or U), so that a
        # rare label's tags learn from each other, and from where all entities start and end.
        self.by_tag = nn.Parameter(torch.zeros(tags, inputs))
        self.by_label = nn.Parameter(torch.zeros(n_labels, inputs))
        self.by_role = nn.Parameter(torch.zeros(4, inputs))
        self.bias = nn.Parameter(torch.zeros(tags))
        self.transitions = nn.Parameter(torch.zeros(tags + 1, tags + 1))

    @property
    def width(self) -> int:
        return self.by_tag.shape[1] - CONTEXT_WIDTH

    def forward(
        self, vectors: Tensor, rows: Tensor | None, lengths: list[int], dropout: float
    ) -> Tensor:
        """(tokens, tags). In training with features, three such views, one below the other."""
        shared = (self.by_label[:, None] + self.by_role).flatten(0, 1)
        weights = OWN_WEIGHT_PACE * self.by_tag + functional.pad(shared, (0, 0, 1, 0))

        def score(x: Tensor, weight: Tensor) -> Tensor:
            return functional.linear(functional.dropout(x, dropout), weight, self.bias)

        encoded = score(vectors, weights[:, : self.width])
        if rows is None:
            return encoded
        lexical = score(self._read_features(rows, lengths, dropout), weights[:, self.width :])
        both = torch.lerp(lexical, encoded, ENCODER_SHARE)
        return torch.cat([both, encoded, lexical]) if torch.is_grad_enabled() else both

    def _read_features(self, rows: Tensor, lengths: list[int], dropout: float) -> Tensor:
        """A convolution over each token and its two neighbours in the same Doc."""
        if dropout:
            rate = 1 - (1 - dropout) ** FEATURE_DROPOUT
            rows = rows.masked_fill(torch.rand(rows.shape, device=rows.device) < rate, ABSENT)
        gaps = np.repeat(np.arange(len(lengths)) + 1, lengths)
        places = torch.from_numpy(np.arange(len(rows)) + gaps).to(rows.device)
        features = FEATURE_PACE * self.features(rows)
        line = features.new_zeros(len(rows) + len(lengths) + 1, FEATURE_WIDTH)
        line = line.index_copy(0, places, features)
        return self.context(torch.cat([line[places - 1], features, line[places + 1]], dim=1)).relu()


class HeadShim(TorchShim):
    def build(self, width: int, n_labels: int) -> None:
        self._model = Head(width, n_labels).to(get_torch_default_device())
        self._optimizer = None

    def resize(self, n_labels: int) -> None:
        """Make room for more labels, keeping what was learnt about the others."""
        old = self._model.state_dict()
        self.build(self._model.width, n_labels)
        new = self._model.state_dict()
        kept = torch.tensor([*range(len(old["bias"])), -1])
        new["transitions"][kept[:, None], kept] = old.pop("transitions")
        for name, weight in old.items():
            new[name][: len(weight)] = weight

    def save(self, folder: Path) -> None:
        (folder / "head.safetensors").write_bytes(save(self._model.state_dict()))

    def load(self, folder: Path) -> None:
        state = load((folder / "head.safetensors").read_bytes())
        n_labels, inputs = state["by_label"].shape
        self.build(inputs - CONTEXT_WIDTH, n_labels)
        self._model.load_state_dict(state)
