"""What `compare` was asked for, checked, as set-ups with their configs."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from spacy.tokens import Doc
from spacy.util import dot_to_object
from thinc.api import Config

from spacy_aug.augment import cutmix, entity_swap
from spacy_aug.augment.ratio import check_ratio
from spacy_aug.errors import InputError
from spacy_aug.experiment.config import (
    PRESETS_OWN,
    augmenter_block,
    build_config,
    chain_blocks,
    default_steps,
    stock_config,
)

WITH_RATIO = {"cutmix": cutmix.NAME, "entity_swap": entity_swap.NAME}
STOCK = "stock"


class Setup(NamedTuple):
    """A row of the table. `ratio` is None for a method that has none."""

    method: str
    ratio: float | None = None

    @property
    def name(self) -> str:
        return self.method if self.ratio is None else f"{self.method} (ratio {self.ratio:g})"


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """What all cells have in common."""

    preset: str
    lang: str
    encoder: str | None = None
    analogies: Path | None = None
    steps: int | None = None
    epochs: int | None = None
    stock_steps: int | None = None
    stock_rate: float | None = None
    overrides: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.steps and self.epochs:
            raise InputError("Give --steps or --epochs, not both.")
        if self.analogies and not self.analogies.is_file():
            raise InputError(f"{self.analogies}: no such file.")
        if self.stock_rate is not None and not 0 < self.stock_rate < math.inf:
            raise InputError(f"--stock-rate must be above 0, not {self.stock_rate}.")

    def config(self, setup: Setup, docs: Sequence[Doc], seed: int) -> Config:
        """The config of one cell. With `epochs`, `cell.fit_schedule` has yet to complete it."""
        parts = setup.method.split("+")
        if "analogy" in parts and not self.analogies:
            raise InputError(f"The method {setup.method} needs --analogies FILE.")
        encoder = self.encoder
        config = build_config(
            docs,
            preset=self.preset,
            lang=self.lang,
            encoder=str(Path(encoder).resolve()) if encoder and Path(encoder).is_dir() else encoder,
            seed=seed,
            steps=self.steps or default_steps(docs),
            augmenter=PRESETS_OWN if "default" in parts else _augmenter(parts, setup.ratio),
            analogies=self.analogies if "analogy" in parts else None,
        )
        if self.epochs:
            config["training"].update(max_epochs=self.epochs, max_steps=0)
        for override in self.overrides:
            _apply(override, config, setup)
        if setup.method == STOCK:
            return stock_config(config, steps=self.stock_steps, rate=self.stock_rate)
        return config


def parse_setups(methods: str, ratios: str) -> list[Setup]:
    """Each method at each ratio, from two lists with commas."""
    try:
        numbers = [float(ratio) for ratio in _items(ratios)]
    except ValueError:
        raise InputError(f"--ratios must be numbers such as 0.5,1, not {ratios!r}.") from None
    numbers = list(dict.fromkeys(map(check_ratio, numbers)))
    setups = []
    for method in _items(methods):
        rest = method.removeprefix("analogy+")
        if set(rest.split("+")) <= WITH_RATIO.keys():
            setups += [Setup(method, ratio) for ratio in numbers]
        elif rest == "default" or method in ("none", "analogy", STOCK):
            setups.append(Setup(method))
        else:
            raise InputError(
                f"--methods has no {method!r}. Choose from none, cutmix, entity_swap, analogy, "
                "default and stock. Join augmenters with +, analogy first, as in analogy+cutmix."
            )
    return setups


def parse_sizes(sizes: str, available: int) -> list[int]:
    """Numbers of documents in rising order, from a list of numbers and percentages."""
    numbers = set()
    for size in _items(sizes):
        if not re.fullmatch(r"\d{1,9}|\d{1,3}(\.\d+)?%", size):
            raise InputError(f"--sizes must be numbers or percentages such as 50%, not {size!r}.")
        number = math.ceil(float(size[:-1]) * available / 100) if "%" in size else int(size)
        if not 0 < number <= available:
            raise InputError(
                f"--sizes must lie between 1 and the {available} training documents that the dev "
                f"data leaves, and {size} does not."
            )
        numbers.add(number)
    return sorted(numbers)


def _items(listed: str) -> list[str]:
    return list(dict.fromkeys(item.strip() for item in listed.split(",")))


def _augmenter(parts: list[str], ratio: float | None) -> dict[str, Any] | None:
    """Ratio 0 is no augmenter, so it shares its cells with `none`."""
    names = [WITH_RATIO[part] for part in parts if ratio and part in WITH_RATIO]
    return chain_blocks(*(augmenter_block(name, ratio=ratio) for name in names))


def _apply(override: str, config: Config, setup: Setup) -> None:
    key, equals, written = override.partition("=")
    section, _, setting = key.rpartition(".")
    if not equals or not section:
        raise InputError(f"--set takes SECTION.KEY=VALUE, not {override!r}.")
    try:
        block = dot_to_object(config, section)
    except KeyError:
        block = None
    if not isinstance(block, dict):
        raise InputError(f"--set {override}: the config of {setup.name} has no [{section}].")
    # spaCy checks the arguments of a function, but would pass over a mistyped plain setting.
    is_call = any(name == "factory" or name.startswith("@") for name in block)
    if setting not in block and not is_call:
        raise InputError(f"--set {override}: [{section}] has only {', '.join(block)}.")
    try:
        block[setting] = json.loads(written)
    except ValueError:
        block[setting] = written
