import json
from pathlib import Path

import pytest

from spacy_aug.corpus.options import ReadOptions
from spacy_aug.corpus.read import read_records


@pytest.fixture(scope="session")
def samples():
    """The same three documents in each format."""
    return Path(__file__).parent / "samples"


@pytest.fixture(scope="session")
def ja():
    from spacy_aug.corpus.tokenizer import blank

    return blank("ja")


@pytest.fixture(scope="session")
def en():
    from spacy_aug.corpus.tokenizer import blank

    return blank("en")


@pytest.fixture
def save(tmp_path):
    """Write bytes, a text, or a list of rows as JSON Lines, and return the path."""

    def write(content, name="data.txt"):
        if isinstance(content, list):
            content = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(save):
    """The records of a path or of content, under the given options."""

    def read_content(content, **options):
        path = content if isinstance(content, Path) else save(content)
        return read_records(path, ReadOptions(**options))

    return read_content


@pytest.fixture
def entities(read):
    """For each document, the text and label of each entity."""

    def list_entities(content, **options):
        records = read(content, **options)
        return [[(r.text[s.start : s.end], s.label) for s in r.spans] for r in records]

    return list_entities
