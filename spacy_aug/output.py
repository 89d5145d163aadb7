"""Outputs that appear whole or not at all, and never cost the user an existing file."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from spacy_aug.errors import InputError


def check_output(path: Path, *, force: bool, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse an output that is, holds or lies in an input, or that exists without `force`."""
    if not path.exists():
        return
    for source in inputs:
        if source and source.exists():
            source = source.resolve()
            holds = any(path.samefile(place) for place in (source, *source.parents))
            if holds or path.resolve().is_relative_to(source):
                raise InputError(
                    f"{path}: writing here would replace the input {source}. Choose another output."
                )
    if not force:
        raise InputError(f"{path} already exists. Pass --force to replace it.")


@contextmanager
def write_whole(path: Path, *, folder: bool = False) -> Iterator[Path]:
    """Yield a hidden path beside `path` to write at, and move it to `path` if all goes well.

    The caller creates the file, or with `folder` the folder, at the yielded path.
    """
    if path.exists() and not (path.is_dir() if folder else path.is_file()):
        raise InputError(
            f"{path} is not a {'folder' if folder else 'file'}. Choose another output."
        )
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as scratch:
        draft = Path(scratch, path.name)
        yield draft
        earlier = Path(scratch, f"{path.name}.earlier")
        try:
            if path.is_dir():
                path.rename(earlier)  # A rename cannot replace a folder that has content.
            draft.replace(path)
        finally:
            if earlier.exists() and not path.exists():
                earlier.rename(path)
