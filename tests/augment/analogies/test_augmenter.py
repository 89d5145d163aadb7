"""`spacy_aug.analogy.v1`, through real configs."""

import pytest
import spacy

from spacy_aug.augment.analogy import create_augmenter
from spacy_aug.corpus.read import read_docs
from spacy_aug.corpus.record import text_id
from spacy_aug.corpus.write import write_docs
from spacy_aug.errors import InputError

READERS = ["spacy.Corpus.v1", "spacy_aug.Corpus.v1"]


def line(name, verb, label="PER", **more):
    spans = [{"start": 0, "end": len(name), "label": label}]
    return {"text": f"{name} {verb}. Then it rained.", "spans": spans, **more}


SOURCES = [line(name, "sang", id=str(i)) for i, name in enumerate(["Ann", "Bob", "Cy"])]
ANALOGIES = [line(f"N{i}{j}", "swam", source_id=i) for i in range(3) for j in range(2)]


@pytest.fixture
def load(write, tmp_path):
    """A pipeline and its training corpus, from a config with this augmenter block."""

    def load(block, sources=SOURCES, dev=(), reader=READERS[1], limit=0, before=None):
        train = tmp_path / "train.spacy"
        write_docs(read_docs(write("train.jsonl", sources), spacy.blank("en")), train)
        block = {"@augmenters": "spacy_aug.analogy.v1", "path": "${paths.train}", **block}
        if before:
            block = {"@augmenters": "spacy_aug.chain.v1", "*": {"a": before, "b": block}}
        corpus = {"@readers": reader, "path": "${paths.train}", "limit": limit, "augmenter": block}
        paths = {"train": str(train), "dev": str(write("dev.jsonl", dev)) if dev else None}
        config = {"paths": paths, "corpora": {"train": corpus}}
        nlp = spacy.blank("en", config=config)
        corpus = nlp.config.interpolate()["corpora"]["train"]
        return nlp, spacy.registry.resolve({"train": corpus})["train"]

    return load


def names(nlp, corpus):
    return sorted(example.reference.ents[0].text for example in corpus(nlp))


@pytest.mark.parametrize("reader", READERS)
def test_only_analogies_of_the_documents_trained_on_are_used(load, write, reader):
    block = {"analogies": str(write("a.jsonl", ANALOGIES))}
    assert names(*load(block, reader=reader, limit=1)) == ["Ann", "N00", "N01"]
    held_out = load(block | {"n": 1}, SOURCES[1:], dev=SOURCES[:1], reader=reader)
    assert names(*held_out) == ["Bob", "Cy", "N10", "N20"]


def test_analogies_are_built_once(load, write):
    nlp, corpus = load({"analogies": str(write("a.jsonl", ANALOGIES))})
    one, two = ([example.reference for example in corpus(nlp)] for _ in range(2))
    assert len(one) == 9
    assert set(map(id, one)) == set(map(id, two))


def test_a_copy_of_a_dev_document_is_left_out(load, write):
    block = {"analogies": str(write("a.jsonl", ANALOGIES))}
    assert names(*load(block, dev=[line("n00", "swam")], limit=1)) == ["Ann", "N01"]


def test_the_hash_outranks_the_id(load, write, caplog):
    lines = [
        line("Stale", "swam", source_id="0", source_hash=text_id("An earlier text.")),
        line("Moved", "swam", source_id="9", source_hash=text_id(SOURCES[0]["text"])),
    ]
    assert names(*load({"analogies": str(write("a.jsonl", lines))}, limit=1)) == ["Ann", "Moved"]
    assert "1 analogies are left out" in caplog.text


@pytest.mark.parametrize(
    ("lines", "corpus", "message"),
    [
        ([line("X", "swam", source_id="9")], {}, "none of these analogies"),
        ([line("X", "swam")], {}, 'a.jsonl:1: an analogy needs a "source_id"'),
        (ANALOGIES, {"dev": [line("Di", "sang", id="0")]}, "have the id '0'"),
        (ANALOGIES, {"sources": [*SOURCES, line("Di", "ran", id="0")], "limit": 2}, "id '0'"),
        ([line(f"X{i}", "fell", "ORG", source_id=i % 3) for i in range(6)], {}, "another corpus"),
    ],
)
def test_doubtful_links_stop_the_run(load, write, lines, corpus, message):
    with pytest.raises(InputError, match=message):
        names(*load({"analogies": str(write("a.jsonl", lines))}, **corpus))


@pytest.mark.parametrize("reader", READERS)
def test_an_llm_is_asked_once_and_only_when_the_corpus_is_read(load, service, llm, reader):
    nlp, corpus = load({"llm": llm, "n": 2}, reader=reader, limit=2)
    assert not service.calls
    for _ in range(2):
        assert names(nlp, corpus) == ["Ann"] * 3 + ["Bob"] * 3
    assert len(names(*load({"llm": llm, "n": 2}, reader=reader, limit=2))) == 6
    assert len(service.calls) == 2
    assert "Cy" not in str([call.prompt for call in service.calls])


def test_an_earlier_step_of_a_chain_costs_nothing(load, service, llm):
    mix = {"@augmenters": "spacy_aug.cutmix.v1", "path": "${paths.train}", "ratio": 3}
    nlp, corpus = load({"llm": llm, "task": {"n": 1, "mode": "paraphrase"}}, before=mix)
    assert [len(list(corpus(nlp))) for _ in range(3)] == [3 + 9 + 3] * 3
    assert len(service.calls) == 3


def test_a_saved_pipeline_holds_no_key_and_loads_for_free(load, service, monkeypatch, tmp_path):
    monkeypatch.setenv("GEMINI_API_KEY", "secret-1234")
    service.key = "secret-1234"
    nlp, corpus = load({"llm": {}})
    nlp.to_disk(tmp_path / "model")
    assert b"secret-1234" not in spacy.load(tmp_path / "model").to_bytes()
    assert not service.calls
    assert len(names(nlp, corpus)) == 12


def test_training_stops_when_nothing_is_accepted(load, service, llm):
    service.answer = lambda call: "No."
    with pytest.raises(InputError, match="No analogy was accepted"):
        names(*load({"llm": llm}))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "either `analogies`"),
        ({"analogies": "a.jsonl", "llm": {}}, "either `analogies`"),
        ({"analogies": "nowhere.jsonl"}, "nowhere.jsonl: no such file"),
        ({"llm": {"api_key": "secret"}}, "no setting 'api_key'.*Keys belong in the environment"),
        ({"llm": {"base_url": "http://me:secret@127.0.0.1"}}, "no user, password or query"),
        ({"llm": {"concurrency": "secret"}}, "concurrency: .*integer"),
        ({"llm": {}, "n": 0}, "n must be 1 or more"),
        ({"llm": {}, "task": {"mode": "paraphrase", "domains": ["law"]}}, "takes no domains"),
    ],
)
def test_bad_settings(sample_path, settings, message):
    with pytest.raises(InputError, match=message) as caught:
        create_augmenter(sample_path, **settings)
    assert "secret" not in str(caught.value)
