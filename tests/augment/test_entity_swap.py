import random
import re

import pytest

from spacy_aug.augment.entity_swap import EntitySwap, read_names
from spacy_aug.corpus.docs import make_reference
from spacy_aug.corpus.record import Entity, Record
from spacy_aug.corpus.splice import Name
from spacy_aug.errors import InputError

SUIT = Record(
    "千葉が佐藤を訴えた。千葉は千葉に住む。",
    (Entity(0, 2, "PER"), Entity(3, 5, "PER"), Entity(10, 12, "PER"), Entity(13, 15, "LOC")),
)
TRIP = Record("山田花子は北海道へ。", (Entity(0, 4, "PER", "Q1"), Entity(5, 8, "LOC", "Q2")))


def swap(nlp, records, ratio, names=None):
    docs = [make_reference(nlp, record) for record in records]
    return list(EntitySwap(ratio, names or {})(nlp, docs, random.Random(0)))


def test_a_name_is_replaced_the_same_way_throughout_by_another_of_its_label(nlp):
    new = swap(nlp, [SUIT, TRIP, Record("雨だ。")], 20)
    suits = [doc for doc in new if "訴えた" in doc.text]
    assert (len(new), len(suits)) == (60, 30)
    for doc in suits:
        suer, sued, again, place = (entity.text for entity in doc.ents)
        assert doc.text == f"{suer}が{sued}を訴えた。{suer}は北海道に住む。"
        assert suer == again != sued
        assert suer in {"佐藤", "山田花子"} and sued in {"千葉", "山田花子"} and place == "北海道"


def test_a_kb_id_goes_with_its_name(nlp):
    pairs = {(e.text, e.kb_id_) for doc in swap(nlp, [SUIT, TRIP], 10) for e in doc.ents}
    assert pairs == {("千葉", ""), ("佐藤", ""), ("山田花子", "Q1"), ("北海道", "Q2")}


def test_a_listed_label_draws_on_the_list_and_others_on_the_corpus(nlp, tmp_path, caplog):
    path = tmp_path / "names.jsonl"
    path.write_text(
        '\ufeff{"label": "LOC", "pattern": " 那覇 ", "kb_id": "Q3"}\r\n\r\n'
        '{"label": "TYPO", "pattern": "x"}',
        "utf-8",
    )
    new = swap(nlp, [SUIT, TRIP], 5, read_names(path))
    assert {(e.text, e.kb_id_) for d in new for e in d.ents if e.label_ == "LOC"} == {
        ("那覇", "Q3")
    }
    assert {e.text for d in new for e in d.ents if e.label_ == "PER"} == {
        "千葉",
        "佐藤",
        "山田花子",
    }
    assert "TYPO" in caplog.text


def test_a_name_that_holds_the_edge_of_a_span_is_left_alone(nlp):
    doc = make_reference(nlp, TRIP)
    doc.spans["sc"] = [doc.char_span(0, 2, "SURNAME")]
    names = {"PER": [Name("佐藤")], "LOC": [Name("那覇")]}
    (new,) = EntitySwap(1, names)(nlp, [doc], random.Random(0))
    assert (new.text, new.spans["sc"][0].text) == ("山田花子は那覇へ。", "山田")


def test_one_name_per_label_is_nothing_to_swap(nlp, caplog):
    assert swap(nlp, [TRIP], 1) == []
    assert "nothing to swap" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"label": "A", "pattern": [{"LOWER": "a"}]}', "names.jsonl:1: a name is"),
        ('{"label": "A", "pattern": "a"}\n{"label": "A", "pattern": " "}', "names.jsonl:2"),
        ("\n", "no names"),
    ],
)
def test_a_bad_list_is_refused(tmp_path, content, message):
    (tmp_path / "names.jsonl").write_text(content)
    with pytest.raises(InputError, match=re.escape(message)):
        read_names(tmp_path / "names.jsonl")
