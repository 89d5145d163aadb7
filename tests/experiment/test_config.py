import pytest
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_aug.errors import InputError
from spacy_aug.experiment.config import build_config, default_steps, stock_config
from tests.support import write_rows

DOC = Doc(Vocab(), words=["a"] * 50)


def test_updates_grow_with_the_corpus_and_a_large_one_gets_three_passes():
    steps = [default_steps([DOC] * n) for n in (1, 100, 1000, 10_000, 100_000)]
    assert steps == sorted(set(steps))
    config = build_config([DOC] * 100_000, preset="fast", lang="ja")
    assert steps[-1] * config["training"]["batcher"]["size"] >= 2.99 * 50 * 100_000


def test_only_the_analogies_of_training_documents_add_updates(tmp_path):
    docs = [Doc(Vocab(), words=[str(i)] * 50, user_data={"id": str(i)}) for i in range(200)]
    rows = [
        {"source_id": str(i), "text": f"{i}{x}", "spans": []} for i in range(900) for x in "abc"
    ]
    assert default_steps(docs, write_rows(tmp_path / "a.jsonl", rows)) == default_steps(docs * 4)


@pytest.mark.parametrize("steps", [1, 7, 300])
def test_the_last_update_is_evaluated_and_ends_the_schedule(steps):
    training = build_config([DOC], preset="fast", lang="ja", steps=steps)["training"]
    assert training["max_steps"] == training["optimizer"]["learn_rate"]["total_steps"] == steps
    assert steps % training["eval_frequency"] == 0


def test_another_language_gets_its_own_tokenizer():
    config = build_config([DOC], preset="accurate", lang="en")
    assert config["nlp"]["tokenizer"] == {"@tokenizers": "spacy.Tokenizer.v1"}


def test_stock_shares_the_encoder_and_has_no_augmenter():
    ours = build_config([DOC], preset="fast", lang="ja", encoder="some/name")
    stock = stock_config(ours, steps=50, rate=1e-3)
    assert stock["components"]["transformer"]["model"]["name"] == "some/name"
    assert stock["corpora"]["train"]["augmenter"] is None
    assert stock["training"]["max_steps"] == 50 != ours["training"]["max_steps"]


def test_an_unknown_preset_lists_the_choices():
    with pytest.raises(InputError, match="accurate, fast, gpu, luke"):
        build_config([DOC], preset="quick", lang="ja")
