"""Fixtures that every test folder shares. No test downloads a model."""

import json

import pytest

from tests.support import ROOT

TINY = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 64,
    "max_position_embeddings": 128,
}


@pytest.fixture(scope="session")
def shared_data():
    """The public corpora beside the checkout."""
    path = ROOT.parent / "shared" / "data"
    if not path.is_dir():
        pytest.skip("needs ../shared/data")
    return path


@pytest.fixture(scope="session")
def sample_path():
    return ROOT / "assets" / "sample.jsonl"


@pytest.fixture(scope="session")
def pieces(sample_path):
    """A wordpiece vocabulary of single characters: the sample's, and ASCII."""
    texts = [json.loads(line)["text"] for line in sample_path.read_text("utf8").splitlines()]
    chars = set("".join(texts)) | set(map(chr, range(33, 127)))
    chars = sorted(char for char in chars if not char.isspace())
    return ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *chars, *(f"##{c}" for c in chars)]


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory, pieces):
    """The folder of a random two-layer BERT."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("tiny-bert")
    vocab = {piece: i for i, piece in enumerate(pieces)}
    BertTokenizer(vocab=vocab, do_lower_case=False, model_max_length=128).save_pretrained(folder)
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(vocab), **TINY)).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_luke(tmp_path_factory, pieces):
    """The folder of a random LUKE with a MeCab tokenizer, like the CutMIX paper's encoder."""
    from transformers import BertJapaneseTokenizer, LukeConfig, LukeModel

    folder = tmp_path_factory.mktemp("tiny-luke")
    (folder / "vocab.txt").write_text("\n".join(pieces), "utf8")
    BertJapaneseTokenizer(
        str(folder / "vocab.txt"),
        word_tokenizer_type="mecab",
        mecab_kwargs={"mecab_dic": "unidic_lite"},
    ).save_pretrained(folder)
    config = LukeConfig(
        vocab_size=len(pieces), entity_vocab_size=10, entity_emb_size=8, pad_token_id=0, **TINY
    )
    LukeModel(config).save_pretrained(folder)
    return folder
