"""The adapter, inside spaCy's stock reader."""

import logging
import re
from itertools import islice

import pytest
import spacy
from spacy.training import Corpus, Example

from spacy_aug.augment.cutmix import create_augmenter
from spacy_aug.corpus.docs import make_reference
from spacy_aug.corpus.record import Record

BLOCK = """
[corpora.{name}]
@readers = "spacy.Corpus.v1"
path = ${{paths.train}}
gold_preproc = false
limit = {limit}

[corpora.{name}.augmenter]
@augmenters = "spacy_aug.cutmix.v1"
path = ${{paths.train}}
ratio = 0.5
"""


def config(**limits):
    blocks = (BLOCK.format(name=name, limit=limit) for name, limit in limits.items())
    return "[paths]\ntrain = null\n[corpora]\n" + "".join(blocks)


def texts(examples):
    return [example.text for example in examples]


def numbers(examples):
    return {int(number) for text in texts(examples) for number in re.findall(r"\d{3}", text)}


@pytest.mark.parametrize("logger", ["spacy", "spacy_aug"])
def test_ten_documents_give_five_more_and_say_so(nlp, save, numbered, from_config, caplog, logger):
    caplog.set_level(logging.WARNING, "spacy_aug")
    caplog.set_level(logging.INFO, logger)  # `spacy train --verbose` turns on only spaCy's.
    (reader,) = from_config(config(train=0), save(numbered(10)))
    made = texts(reader(nlp))
    assert len(made) == 15
    assert {record.text for record in numbered(10)} <= set(made)
    assert caplog.text.count("5 new documents from 10 originals") == 1


def test_each_reader_keeps_its_own_limit(nlp, save, numbered, from_config):
    names = ["corpora.small", "corpora.large"]
    small, large = from_config(config(small=4, large=12), save(numbered(40)), names)
    for reader, limit in [(small, 4), (large, 12)]:
        examples = list(reader(nlp))
        assert (len(examples), numbers(examples)) == (limit * 1.5, set(range(limit)))


def test_one_augmenter_follows_whichever_reader_calls_it(nlp, save, numbered):
    path = save(numbered(30))
    augmenter = create_augmenter(path, 3)
    for limit in (20, 3):
        assert numbers(Corpus(path, limit=limit, augmenter=augmenter)(nlp)) == set(range(limit))


def test_a_path_that_is_not_being_trained_on_is_not_drawn_on(nlp, save, numbered, caplog):
    augmenter = create_augmenter(save(numbered(30), "all.spacy"), 3)
    assert numbers(Corpus(save(numbered(3)), augmenter=augmenter)(nlp)) == {0, 1, 2}
    assert "not on its path" in caplog.text


def test_another_packages_reader_gets_the_configured_limit(save, numbered):
    settings = {"corpora": {"train": {"limit": 4}}}
    nlp, augmenter = spacy.blank("ja", config=settings), create_augmenter(save(numbered(30)), 2)
    originals = [Example(nlp(r.text), make_reference(nlp, r)) for r in numbered(4)]
    examples = [new for example in originals for new in augmenter(nlp, example)]
    assert (len(examples), numbers(examples)) == (12, {0, 1, 2, 3})


def test_a_text_from_outside_the_corpus_is_reported(nlp, save, numbered, caplog):
    example = Example(nlp("別の文。"), nlp("別の文。"))
    assert list(create_augmenter(save(numbered(3)))(nlp, example)) == [example]
    assert "was handed a text that is not in" in caplog.text


def test_documents_that_max_length_drops_are_not_drawn_on(nlp, save, numbered):
    path = save([*numbered(4), Record("999日は雨だ。" * 20)])
    examples = list(Corpus(path, max_length=30, augmenter=create_augmenter(path, 5))(nlp))
    assert (len(examples), numbers(examples)) == (24, {0, 1, 2, 3})


def test_gold_preproc_hands_over_sentences_and_leaves_nothing_to_mix(nlp, save, caplog):
    path = save([Record("雨だ。寒い。", sentence_starts=(0, 3))] * 2)
    reader = Corpus(path, gold_preproc=True, augmenter=create_augmenter(path))
    assert texts(reader(nlp)) == ["雨だ。", "寒い。"] * 2
    assert "nothing to mix" in caplog.text


@pytest.mark.parametrize("distinct", [6, 0])
def test_abandoned_passes_change_nothing_even_among_equal_texts(nlp, save, numbered, distinct):
    path = save([Record("雨だ。寒い。風だ。")] * 4 + numbered(distinct))
    fresh, used = (Corpus(path, augmenter=create_augmenter(path, 1.5)) for _ in range(2))
    for stop in (1, 6, 3):
        list(islice(used(nlp), stop))
    order = list if distinct else sorted
    assert order(texts(used(nlp))) == order(texts(fresh(nlp)))
    assert len(texts(used(nlp))) == (4 + distinct) * 2.5
