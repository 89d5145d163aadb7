"""The encoder's own forward pass over padded windows: for GPUs, and for any architecture."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from spacy_aug.ner.projections import has_bfloat16

# Not cuDNN's, which plans each new shape of batch for ten times as long as an update takes.
ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def run(model: Any, windows: Sequence[list[int]], dropout: float, mixed_precision: bool) -> Tensor:
    """The last hidden state, a row for each piece of each window in turn.

    Any `dropout` above zero turns on the rates in the model's own configuration.
    """
    device = model.device
    lengths = np.array([len(window) for window in windows])
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.full(mask.shape, model.config.pad_token_id or 0)
    ids[mask] = np.concatenate(windows)
    if model.training != (dropout > 0):
        model.train(dropout > 0)
    if device.type == "cuda":
        in_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        in_bfloat16 = has_bfloat16() and torch.is_grad_enabled()
    with (
        torch.autocast(device.type, torch.bfloat16, enabled=mixed_precision and in_bfloat16),
        sdpa_kernel(ATTENTION),
    ):
        states = model(
            input_ids=torch.from_numpy(ids).to(device),
            attention_mask=torch.from_numpy(mask).long().to(device),
        ).last_hidden_state
    return states.flatten(0, 1)[torch.from_numpy(np.flatnonzero(mask)).to(device)].float()
