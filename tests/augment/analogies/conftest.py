import json

import pytest

from tests.llm.conftest import llm, service  # noqa: F401


@pytest.fixture
def write(tmp_path):
    """Write objects as JSON Lines, and give the path."""

    def write(name, lines):
        path = tmp_path / name
        path.write_text("".join(json.dumps(line) + "\n" for line in lines), "utf8")
        return path

    return write
