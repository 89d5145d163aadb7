"""The output folder of `compare`: its finished cells, and the files that are made from them."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from spacy_aug.errors import InputError
from spacy_aug.output import check_output, write_whole

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Result:
    """What one training run gave. `counts` are right, predicted and labelled, per dev document."""

    scores: dict[str, Any]
    counts: list[list[int]]
    updates: int
    seconds: float


class Store:
    """Every file appears whole, so any number of runs can share the folder with no lock."""

    def __init__(self, folder: Path) -> None:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is not a folder. Choose another output.")
        self.folder = folder

    def load(self, key: str) -> Result | None:
        path = self._cell_path(key)
        if not path.exists():
            return None
        try:
            stored = json.loads(path.read_bytes())
            if (version := stored["format_version"]) == FORMAT_VERSION:
                return Result(**stored["result"])
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{path} is damaged. Delete it, and its cell runs again.") from None
        raise InputError(
            f"{path} has format version {version}, and this release reads {FORMAT_VERSION}. "
            "Upgrade spacy-aug, or choose another output folder."
        )

    def save(self, key: str, result: Result, about: dict[str, Any]) -> None:
        """`about` tells a person which cell this is. It is never read back."""
        stored = {"format_version": FORMAT_VERSION, "cell": about, "result": asdict(result)}
        with write_whole(self._cell_path(key)) as draft:
            draft.write_text(json.dumps(stored, ensure_ascii=False) + "\n", "utf-8")

    def check_report(self, path: Path, *, force: bool, inputs: list[Path | None]) -> None:
        """A file that is still as an earlier run wrote it is ours to replace, with no force."""
        ours = path.is_file() and self._receipt(path).exists()
        check_output(path, force=force or ours, inputs=inputs)

    def write_report(self, path: Path, content: bytes) -> None:
        with write_whole(path) as draft:
            draft.write_bytes(content)
            receipt = self._receipt(draft)
            receipt.parent.mkdir(exist_ok=True)
            receipt.touch()

    def _cell_path(self, key: str) -> Path:
        return self.folder / "cells" / f"{key}.json"

    def _receipt(self, path: Path) -> Path:
        return self.folder / ".written" / file_digest(path)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
