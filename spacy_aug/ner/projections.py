"""The ways to apply the encoder's linear layers on a CPU, which is where its time goes."""

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from spacy_aug.ner import bert, int8

Linears = tuple[nn.Linear, ...]


@cache
def has_bfloat16() -> bool:
    """Whether the CPU multiplies bfloat16 in hardware, and no setting caps it below that."""
    return (
        torch.backends.cpu.get_cpu_capability() == "AVX512"
        and torch.cpu._is_avx512_bf16_supported()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )


def _join(layers: Linears, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    weights = [layer.weight.to(dtype) for layer in layers]
    bias = torch.cat([layer.bias for layer in layers]).to(dtype)
    return torch.cat(weights) if len(weights) > 1 else weights[0], bias


def in_float32(x: Tensor, layers: Linears) -> Tensor:
    linear = _OneDnnLinear.apply if int8.is_supported() else functional.linear
    return linear(x, *_join(layers, torch.float32))


def in_bfloat16(x: Tensor, layers: Linears) -> Tensor:
    return functional.linear(x.bfloat16(), *_join(layers, torch.bfloat16))


class _OneDnnLinear(torch.autograd.Function):
    """Torch sends float32 products to MKL, which is slow on AMD's CPUs."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        ctx.save_for_backward(x, weight)
        return _onednn_linear(x, weight, bias)

    @staticmethod
    def backward(ctx: Any, d_y: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x, weight = ctx.saved_tensors
        return _onednn_linear(d_y, weight.T), _onednn_linear(d_y.T, x.T), d_y.sum(dim=0)


def _onednn_linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")


class Int8Projection:
    """The model's linear layers as they are now, quantised."""

    def __init__(self, model: Any) -> None:
        self._quantised: dict[nn.Linear, int8.Int8Linear] = {}
        # Which channels are large depends on the weights far more than on the text, so a fixed
        # spread of pieces finds them, and a saved pipeline needs to carry no sample.
        length = min(64, model.config.max_position_embeddings - bert.first_position(model.config))
        pieces = [i * i * 7 % model.config.vocab_size for i in range(length)]
        bert.run(model, [pieces], self._quantise, dropout=0.0)

    def _quantise(self, x: Tensor, layers: Linears) -> Tensor:
        peaks = x.abs().amax(dim=0)
        peaks = peaks.clamp_min(peaks.median().clamp_min(1e-6))
        self._quantised[layers[0]] = int8.Int8Linear(*_join(layers, torch.float32), peaks)
        return in_float32(x, layers)

    def __call__(self, x: Tensor, layers: Linears) -> Tensor:
        return self._quantised[layers[0]](x)
