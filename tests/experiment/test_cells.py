import shutil
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path

import pytest

from spacy_aug.corpus.docs import make_reference
from spacy_aug.corpus.read import read_records
from spacy_aug.corpus.tokenizer import blank
from spacy_aug.errors import InputError
from spacy_aug.experiment.cell import pack
from spacy_aug.experiment.comparison import estimate_seconds, pending_cells, plan_cells, run_cells
from spacy_aug.experiment.grid import Protocol, parse_setups
from spacy_aug.experiment.pool import Pool
from spacy_aug.experiment.store import Result, Store
from spacy_aug.experiment.summary import Group, noise_margin, verdicts

STORED = Path(__file__).with_name("stored")


@pytest.fixture(scope="module")
def nlp():
    return blank("ja")


@pytest.fixture(scope="module")
def docs(nlp, sample_path):
    return [make_reference(nlp, record) for record in read_records(sample_path)[:12]]


def plan(train, dev, methods="none", sizes=(5,), seeds=1, **settings):
    protocol = Protocol(preset="fast", lang="ja", **settings)
    setups = parse_setups(methods, "0.5")
    return plan_cells(protocol, train, dev, setups=setups, sizes=sizes, seeds=seeds)


def test_a_key_follows_all_that_shapes_the_cell_and_nothing_else(nlp, docs, sample_path, tmp_path):
    def key(train=docs[:8], dev=docs[8:], **settings):
        return plan(train, dev, **settings)[-1].key

    first = read_records(sample_path)[0]
    relabelled = make_reference(nlp, replace(first, spans=first.spans[1:]))
    assert key() == key(train=docs[:6]) == key(sizes=(3, 5), methods="cutmix,none")
    keys = [
        key(),
        key(train=[relabelled, *docs[1:8]]),
        key(dev=docs[9:]),
        key(seeds=2),
        key(steps=7),
        key(overrides=["training.dropout=0.3"]),
        key(methods="cutmix+entity_swap"),
        key(methods="entity_swap+cutmix"),
    ]
    for content in ("one", "two"):
        (tmp_path / "file").write_text(content)
        keys += [key(methods="analogy", analogies=tmp_path / "file"), key(encoder=str(tmp_path))]
    assert len(set(keys)) == len(keys)


def test_methods_get_equal_updates_and_only_their_subset(docs):
    cells = plan(docs[:8], docs[8:], methods="none,default,entity_swap,stock")
    assert len({cell.job.config["training"]["max_steps"] for cell in cells}) == 1
    assert {cell.job.train for cell in cells} == {pack(docs[:5])}


def test_stored_cells_set_the_pace_of_the_estimate(docs, tmp_path):
    cells, store = plan(docs[:8], docs[8:], seeds=5, steps=10), Store(tmp_path)
    store.save(cells[0].key, Result({}, [], 10, 60.0), {})
    assert estimate_seconds(cells, store, Pool(None, 2, -1)) == 4 * 60 / 2


def test_a_failed_cell_does_not_lose_its_neighbour(docs, tmp_path):
    cells, store = plan(docs[:8], docs[8:], seeds=4), Store(tmp_path)
    failed, fine = Future(), Future()
    failed.set_exception(MemoryError())
    fine.set_result(Result({}, [], 1, 1.0))
    futures = [fine, failed]
    with pytest.raises(MemoryError):
        list(run_cells(cells, store, Pool(lambda *_: futures.pop(), 2, -1)))
    assert [cell.seed for cell in pending_cells(cells, store)] == [0, 2, 3]


def test_a_stored_example_opens_and_others_are_explained(tmp_path):
    result = Store(STORED).load("example")
    assert (result.scores["ents_r"], result.updates, result.counts[1]) == (0.5, 100, [0, 0, 1])
    path = shutil.copytree(STORED, tmp_path / "copy") / "cells" / "example.json"
    for content, message in (('{"format_version": 2}', "format version 2"), ("{", "damaged")):
        path.write_text(content)
        with pytest.raises(InputError, match=message):
            Store(tmp_path / "copy").load("example")


def group(name, *rights):
    """A result for each seed: how many of each document's 100 entities it found."""
    results = [
        Result({"ents_f": sum(right) / len(right) / 100}, [[n, 100, 100] for n in right], 1, 1)
        for right in rights
    ]
    return Group(name, 10, results)


def test_seed_noise_is_welchs_interval():
    first, second = group("a", [70], [72], [74]), group("b", [68], [70], [72])
    t_975_with_4_degrees = 2.776
    margin = t_975_with_4_degrees * (4 / 3 + 4 / 3) ** 0.5
    assert noise_margin(first, second) == pytest.approx(margin, rel=0.01)
    _, close, clear = verdicts([second, first, group("c", [50], [52], [54])])
    assert "leads b by 2.0, which is within the noise" in close
    assert "leads c by 20.0, which is more than the noise" in clear


def test_a_lead_on_one_dev_document_is_noise_even_if_all_seeds_agree():
    lucky, other = [100] + [50] * 9, [0] + [50] * 9
    assert (
        "10.0, which is within" in verdicts([group("a", lucky, lucky), group("b", other, other)])[1]
    )
