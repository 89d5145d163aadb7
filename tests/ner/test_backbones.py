"""`crf_ner` on top of everything but a plain BERT, and what a saved one records."""

import json
import logging
import shutil
from importlib.metadata import version
from pathlib import Path

import pytest
import spacy

from spacy_aug.corpus.tokenizer import blank
from spacy_aug.errors import InputError

CNN = {
    "@architectures": "spacy.HashEmbedCNN.v2",
    "width": 32,
    "depth": 1,
    "embed_size": 200,
    "window_size": 1,
    "maxout_pieces": 2,
    "subword_features": True,
    "pretrained_vectors": None,
}


@pytest.fixture
def check_round_trip(overfit, sentences, tmp_path):
    def check(nlp):
        overfit(nlp).to_disk(tmp_path / "model")
        texts, expected = zip(*sentences["ja"], ("", []), strict=True)
        docs = spacy.load(tmp_path / "model").pipe(texts)
        assert (
            tuple([(e.start_char, e.end_char, e.label_) for e in d.ents] for d in docs) == expected
        )

    return check


def with_tok2vec(nlp, tok2vec):
    model = {"@architectures": "spacy_aug.CrfTagger.v1", "tok2vec": tok2vec}
    nlp.add_pipe("crf_ner", config={"model": model})
    return nlp


def test_cnn(check_round_trip):
    check_round_trip(with_tok2vec(blank("ja"), CNN))


def test_cnn_listener(check_round_trip):
    nlp = spacy.blank("ja")
    nlp.add_pipe("tok2vec", config={"model": CNN})
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": 32, "upstream": "*"}
    check_round_trip(with_tok2vec(nlp, listener))


def test_transformer_listener(check_round_trip, tiny_encoder):
    nlp = blank("ja")
    nlp.add_pipe("transformer", config={"model": {"name": str(tiny_encoder)}})
    listener = {
        "@architectures": "spacy-transformers.TransformerListener.v1",
        "pooling": {"@layers": "reduce_mean.v1"},
    }
    check_round_trip(with_tok2vec(nlp, listener))


def test_luke_with_mecab(check_round_trip, make_nlp, tiny_luke):
    nlp = make_nlp(name=str(tiny_luke))
    check_round_trip(nlp)
    assert {"fugashi", "unidic-lite"} < set(nlp.meta["requirements"])
    # A rare kanji, the text after a NUL, and the text after the first window all get vectors.
    doc = nlp.make_doc("鑫\x00" + "東京へ行く。" * 40)
    (vectors,) = nlp.get_pipe("crf_ner").model.get_ref("tok2vec").predict([doc])
    assert [token.text for token, row in zip(doc, vectors, strict=True) if not row.any()] == [
        "\x00"
    ]


def test_versions_are_recorded_and_checked(trained, tmp_path, caplog):
    trained.to_disk(tmp_path)
    path = tmp_path / "crf_ner" / "cfg"
    cfg = json.loads(path.read_text())
    assert (cfg["format_version"], cfg["dictionary_version"]) == (1, version("sudachidict-core"))
    path.write_text(json.dumps({**cfg, "dictionary_version": "20200101"}))
    with caplog.at_level(logging.WARNING):
        spacy.load(tmp_path)
    assert "sudachidict-core==20200101" in caplog.text
    path.write_text(json.dumps({**cfg, "format_version": 2}))
    with pytest.raises(InputError, match="format 2"):
        spacy.load(tmp_path)


def test_a_pipeline_stored_in_format_1_gives_its_stored_results(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format-1.tar.xz"), tmp_path, filter="data")
    nlp = spacy.load(
        tmp_path / "model", config={"components.crf_ner.model.tok2vec.quantize": False}
    )
    stored = json.loads((tmp_path / "results.json").read_text("utf8"))
    assert stored
    for text, expected in stored.items():
        found = [[ent.text, ent.label_, ent._.confidence] for ent in nlp(text).ents]
        assert found == [
            [*ent, pytest.approx(confidence, abs=1e-3)] for *ent, confidence in expected
        ]


def test_loading_runs_no_code_from_the_pipeline(trained, tmp_path):
    trained.to_disk(tmp_path)
    encoder = tmp_path / "crf_ner" / "model" / "tok2vec"
    (encoder / "extra.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    for name, classes in {
        "config.json": {"AutoConfig": "extra.Config", "AutoModel": "extra.Model"},
        "tokenizer_config.json": {"AutoTokenizer": ["extra.Tokenizer", "extra.Tokenizer"]},
    }.items():
        settings = json.loads((encoder / name).read_text("utf8"))
        (encoder / name).write_text(json.dumps({**settings, "auto_map": classes}))
    assert spacy.load(tmp_path)("青葉電機が増資した。").ents
    assert not (tmp_path / "ran").exists()
