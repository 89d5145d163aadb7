"""Helpers for the tests of the commands and the manual."""

import json
import re
import resource
import shlex
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from typer.testing import CliRunner

from spacy_aug.cli.app import app
from spacy_aug.corpus.tokenizer import blank

ROOT = Path(__file__).parent.parent
NAMES = {"東京": "LOC", "京都": "LOC", "山田": "PER", "青葉電機": "ORG"}


def save_ruler(folder, names=NAMES):
    nlp = blank("ja")
    patterns = [{"label": label, "pattern": name} for name, label in names.items()]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    nlp.to_disk(folder)
    return folder


def run(*args):
    return CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False)


def code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf8"), re.DOTALL)


def shell_examples(page):
    lines = "".join(code_blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [shlex.split(line) for line in lines]


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf8")
    return path


def read_rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


@contextmanager
def full_disk(room):
    """The system refuses to grow any file past `room` bytes."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def kill_midway(args, midway):
    """Start a command as a process, and `kill -9` it as soon as `midway(process)` is true."""
    process = subprocess.Popen([sys.executable, "-m", "spacy_aug", *map(str, args)])
    try:
        deadline = time.monotonic() + 600
        while not midway(process):
            assert process.poll() is None, "the command ended before it could be killed"
            assert time.monotonic() < deadline
            time.sleep(0.02)
    finally:
        process.kill()
        process.wait()
