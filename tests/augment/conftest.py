import pytest
import spacy
from spacy.util import resolve_dot_names

from spacy_aug.corpus.docs import make_reference
from spacy_aug.corpus.record import Entity, Record
from spacy_aug.corpus.tokenizer import blank
from spacy_aug.corpus.write import write_docs


@pytest.fixture(scope="session")
def nlp():
    return blank("ja")


@pytest.fixture
def save(nlp, tmp_path):
    """Write Records as a DocBin."""

    def save(records, name="train.spacy"):
        write_docs([make_reference(nlp, record) for record in records], tmp_path / name)
        return tmp_path / name

    return save


@pytest.fixture
def numbered():
    """Two-sentence Records, in which the name and both sentences show the document's number."""

    def numbered(count):
        return [
            Record(f"{i:03}社が増資した。{i:03}日に発表した。", (Entity(0, 4, "ORG"),))
            for i in range(count)
        ]

    return numbered


@pytest.fixture
def from_config(nlp):
    """The readers that a config's text defines."""

    def from_config(text, path, names=("corpora.train",)):
        config = spacy.util.load_config_from_str(text).merge({"paths": {"train": str(path)}})
        return resolve_dot_names(config.interpolate(), list(names))

    return from_config
