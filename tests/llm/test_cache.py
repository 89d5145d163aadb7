import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from spacy_aug.errors import InputError
from spacy_aug.llm.cache import Cache, request_key
from spacy_aug.llm.messages import Reply, Request
from spacy_aug.llm.settings import LLMSettings

STORED = Path(__file__).parent / "cache_v1.sqlite"


def test_a_stored_cache_still_answers_its_request(tmp_path):
    settings = LLMSettings(model="local", base_url="http://127.0.0.1:8080")
    key = request_key(Request("Rewrite.", "東京", {"type": "object"}), settings)
    with closing(Cache(Path(shutil.copy(STORED, tmp_path)))) as cache:
        assert cache.get(key) == Reply("complete", "大阪", 10, 7)


def test_the_first_final_reply_stays(tmp_path):
    with closing(Cache(tmp_path / "cache")) as cache:
        cache.put("key", Reply("cut at the token limit", "ha"))
        assert cache.get("key") is None
        cache.put("key", Reply("complete", "half \ud800"))
        assert cache.put("key", Reply("complete", "other")).text == "half \ud800"


def test_other_formats_and_other_files_are_refused_and_left_alone(tmp_path):
    newer = Path(shutil.copy(STORED, tmp_path))
    with closing(sqlite3.connect(newer)) as database:
        database.execute("PRAGMA user_version = 2")
    notes = tmp_path / "notes.txt"
    notes.write_text("Not a database. " * 20)
    for path, cause in (newer, "format 2, not 1"), (notes, "not a database"):
        before = path.read_bytes()
        with pytest.raises(InputError, match=cause):
            Cache(path)
        assert path.read_bytes() == before
