import pytest
import spacy
from spacy.training import Corpus
from spacy.training.augment import create_lower_casing_augmenter

from spacy_aug.augment import chain, cutmix
from spacy_aug.corpus.record import Record
from spacy_aug.errors import InputError

CONFIG = """
[paths]
train = null

[corpora]

[corpora.train]
@readers = "spacy_aug.Corpus.v1"
path = ${paths.train}

[corpora.train.augmenter]
@augmenters = "spacy_aug.chain.v1"

[corpora.train.augmenter.*.z_first]
@augmenters = "spacy.lower_case.v1"
level = 1.0

[corpora.train.augmenter.*.a_second]
@augmenters = "spacy_aug.cutmix.v1"
path = ${paths.train}
ratio = 2
"""
RECORDS = [Record(f"ACME {i}です。BETA {i}です。") for i in range(5)]


def test_later_steps_mix_earlier_output_in_the_order_of_a_saved_config(nlp, save, from_config):
    saved = spacy.util.load_config_from_str(CONFIG).to_str(interpolate=False)
    (reader,) = from_config(saved, save(RECORDS))
    texts = [example.text for example in reader(nlp)]
    assert len(texts) == (5 + 5) * 3
    assert {record.text for record in RECORDS} <= set(texts)
    assert any("acme" in text and "BETA" in text for text in texts)


def test_what_a_foreign_step_leaves_unchanged_is_not_doubled(nlp, save):
    augmenter = chain.create_augmenter(create_lower_casing_augmenter(0.0))
    texts = [example.text for example in Corpus(save(RECORDS), augmenter=augmenter)(nlp)]
    assert texts == [record.text for record in RECORDS]


def test_a_steps_own_seed_counts(nlp, save):
    path = save(RECORDS)
    chains = [chain.create_augmenter(cutmix.create_augmenter(path, 2, seed)) for seed in (0, 1)]
    first, second = ([e.text for e in Corpus(path, augmenter=each)(nlp)] for each in chains)
    assert first != second


def test_no_steps_is_refused():
    with pytest.raises(InputError, match="no steps"):
        chain.create_augmenter()
