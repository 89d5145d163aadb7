"""What the user decides where a file cannot say."""

import io
from dataclasses import dataclass
from typing import Literal

from spacy_aug.errors import InputError

FormatName = Literal[
    "spacy", "prodigy", "doccano", "label-studio", "stockmark", "conll", "brat", "docbin"
]
OffsetUnit = Literal["chars", "utf16", "chars-lf", "utf16-lf"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read DATA. None leaves it to the file, and stops where the file is ambiguous."""

    format: FormatName | None = None
    encoding: str = "utf-8"
    offsets: OffsetUnit | None = None
    empty: Literal["keep", "skip"] | None = None
    annotator: str | None = None
    overlaps: Literal["longest", "shortest", "unknown"] | None = None
    discontinuous: Literal["cover", "split", "unknown"] | None = None
    text_key: str | None = None
    tag_column: int | None = None

    def __post_init__(self) -> None:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding=self.encoding)
        except LookupError:
            raise InputError(
                f"--encoding must be a text encoding such as cp932, not {self.encoding!r}."
            ) from None
        if self.tag_column is not None and self.tag_column < 2:
            raise InputError(f"--tag-column must be 2 or more, not {self.tag_column}.")


DEFAULT_OPTIONS = ReadOptions()
