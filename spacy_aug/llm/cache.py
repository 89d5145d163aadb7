"""Replies on disk, in one SQLite file that threads and processes can share."""

import hashlib
import json
import sqlite3
import threading
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from spacy_aug.errors import InputError
from spacy_aug.llm.messages import Reply, Request
from spacy_aug.llm.settings import LLMSettings

FORMAT_VERSION = 1


def request_key(request: Request, settings: LLMSettings) -> str:
    """A hash of everything that shapes a reply.

    `max_output_tokens` can only cut a reply, and a cut one is never reused. So it is left out,
    and raising it costs only the replies that were cut.
    """
    model = [settings.provider, settings.address, settings.model_name, settings.thinking_level]
    content = [request.system, request.prompt, request.schema, request.seed]
    return hashlib.sha256(json.dumps(model + content).encode()).hexdigest()[:32]


class Cache:
    """Holds JSON and nothing else, so opening another person's cache runs no code."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
        try:
            self._db = sqlite3.connect(
                path, timeout=60, isolation_level=None, check_same_thread=False
            )
        except sqlite3.Error as error:
            raise self._unusable(error) from None
        try:
            self._prepare()
        except InputError:
            self.close()
            raise

    def _prepare(self) -> None:
        self._run("BEGIN IMMEDIATE")
        if not self._run("SELECT name FROM sqlite_master"):
            self._run("CREATE TABLE replies (key TEXT PRIMARY KEY, final INTEGER, reply TEXT)")
            self._run(f"PRAGMA user_version = {FORMAT_VERSION}")
        self._run("COMMIT")
        [(version,)] = self._run("PRAGMA user_version")
        if version != FORMAT_VERSION:
            raise self._unusable(f"it has format {version}, not {FORMAT_VERSION}")
        # A commit then takes a tenth of the time. The mode is stored in the file, so it does no
        # harm if another process holds the lock just now.
        with suppress(InputError):
            self._run("PRAGMA journal_mode = WAL")

    def get(self, key: str) -> Reply | None:
        """The final reply to a request, if there is one."""
        rows = self._run("SELECT reply FROM replies WHERE key = ? AND final", key)
        try:
            return Reply(**json.loads(rows[0][0])) if rows else None
        except (TypeError, ValueError):
            raise self._unusable(f"the entry {key} is damaged") from None

    def put(self, key: str, reply: Reply) -> Reply:
        """Commit a reply. The first final one stays and is returned, so that processes agree."""
        self._run(
            "INSERT INTO replies VALUES (?, ?, ?) ON CONFLICT (key) "
            "DO UPDATE SET final = excluded.final, reply = excluded.reply WHERE NOT final",
            key,
            reply.final,
            json.dumps(asdict(reply)),
        )
        return self.get(key) or reply

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _run(self, statement: str, *values: Any) -> list[Any]:
        try:
            with self._lock:
                return self._db.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            raise self._unusable(error) from None

    def _unusable(self, cause: object) -> InputError:
        return InputError(f"{self.path}: cannot use this cache: {cause}. Set another `cache`.")
