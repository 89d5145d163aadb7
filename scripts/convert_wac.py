"""The Wikipedia Annotated Corpus as published -> the benchmark's three splits.

Needs the `wac` extra. Left out are OPTIONAL spans, tags that name only part of a morpheme, and
entities in an aside that lies inside another entity.
"""

import logging
import random
import re
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from rhoknp import Sentence
from tqdm import tqdm

from spacy_aug.corpus.record import Entity, Record
from spacy_aug.errors import InputError

MARKER = "id/train.id"
TEST_SIZE = 500
ASIDE = re.compile(r"括弧始:(\S+) 括弧終:(\S+) 括弧位置:(\d+)")
# Resolving relations is much of rhoknp's work, and entities do not depend on them.
RELATION = re.compile(r'<rel(?: \w+="[^"\n]*")+/>')


class Passage(NamedTuple):
    text: str
    spans: list[Entity]

    def insert(self, position: int, other: "Passage") -> "Passage":
        """An entity that `other` interrupts grows to contain it, and replaces its entities."""
        size = len(other.text)
        spans = [
            Entity(start + size * (start >= position), end + size * (end > position), label)
            for start, end, label, _ in self.spans
        ]
        if not any(span.start < position < span.end for span in self.spans):
            spans += [Entity(s.start + position, s.end + position, s.label) for s in other.spans]
        return Passage(self.text[:position] + other.text + self.text[position:], sorted(spans))


def read_sentence(knp: str) -> Passage:
    sentence = Sentence.from_knp(RELATION.sub("", knp))
    spans = [
        Entity(entity.morphemes[0].span[0], entity.morphemes[-1].span[1], entity.category.value)
        for entity in sentence.named_entities
        if entity.category.value != "OPTIONAL"
    ]
    return Passage(sentence.text, spans)


def read_document(path: Path) -> Record:
    """Upstream stores a bracketed aside as a sentence after its host. It is put back."""
    sentences: list[Passage] = []
    for knp in re.findall(r".*?^EOS$\n?", path.read_text("utf-8"), re.DOTALL | re.MULTILINE):
        passage = read_sentence(knp)
        if aside := ASIDE.search(knp.partition("\n")[0]):
            opener, closer, position = aside.groups()
            bracketed = Passage(opener + closer, []).insert(len(opener), passage)
            sentences[-1] = sentences[-1].insert(int(position), bracketed)
        else:
            sentences.append(passage)
    document = Passage("", [])
    for sentence in sentences:
        document = document.insert(len(document.text), sentence)
    return Record(document.text, tuple(document.spans), id=path.stem)


def list_splits(root: Path) -> dict[str, list[Path]]:
    """The KNP files of each split. Upstream's dev and test sets together are our dev set."""
    files = {path.stem: path for path in (root / "knp").rglob("*.knp")}
    ids = {
        name: (root / "id" / f"{name}.id").read_text("utf-8").split()
        for name in ("train", "dev", "test")
    }
    if missing := sorted({name for split in ids.values() for name in split} - set(files)):
        raise InputError(f"knp/ lacks {len(missing)} listed documents, such as {missing[0]}.")
    train = ids["train"]
    random.Random(0).shuffle(train)
    splits = {
        "train": train[:-TEST_SIZE],
        "dev": ids["dev"] + ids["test"],
        "test": train[-TEST_SIZE:],
    }
    return {split: [files[name] for name in names] for split, names in splits.items()}


@contextmanager
def open_upstream(source: Path) -> Iterator[Path]:
    """The folder that holds knp/ and id/, at any depth of a folder or an archive."""
    if not source.exists():
        raise InputError(f"{source}: no such file or folder.")
    with tempfile.TemporaryDirectory() as scratch:
        top = source if source.is_dir() else Path(scratch)
        try:
            if zipfile.is_zipfile(source):
                shutil.unpack_archive(source, top, "zip")
            elif source.is_file():
                shutil.unpack_archive(source, top, "tar", filter="data")
        except (shutil.ReadError, tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
            raise InputError(f"{source}: cannot be unpacked. Download it again. {error}") from None
        folders = (path.parent.parent for path in top.rglob(MARKER))
        root = next((folder for folder in folders if (folder / "knp").is_dir()), None)
        if root is None:
            raise InputError(f"{source}: no folder in it holds both knp/ and id/train.id.")
        yield root


def is_upstream(source: Path) -> bool:
    """Whether the folder or archive is this corpus as its makers publish it."""
    if source.is_dir():
        return any(source.rglob(MARKER))
    if zipfile.is_zipfile(source):
        with zipfile.ZipFile(source) as zipped:
            return any(name.endswith(MARKER) for name in zipped.namelist())
    # No other data comes as a tar archive.
    return ".tar" in source.suffixes


def read_splits(source: Path) -> dict[str, list[Record]]:
    # rhoknp warns of each tag that names part of a morpheme. The benchmark leaves those out.
    logging.getLogger("rhoknp").setLevel(logging.ERROR)
    with open_upstream(source) as root:
        return {
            split: [read_document(path) for path in tqdm(files, split, leave=False, disable=None)]
            for split, files in list_splits(root).items()
        }
