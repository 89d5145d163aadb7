import numpy as np
import pytest
import spacy
import torch
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st
from thinc.api import Adam, set_dropout_rate

from spacy_aug.corpus.tokenizer import blank
from spacy_aug.errors import InputError
from spacy_aug.ner import bert, encoder, padded, projections
from spacy_aug.ner.checkpoint import load_encoder
from spacy_aug.ner.wordpieces import Splitter

SHAPE = {
    "vocab_size": 50,
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 64,
    "initializer_range": 0.2,
}
WINDOWS = [[2, 7, 3], [2, 9, 3], list(range(2, 50)), list(range(40, 10, -1))]


def random_model(kind):
    torch.manual_seed(0)
    extra = {"entity_vocab_size": 2} if kind == "luke" else {}
    config = transformers.AutoConfig.for_model(kind, **SHAPE, **extra)
    return transformers.AutoModel.from_config(config).eval()


def relative_error(ours, theirs):
    return float((ours - theirs).norm() / theirs.norm())


@pytest.mark.parametrize("kind", ["bert", *bert.ROBERTA_TYPES])
@pytest.mark.parametrize(
    ("project", "tolerance"), [(projections.in_float32, 1e-4), (projections.in_bfloat16, 0.05)]
)
def test_packed_pass_and_its_gradients_match_transformers(kind, project, tolerance):
    model = random_model(kind)
    weights = [model.encoder.layer[0].attention.self.query.weight, model.embeddings.LayerNorm.bias]
    ours = bert.run(model, WINDOWS, project, dropout=0.0)
    theirs = padded.run(model, WINDOWS, dropout=0.0, mixed_precision=False)
    assert relative_error(ours.detach(), theirs.detach()) < tolerance
    push = torch.randn(ours.shape)
    gradients = (torch.autograd.grad(output, weights, push) for output in (ours, theirs))
    assert all(relative_error(a, b) < tolerance for a, b in zip(*gradients, strict=True))


@pytest.mark.skipif(not projections.int8.is_supported(), reason="int8 needs an x86 CPU")
@torch.no_grad()
def test_int8_is_close_and_independent_of_the_batch():
    model = random_model("xlm-roberta")
    int8 = projections.Int8Projection(model)
    together = bert.run(model, WINDOWS, int8, 0.0)
    assert 0 < relative_error(together, bert.run(model, WINDOWS, projections.in_float32, 0.0)) < 0.1
    alone = torch.cat([bert.run(model, [window], int8, 0.0) for window in WINDOWS])
    assert relative_error(alone, together) < 1e-3


def test_dropout_drops_its_share_and_differs_between_calls():
    first, second = (bert.drop(torch.ones(100, 100), 0.25) for _ in range(2))
    assert float((first == 0).float().mean()) == pytest.approx(0.25, abs=0.02)
    assert float(first.mean()) == pytest.approx(1, abs=0.03)
    assert not first.equal(second)


@pytest.fixture(scope="module")
def tokenizer(tiny_encoder):
    return load_encoder(tiny_encoder)[0]


@settings(deadline=None, derandomize=True)
@given(length=st.integers(0, 300), window=st.integers(3, 40), overlap=st.integers(0, 40))
def test_windows_keep_each_piece_once_and_fit(tokenizer, length, window, overlap):
    splitter = Splitter(tokenizer, window=window, overlap=overlap)
    ids = list(range(100, 100 + length))
    windows = splitter.windows(ids)
    assert [w.ids[i] for w in windows for i in w.keep] == ids
    assert all(len(w.ids) <= window for w in windows)
    assert all(w.keep.start > splitter.overlap // 2 for w in windows[1:])


def test_each_token_gets_the_mean_of_its_own_pieces(tiny_encoder):
    nlp = blank("ja")
    docs = [nlp(text) for text in ("東京の\n会社 [SEP]", "", "京都")]
    layer = encoder.build_encoder(str(tiny_encoder), quantize=False).initialize()
    vectors = layer.predict(docs)
    assert [len(rows) for rows in vectors] == [len(doc) for doc in docs]
    tokenizer, model = load_encoder(tiny_encoder)
    inputs = tokenizer(docs[0].text, return_tensors="pt", split_special_tokens=True)
    states = model(**inputs).last_hidden_state[0].detach().numpy()
    expected = [states[1:3].mean(0), states[3], 0 * states[0], states[4:6].mean(0), states[6]]
    np.testing.assert_allclose(vectors[0][:5], expected, atol=1e-4)


def test_a_batch_too_large_to_hold_gets_the_same_gradients(tiny_encoder, monkeypatch):
    docs = [blank("ja")("東京の会社が増資した。" * 300)]
    gradients = []
    for held in (0, 100):
        monkeypatch.setattr(encoder, "PASSES_HELD", held)
        torch.manual_seed(0)
        layer = set_dropout_rate(encoder.build_encoder(str(tiny_encoder)).initialize(), 0.1)
        (vectors,), backprop = layer.begin_update(docs)
        backprop([np.sign(vectors)])
        gradients.append(layer.shims[0]._model.encoder.layer[0].output.dense.weight.grad)
    assert relative_error(*gradients) < 1e-4


def test_only_what_is_not_frozen_learns_and_prediction_follows(tiny_encoder):
    docs = [blank("ja")("東京の会社")]
    layer = encoder.build_encoder(str(tiny_encoder), freeze_layers=0.5).initialize()
    weights = layer.shims[0]._model.state_dict()
    before, old = {name: weight.clone() for name, weight in weights.items()}, layer.predict(docs)
    vectors, backprop = layer.begin_update(docs)
    backprop([np.sign(vectors[0])])
    layer.finish_update(Adam(0.01))
    changed = {name for name in weights if not weights[name].equal(before[name])}
    assert {name[:15] for name in changed} == {"encoder.layer.1"}
    assert np.abs(layer.predict(docs)[0] - old[0]).max() > 0.01


def test_other_architectures_train_and_reload(make_nlp, overfit, tokenizer, tmp_path):
    config = transformers.DistilBertConfig(vocab_size=len(tokenizer), n_layers=2, n_heads=2, dim=32)
    transformers.DistilBertModel(config).save_pretrained(tmp_path / "encoder")
    tokenizer.save_pretrained(tmp_path / "encoder")
    overfit(make_nlp(name=str(tmp_path / "encoder"), keep_layers=0.5)).to_disk(tmp_path / "model")
    assert [ent.text for ent in spacy.load(tmp_path / "model")("青葉電機が増資した。").ents] == [
        "青葉電機"
    ]


def test_a_folder_that_is_no_encoder_is_named(tmp_path):
    with pytest.raises(InputError, match=f"Cannot load the encoder '{tmp_path}'"):
        load_encoder(tmp_path)
    random_model("bert").save_pretrained(tmp_path)
    with pytest.raises(InputError, match=str(tmp_path)):
        load_encoder(tmp_path)


def test_an_encoder_takes_no_kernels_from_the_hub(tiny_encoder, monkeypatch):
    monkeypatch.setenv("USE_HUB_KERNELS", "YES")
    _, model = load_encoder(tiny_encoder)
    assert not model.train().use_kernels
