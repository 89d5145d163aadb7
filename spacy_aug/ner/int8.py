"""Linear layers in 8-bit integers, for prediction on x86 CPUs.

Each token's vector has a scale of its own, so a document's result does not depend on its batch.
"""

import platform
from functools import cache

import numba
import numpy as np
import torch
from numpy.typing import NDArray

from spacy_aug.ner.lattice import Floats

# Without VNNI the CPU adds pairs of products in 16 bits, and 2 * 255 * 63 is what fits.
# All CPUs use this range, so that all give the same entities.
LARGEST_WEIGHT = 63
ZERO = 128


@cache
def is_supported() -> bool:
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return is_x86 and "onednn" in torch.backends.quantized.supported_engines


class Int8Linear:
    """`peaks` is how large each input channel gets.

    A few channels of a transformer are many times larger than the rest, and would take up the
    whole range. Part of their size is moved into the weights (SmoothQuant, Xiao et al. 2023).
    """

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor, peaks: torch.Tensor) -> None:
        smoothing = (peaks / weight.abs().amax(dim=0).clamp_min(1e-6)).sqrt()
        weight = weight * smoothing
        self.shrink = (1 / smoothing).numpy()
        self.scales = weight.abs().amax(dim=1).clamp_min(1e-12) / LARGEST_WEIGHT
        integers = (weight / self.scales[:, None]).round_()
        self.packed = torch.ops.onednn.qlinear_prepack(integers.to(torch.int8), None)
        self.zero_points = torch.zeros(len(weight), dtype=torch.long)
        self.offset = -ZERO * integers.sum(dim=1) * self.scales
        self.bias = bias

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        integers, row_scales = _quantise(x.numpy(), self.shrink)
        y = torch.ops.onednn.qlinear_pointwise.default(
            *(torch.from_numpy(integers), 1.0, 0),
            *(self.packed, self.scales, self.zero_points, self.offset),
            *(1.0, 0, torch.float32, "none", [], ""),
        )
        return torch.addcmul(self.bias, y, torch.from_numpy(row_scales), out=y)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _quantise(x: Floats, shrink: Floats) -> tuple[NDArray[np.uint8], Floats]:
    integers = np.empty(x.shape, dtype=np.uint8)
    scales = np.empty((len(x), 1), dtype=np.float32)
    row = np.empty(len(shrink), dtype=np.float32)
    # Without their sign, floats order as their bits do, and a maximum of integers vectorises.
    bits, top = row.view(np.int32), np.empty(1, dtype=np.int32)
    peak = top.view(np.float32)
    for i in range(len(x)):
        for j in range(len(row)):
            row[j] = x[i, j] * shrink[j]
        largest = np.int32(1 << 23)
        for j in range(len(row)):
            largest = max(largest, np.int32(bits[j] & 0x7FFFFFFF))
        top[0] = largest
        scales[i, 0] = max(peak[0], np.float32(1e-20)) / np.float32(ZERO - 1)
        factor = np.float32(1) / scales[i, 0]
        for j in range(len(row)):
            integers[i, j] = np.int32(row[j] * factor + np.float32(ZERO + 0.5))
    return integers, scales
