"""What every registered augmenter promises, under both readers."""

import random
from importlib.metadata import distribution

import pytest
import spacy
from spacy.training import Corpus

from spacy_aug.augment.reader import create_reader
from spacy_aug.corpus.docs import record_of
from spacy_aug.corpus.read import read_records

NAMES = [e.name for e in distribution("spacy-aug").entry_points.select(group="spacy_augmenters")]
LIMIT = 8
ATTRS = ["ORTH", "SPACY", "NORM", "TAG", "POS", "LEMMA", "MORPH", "ENT_IOB", "SENT_START"]


def block(name, path, analogies):
    if name == "spacy_aug.chain.v1":
        steps = {step: block(step, path, analogies) for step in NAMES if step != name}
        return {"@augmenters": name, "*": steps}
    extra = {"analogies": str(analogies)} if name == "spacy_aug.analogy.v1" else {}
    return {"@augmenters": name, "path": str(path), **extra}


def names_in(records):
    return {(r.text[s.start : s.end], s.label) for r in records for s in r.spans}


@pytest.mark.parametrize("reader", [Corpus, create_reader], ids=["stock", "ours"])
@pytest.mark.parametrize("name", NAMES)
def test_promises(nlp, save, sample_path, name, reader):
    corpus = read_records(sample_path)[:30]
    path, analogies = save(corpus), sample_path.with_name("sample_analogies.jsonl")

    def one_pass():
        augmenter = spacy.registry.resolve({"a": block(name, path, analogies)})["a"]
        return list(reader(path, limit=LIMIT, augmenter=augmenter)(nlp))

    state = random.getstate()
    examples = one_pass()
    assert random.getstate() == state
    records = [record_of(example.y) for example in examples]
    assert records == [record_of(example.y) for example in one_pass()]

    trained_on = corpus[:LIMIT]
    assert len(records) > LIMIT
    assert all(record in records for record in trained_on)

    ids = {record.id for record in trained_on}
    allowed = [*trained_on, *(r for r in read_records(analogies) if r.meta["source_id"] in ids)]
    assert names_in(records) <= names_in(allowed)
    assert set("".join(r.text for r in records)) <= set("".join(r.text for r in allowed))
    assert not any(record.unknown for record in records)

    for example in examples:
        assert example.x is not example.y
        assert example.x.to_array(ATTRS).tolist() == nlp(example.y.text).to_array(ATTRS).tolist()
