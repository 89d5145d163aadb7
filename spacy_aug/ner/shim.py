"""Torch modules inside Thinc, stepped by one fused optimizer rather than tensor by tensor."""

import os
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import srsly
import torch
from thinc.api import Optimizer, Shim, torch2xp, xp2torch

from spacy_aug.errors import InputError

if hasattr(os, "register_at_fork"):
    # OpenMP's threads do not survive the fork in `nlp.pipe(n_process=2)`, and would be waited for.
    os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


class TorchShim(Shim, ABC):
    """Holds a module that is built by `initialize` or read from a folder, and so starts as None."""

    def __init__(self, rate_multiplier: float = 1.0) -> None:
        super().__init__(None)
        self.rate_multiplier = rate_multiplier

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write the module into a folder that exists."""

    @abstractmethod
    def load(self, folder: Path) -> None:
        """Read what `save` wrote."""

    @property
    def is_built(self) -> bool:
        return self._model is not None

    def finish_update(self, optimizer: Optimizer) -> None:
        """Take one step with the current settings of Thinc's optimizer, clipping by global norm."""
        if optimizer.use_radam or not optimizer.b2:
            raise InputError('[training.optimizer] must be "Adam.v1" for the layers of spacy_aug.')
        weights = [weight for weight in self._model.parameters() if weight.requires_grad]
        if all(weight.grad is None for weight in weights):
            return
        if self._optimizer is None:
            groups = [{"params": [w for w in weights if (w.ndim > 1) == d]} for d in (True, False)]
            self._optimizer = torch.optim.Adam(groups, fused=True, weight_decay=0.0)
        for group in self._optimizer.param_groups:
            group.update(
                lr=optimizer.learn_rate * self.rate_multiplier,
                betas=(optimizer.b1, optimizer.b2),
                eps=optimizer.eps,
                decoupled_weight_decay=optimizer.L2_is_weight_decay,
            )
        # Biases and normalisation weights, the second group, are not decayed.
        self._optimizer.param_groups[0]["weight_decay"] = optimizer.L2
        if optimizer.grad_clip:
            torch.nn.utils.clip_grad_norm_(weights, optimizer.grad_clip, foreach=True)
        self._optimizer.step()
        self._optimizer.zero_grad()

    def to_device(self, device_type: str, device_id: int) -> None:
        if self.is_built:
            self._model.to("cpu" if device_type == "cpu" else f"cuda:{device_id}")

    def to_bytes(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            if self.is_built:
                self.save(Path(folder))
            return srsly.msgpack_dumps({f.name: f.read_bytes() for f in Path(folder).iterdir()})

    def from_bytes(self, data: bytes) -> "TorchShim":
        if files := srsly.msgpack_loads(data):
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                for name, content in files.items():
                    Path(folder, Path(name).name).write_bytes(content)
                self.load(Path(folder))
        return self


def to_thinc(outputs: Sequence[torch.Tensor]) -> tuple[list[Any], Callable[[Sequence[Any]], None]]:
    """The tensors as Thinc arrays, and the function that backpropagates those arrays' gradients."""

    def backprop(gradients: Sequence[Any]) -> None:
        pairs = [(y, xp2torch(d, device=y.device)) for y, d in zip(outputs, gradients, strict=True)]
        if pairs := [pair for pair in pairs if pair[0].requires_grad]:
            torch.autograd.backward([y for y, _ in pairs], [d for _, d in pairs])

    return [torch2xp(output.detach()) for output in outputs], backprop
