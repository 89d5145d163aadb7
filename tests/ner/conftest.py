import pytest
from spacy.training import Example
from thinc.api import Adam, fix_random_seed

from spacy_aug.corpus.docs import make_reference
from spacy_aug.corpus.record import Entity, Record
from spacy_aug.corpus.tokenizer import blank

SENTENCES = {
    "ja": [
        ("青葉電機が増資した。", [(0, 4, "ORG")]),
        ("山田\u3000太郎は\n\n京都へ行った。", [(0, 5, "PER"), (8, 10, "LOC")]),
        ("東京へ行く。" * 3, [(0, 2, "LOC"), (6, 8, "LOC"), (12, 14, "LOC")]),
        ("今日は雨だ。", []),
    ],
    "en": [
        ("Aoba Electric raised capital.", [(0, 13, "ORG")]),
        ("Taro Yamada went to  Kyoto.", [(0, 11, "PER"), (21, 26, "LOC")]),
        ("It rains today.", []),
    ],
}


@pytest.fixture(scope="session")
def sentences():
    return SENTENCES


@pytest.fixture(scope="session")
def make_example():
    def make(nlp, text, spans=(), unknown=()):
        record = Record(text, tuple(Entity(*span) for span in spans), tuple(unknown))
        return Example(nlp.make_doc(text), make_reference(nlp, record))

    return make


@pytest.fixture(scope="session")
def overfit(make_example):
    """Trains a pipeline on the sentences of its language."""

    def train(nlp, updates=60):
        fix_random_seed(0)
        examples = [make_example(nlp, *sentence) for sentence in SENTENCES[nlp.lang]]
        optimizer = nlp.initialize(lambda: examples, sgd=Adam(1e-3, use_averages=False))
        for _ in range(updates):
            nlp.update(examples, sgd=optimizer)
        return nlp

    return train


@pytest.fixture(scope="session")
def make_nlp(tiny_encoder):
    """An untrained pipeline. Keywords go to the encoder, and `pipe` to `crf_ner`."""

    def make(lang="ja", pipe=None, **encoder):
        nlp = blank(lang)
        tok2vec = {"@architectures": "spacy_aug.Encoder.v1", "name": str(tiny_encoder), **encoder}
        nlp.add_pipe("crf_ner", config={"model": {"tok2vec": tok2vec}, **(pipe or {})})
        return nlp

    return make


@pytest.fixture(scope="session")
def trained(make_nlp, overfit):
    return overfit(make_nlp())
