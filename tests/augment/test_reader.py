import logging
import re
from itertools import islice

import pytest
import spacy
from spacy.tokens import DocBin
from spacy.training.augment import create_lower_casing_augmenter
from spacy.training.initialize import init_nlp

from spacy_aug.augment.cutmix import create_augmenter
from spacy_aug.augment.reader import create_reader
from spacy_aug.corpus.record import Entity, Record
from spacy_aug.errors import InputError


def epoch(reader, nlp):
    return [example.text for example in reader(nlp)]


def mixing(path, **settings):
    return create_reader(path, augmenter=create_augmenter(path), **settings)


def test_each_epoch_is_shuffled_and_has_fresh_mixtures(nlp, save, numbered, caplog):
    caplog.set_level(logging.INFO, "spacy_aug")
    originals = [record.text for record in numbered(20)]
    reader = mixing(save(numbered(20)))
    first, second = epoch(reader, nlp), epoch(reader, nlp)
    assert len(first) == len(second) == 30
    assert set(originals) <= set(first) & set(second)
    assert set(first) != set(second)
    orders = [tuple(text for text in each if text in originals) for each in (first, second)]
    assert len({*orders, tuple(originals)}) == 3
    assert caplog.text.count("10 new documents from 20 originals") == 1


def test_the_seed_decides_the_epochs_and_abandoned_passes_do_not(nlp, save, numbered):
    path = save(numbered(20))
    fresh, used = mixing(path), mixing(path)
    for _ in range(2):
        list(islice(used(nlp), 7))
        assert epoch(used, nlp) == epoch(fresh, nlp)
    assert set(epoch(mixing(path, seed=1), nlp)) != set(epoch(mixing(path), nlp))


def test_limit_binds_the_augmenter(nlp, save, numbered):
    texts = epoch(mixing(save(numbered(30)), limit=4), nlp)
    assert len(texts) == 6
    assert set(re.findall(r"\d+", "".join(texts))) == {"000", "001", "002", "003"}


def test_originals_are_read_once(nlp, save, numbered):
    path = save(numbered(3))
    reader = create_reader(path)
    first = set(reader(nlp))
    path.unlink()
    assert set(reader(nlp)) == first


def test_json_lines_are_read(nlp, sample_path):
    assert len(epoch(mixing(sample_path, limit=10), nlp)) == 15


def test_a_label_first_seen_in_document_500_reaches_the_stock_ner(save, numbered):
    path = save([*numbered(499), Record("京都へ行く。", (Entity(0, 2, "RARE"),))])
    nlp = spacy.blank("ja")
    nlp.add_pipe("ner")
    config = nlp.config
    config["paths"].update(train=str(path), dev=str(path))
    config["training"]["max_epochs"] = -1
    config["corpora"]["train"] = {"@readers": "spacy_aug.Corpus.v1", "path": str(path)}
    assert init_nlp(config).get_pipe("ner").labels == ("ORG", "RARE")


def test_more_labels_than_spacy_will_see_are_reported(nlp, save, caplog):
    epoch(create_reader(save(Record("雨", (Entity(0, 1, f"L{i}"),)) for i in range(101))), nlp)
    assert "spacy init labels" in caplog.text


def test_another_packages_augmenter_works_and_is_seeded(nlp, save):
    path = save(Record(f"ACME {i}") for i in range(20))
    lower = create_lower_casing_augmenter(0.5)
    first, again = (epoch(create_reader(path, augmenter=lower), nlp) for _ in range(2))
    assert first == again
    assert len(first) == 20
    assert {text[:4] for text in first} == {"ACME", "acme"}


def test_an_augmenter_that_edits_in_place_cannot_spoil_later_epochs(nlp, save, numbered):
    seen = []

    def erase(nlp, example):
        seen.append(len(example.y.ents))
        example.y.ents = []
        yield example

    reader = create_reader(save(numbered(1)), augmenter=erase)
    epoch(reader, nlp), epoch(reader, nlp)
    assert seen == [1, 1]


def test_an_empty_corpus_stops_the_run(nlp, tmp_path):
    for docs in ([], [nlp("")]):
        DocBin(docs=docs).to_disk(tmp_path / "empty.spacy")
        with pytest.raises(InputError, match="empty.spacy"):
            epoch(create_reader(tmp_path / "empty.spacy"), nlp)


def test_bad_settings_are_refused(sample_path):
    with pytest.raises(InputError, match="--paths.train"):
        create_reader(None)
    with pytest.raises(InputError, match="limit"):
        create_reader(sample_path, limit=-1)


def test_max_length_cuts_between_sentences_into_near_equal_parts(nlp, save):
    spans = tuple(Entity(6 * i, 6 * i + 2, "LOC") for i in range(30))
    reader = create_reader(save([Record("東京へ行く。" * 30, spans)]), max_length=50)
    examples = list(reader(nlp))
    assert [(e.text, len(e.y.ents)) for e in examples] == [("東京へ行く。" * 10, 10)] * 3


@pytest.mark.parametrize("max_length", [1, 4, 7])
def test_max_length_cuts_a_sentence_where_it_must_but_never_a_name(nlp, save, max_length):
    spans = tuple(Entity(5 * i, 5 * i + 4, "PER") for i in range(9))
    examples = list(
        create_reader(save([Record("山田花子と" * 9, spans)]), max_length=max_length)(nlp)
    )
    assert sorted("".join(example.text for example in examples)) == sorted("山田花子と" * 9)
    assert [entity.text for example in examples for entity in example.y.ents] == ["山田花子"] * 9
    assert max(map(len, examples)) <= max(max_length, 2)
