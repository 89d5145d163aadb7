"""JSON Lines and JSON lists -> values, each with the file and line that it came from."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from spacy_aug.corpus.limits import MAX_NESTING
from spacy_aug.corpus.options import ReadOptions
from spacy_aug.corpus.sources import BOM, SURROGATE, Source, file_source
from spacy_aug.errors import InputError

Row = tuple[str, Any]

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
SPACE = re.compile(r"[ \t\r\n]*")


def read_json_lines(
    path: Path, encoding: str = ReadOptions.encoding
) -> Iterator[tuple[str, dict[str, Any]]]:
    """The origin and the object of each line that is not blank."""
    for origin, line in file_source(Path(path), encoding).lines():
        if line.strip():
            yield origin, as_object(parse_line(line, origin), origin)


def parse_line(line: str, origin: str) -> Any:
    """One line of JSON, within the limits."""
    with _explained(origin):
        value = json.loads(line)
    _check(value, line, origin)
    return value


def as_object(value: Any, origin: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{origin}: expected a JSON object, not {show(value)}.")
    return value


def show(value: Any) -> str:
    """A value as a message quotes it."""
    shown = json.dumps(value, ensure_ascii=False, default=repr)
    return shown if len(shown) <= 80 else f"{shown[:77]}..."


def line_rows(source: Source) -> list[Row]:
    return [(origin, parse_line(line, origin)) for origin, line in source.lines() if line.strip()]


def whole_rows(source: Source) -> list[Row]:
    """The items of a file that is one JSON list, or its one object."""
    text = source.text().removeprefix(BOM)
    with _explained(source.name, whole=True):
        try:
            return list(_scan_items(text, source.name))
        except json.JSONDecodeError:
            # Not a well-formed list: the library gives the object, or names the fault.
            value = json.loads(text)
    _check(value, text, source.name)
    return [(f"{source.name}:1", value)]


def _scan_items(text: str, name: str) -> Iterator[Row]:
    decode = json.JSONDecoder().raw_decode
    position, counted, line, expected = _skip_space(text, 0), 0, 1, "["
    while text.startswith(expected, position):
        start = position = _skip_space(text, position + 1)
        if expected == "[" and text.startswith("]", start):
            break
        value, position = decode(text, start)
        line += text.count("\n", counted, start)
        counted, expected = start, ","
        _check(value, text[start:position], f"{name}:{line}")
        yield f"{name}:{line}", value
        position = _skip_space(text, position)
    if text[position:].strip() != "]":
        raise json.JSONDecodeError("Expecting a list", text, position)


def _skip_space(text: str, position: int) -> int:
    space = SPACE.match(text, position)
    return space.end() if space else position


@contextmanager
def _explained(origin: str, *, whole: bool = False) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except json.JSONDecodeError as error:
        where = f"{origin}:{error.lineno}" if whole else origin
        cause = error.msg.removesuffix(" at")
        raise InputError(f"{where}: invalid JSON at column {error.colno}: {cause}.") from None
    except ValueError:
        raise InputError(f"{origin}: invalid JSON: a number has too many digits.") from None
    except RecursionError:
        raise _too_deep(origin) from None


def _check(value: Any, written: str, origin: str) -> None:
    if written.count("[") + written.count("{") > MAX_NESTING:
        level = [value]
        for _ in range(MAX_NESTING):
            inner = (item.values() if isinstance(item, dict) else item for item in level)
            level = [
                item
                for items in inner
                if not isinstance(items, str)
                for item in items
                if isinstance(item, (dict, list))
            ]
        if level:
            raise _too_deep(origin)
    if ESCAPED_SURROGATE.search(written) and (
        half := SURROGATE.search(json.dumps(value, ensure_ascii=False))
    ):
        raise InputError(
            f"{origin}: {half[0]!a} is half of a surrogate pair, not a character. Mend it."
        )


def _too_deep(origin: str) -> InputError:
    return InputError(
        f"{origin}: JSON may be nested {MAX_NESTING} levels deep, and this is deeper."
    )
