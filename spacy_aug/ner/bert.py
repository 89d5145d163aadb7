"""The forward pass of BERT and its relatives on a CPU, over windows laid end to end.

The weights are those of the Hugging Face module. Nothing is padded to the longest window: only
attention needs to know where a window ends.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import groupby
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

# Applies one or more linear layers to the same input, and joins their outputs.
Project = Callable[[Tensor, tuple[nn.Linear, ...]], Tensor]

ROBERTA_TYPES = ("roberta", "xlm-roberta", "camembert", "luke")
# oneDNN compiles and keeps a kernel for each shape, so the number of rows is rounded up.
ROW_MULTIPLE = 16


def can_run(config: Any) -> bool:
    return (
        config.model_type in ("bert", *ROBERTA_TYPES)
        and getattr(config, "position_embedding_type", "absolute") == "absolute"
        and not getattr(config, "is_decoder", False)
    )


def first_position(config: Any) -> int:
    return config.pad_token_id + 1 if config.model_type in ROBERTA_TYPES else 0


def run(model: Any, windows: Sequence[list[int]], project: Project, dropout: float) -> Tensor:
    """The last hidden state, a row for each piece of each window in turn."""
    lengths = [len(window) for window in windows]
    used = sum(lengths)
    spare = -used % ROW_MULTIPLE if used > 4 * ROW_MULTIPLE else 0
    ids = np.concatenate([*windows, np.zeros(spare, dtype=np.int64)])
    positions = np.concatenate([*map(np.arange, lengths), np.zeros(spare, dtype=np.int64)])
    runs = [(len(list(equal)), length) for length, equal in groupby(lengths)]

    embed = model.embeddings
    x = embed.word_embeddings(torch.from_numpy(ids)) + embed.token_type_embeddings.weight[0]
    x += embed.position_embeddings(torch.from_numpy(positions + first_position(model.config)))
    x = drop(embed.LayerNorm(x), dropout)
    for layer in model.encoder.layer:
        attention, mix = layer.attention.self, layer.attention.output
        qkv = project(x, (attention.query, attention.key, attention.value))
        y = _attend(qkv, runs, spare, model.config.num_attention_heads)
        x = mix.LayerNorm(x + drop(project(y, (mix.dense,)), dropout))
        y = layer.intermediate.intermediate_act_fn(project(x, (layer.intermediate.dense,)))
        x = layer.output.LayerNorm(x + drop(project(y, (layer.output.dense,)), dropout))
    return x[:used]


def _attend(qkv: Tensor, runs: list[tuple[int, int]], spare: int, heads: int) -> Tensor:
    """Self-attention within each window. A run of windows of one length goes through at once."""
    *parts, rest = qkv.float().split([*(count * length for count, length in runs), spare])
    outputs = []
    for part, (count, length) in zip(parts, runs, strict=True):
        query, key, value = part.view(count, length, 3, heads, -1).unbind(2)
        output = functional.scaled_dot_product_attention(
            query.transpose(1, 2), key.transpose(1, 2), value.transpose(1, 2)
        )
        outputs.append(output.transpose(1, 2).reshape(count * length, -1))
    return torch.cat([*outputs, rest.new_zeros(spare, qkv.shape[1] // 3)])


def drop(x: Tensor, rate: float) -> Tensor:
    """Dropout by a random stretch of one fixed mask: drawing a fresh one is slow on a CPU."""
    if not rate:
        return x
    mask = _mask(rate, x.numel().bit_length() + 1)
    start = int(torch.randint(len(mask) - x.numel(), ()))
    return x * mask[start : start + x.numel()].view(x.shape)


@cache
def _mask(rate: float, bits: int) -> Tensor:
    noise = torch.rand(2**bits, generator=torch.Generator().manual_seed(bits))
    return (noise >= rate) / (1 - rate)
