"""What to ask for. Imports nothing heavy, because the command line takes its defaults from here."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from spacy_aug.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Task:
    n: int = 3
    mode: str = "analogy"
    domains: Sequence[str] = ()
    domain_field: str | None = None
    descriptions: Mapping[str, str] = field(default_factory=dict)
    prompt: Path | None = None
    pair_separator: str | None = None
    reasks: int = 2
    seed: int = 0

    def __post_init__(self) -> None:
        if self.n < 1:
            raise InputError(f"n must be 1 or more, not {self.n}.")
        if self.reasks < 0:
            raise InputError(f"reasks must be 0 or more, not {self.reasks}.")
        if self.mode not in ("analogy", "paraphrase"):
            raise InputError(f"mode must be analogy or paraphrase, not {self.mode!r}.")
        if isinstance(self.domains, str):
            raise InputError(f'domains must be a list, such as ["{self.domains}"].')
        if self.domains and self.domain_field:
            raise InputError("Give domains or domain_field, not both.")
        if self.mode == "paraphrase" and (self.domains or self.domain_field):
            raise InputError("A paraphrase stays in its own domain, so it takes no domains.")
        if self.pair_separator == "":
            raise InputError("pair_separator must be the text between the two sentences.")
