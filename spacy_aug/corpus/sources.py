"""Files, folders and ZIP files -> named sources of lines or bytes."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from spacy_aug.corpus.limits import MAX_FILE_BYTES, MAX_LINE_CHARS
from spacy_aug.errors import InputError

SURROGATE = re.compile("[\ud800-\udfff]")
BOM = "\ufeff"


@dataclass(frozen=True)
class Source:
    """A file on disk or in a ZIP file."""

    name: str
    size: int
    opener: Callable[[], IO[bytes]]
    encoding: str

    @property
    def path(self) -> PurePosixPath:
        """The name, with its suffix in lower case."""
        path = PurePosixPath(self.name)
        return path.with_suffix(path.suffix.lower())

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self.opener() as stream:
                yield stream
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
            raise InputError(f"{self.name}: cannot be unpacked: {error}.") from None
        except UnicodeError:
            raise self._wrong_encoding(self.name) from None

    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(4096)

    def lines(self) -> Iterator[tuple[str, str]]:
        """Each line's origin and text, without its line break or a byte-order mark."""
        for origin, line in self.lines_or_faults():
            if isinstance(line, InputError):
                raise line
            yield origin, line

    def lines_or_faults(self) -> Iterator[tuple[str, str | InputError]]:
        """The same, with the error in place of a line that is too long or wrongly encoded."""
        with self.open() as stream, self._decode(stream, newline=None) as text:
            pieces = iter(partial(text.readline, MAX_LINE_CHARS + 1), "")
            for number, piece in enumerate(pieces, 1):
                origin, line = f"{self.name}:{number}", piece.removesuffix("\n")
                if len(line) > MAX_LINE_CHARS:
                    rule = f"a line may have {MAX_LINE_CHARS:,} characters, and this one has more"
                    yield origin, InputError(f"{origin}: {rule}. Put one document on each line.")
                    next((rest for rest in pieces if rest.endswith("\n")), None)
                elif SURROGATE.search(line):
                    yield origin, self._wrong_encoding(origin)
                else:
                    yield origin, line.removeprefix(BOM)

    def text(self) -> str:
        """The whole text as it is, with its line breaks and byte-order mark."""
        check_size(self.name, self.size)
        with self.open() as stream, self._decode(stream, newline="") as decoded:
            text = decoded.read()
        if bad := SURROGATE.search(text):
            line = text.count("\n", 0, bad.start()) + 1
            raise self._wrong_encoding(f"{self.name}:{line}")
        return text

    def _decode(self, stream: IO[bytes], *, newline: str | None) -> io.TextIOWrapper:
        # Undecodable bytes become surrogates, so that the error can name their line.
        return io.TextIOWrapper(stream, self.encoding, "surrogateescape", newline)

    def _wrong_encoding(self, origin: str) -> InputError:
        return InputError(
            f"{origin}: this is not {self.encoding} text. Name the file's encoding with "
            "--encoding, such as cp932 (Shift_JIS) or utf-16."
        )


def check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"{name}: holds more than {MAX_FILE_BYTES // 2**20} MiB, the most that is read whole. "
            "Split it into several files in a folder."
        )


def file_source(path: Path, encoding: str) -> Source:
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    if not path.is_file():
        raise InputError(f"{path}: this is not a regular file.")
    return Source(path.as_posix(), path.stat().st_size, lambda: path.open("rb"), encoding)


def find_sources(path: Path, encoding: str) -> Iterator[list[Source]]:
    """The files at `path` in name order, hidden ones aside. Each ZIP file is a list of its own."""
    paths = [path]
    if path.is_dir():
        found = (file for file in sorted(path.rglob("*")) if file.is_symlink() or not file.is_dir())
        paths = [file for file in found if not _is_hidden(file.relative_to(path).parts)]
    sources = [file_source(file, encoding) for file in paths]
    yield [source for source in sources if not is_zip(source)]
    for source in filter(is_zip, sources):
        with source.open() as stream, zipfile.ZipFile(stream) as archive:
            yield _list_members(source, archive)


def is_zip(source: Source) -> bool:
    return source.head().startswith((b"PK\x03\x04", b"PK\x05\x06"))


def _list_members(source: Source, archive: zipfile.ZipFile) -> list[Source]:
    members = sorted(archive.infolist(), key=lambda member: member.filename.split("/"))
    check_size(source.name, sum(member.file_size for member in members))
    if any(member.flag_bits & 1 for member in members):
        raise InputError(f"{source.name}: this ZIP file is encrypted. Unpack it first.")
    return [
        Source(
            f"{source.name}/{member.filename}",
            member.file_size,
            partial(archive.open, member),
            source.encoding,
        )
        for member in members
        if not member.is_dir() and not _is_hidden(PurePosixPath(member.filename).parts)
    ]


def _is_hidden(parts: tuple[str, ...]) -> bool:
    return any((part.startswith(".") and part != "..") or part == "__MACOSX" for part in parts)
