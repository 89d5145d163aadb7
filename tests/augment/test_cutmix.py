import math
import random
import re
from collections import Counter

import pytest

from spacy_aug.augment.cutmix import CutMix, create_augmenter
from spacy_aug.corpus.docs import make_reference, record_of
from spacy_aug.corpus.record import Entity, Record
from spacy_aug.corpus.tokenizer import blank
from spacy_aug.errors import InputError


def mix(nlp, records, ratio):
    docs = [make_reference(nlp, record) for record in records]
    return list(CutMix(ratio)(nlp, docs, random.Random(0)))


def lines(number, marks):
    """A line per sentence, which shows its source's number and whether it has an entity."""
    text = "".join(f"{'E' if marked else 'o'} {number:03}\n" for marked in marks)
    return Record(text, tuple(Entity(6 * i, 6 * i + 1, "X") for i, m in enumerate(marks) if m))


def agrees(hits, trials, p):
    return abs(hits - trials * p) <= 4 * math.sqrt(trials * p * (1 - p))


def test_the_papers_distributions_are_kept():
    shapes = [[1]] * 5 + [[0]] * 15 + [[1, 1]] * 15 + [[0, 0]] * 15
    shapes += [[1, 1, 1, 0]] * 40 + [[0, 0, 0, 0]] * 10
    new = mix(blank("en"), [lines(i, marks) for i, marks in enumerate(shapes)], 30)
    assert len(new) == 3000
    for length, share, p0 in [(1, 0.2, 0.25), (2, 0.3, 0.5), (4, 0.5, 0.8)]:
        docs = [doc for doc in new if doc.text.count("\n") == length]
        assert agrees(len(docs), len(new), share)
        assert agrees(sum(bool(doc.ents) for doc in docs), len(docs), p0)
        p_marked = 1 - (1 - p0) ** (1 / length)
        assert agrees(sum(len(doc.ents) for doc in docs), length * len(docs), p_marked)
    sources = Counter(len(set(re.findall(r"\d+", doc.text))) for doc in docs)
    assert sources[4] > 0.85 * len(docs)


@pytest.mark.parametrize("marked", [0, 1])
def test_every_sentence_or_none_has_an_entity(nlp, marked):
    new = mix(nlp, [lines(i, [marked] * 3) for i in range(4)], 2)
    assert [len(doc.ents) for doc in new] == [3 * marked] * 8


def test_single_sentences_are_nothing_to_mix(nlp, caplog):
    assert mix(nlp, [Record("雨だ。"), Record("晴れだ。"), Record(" ")], 1) == []
    assert "nothing to mix" in caplog.text


@pytest.mark.parametrize("ratio", [0, 0.2, 0.5, 1, 3.3])
def test_count(nlp, numbered, ratio):
    assert abs(len(mix(nlp, numbered(7), ratio)) - 7 * ratio) <= 0.5


def test_unknown_stays_unknown_in_every_copy(nlp):
    partial = Record("田中は青葉電機に入った。", (Entity(0, 2, "PER"),), ((3, 7),))
    other = Record("佐藤が来た。雨だ。", (Entity(0, 2, "PER"),))
    copies = 0
    for doc in mix(nlp, [partial, other], 10):
        found = tuple(match.span() for match in re.finditer("青葉電機", doc.text))
        assert record_of(doc).unknown == found
        copies += len(found)
    assert copies > 3


def test_categories_are_left_out(nlp):
    assert mix(nlp, [Record("雨だ。寒い。", meta={"cats": {"weather": 1.0}})], 1)[0].cats == {}


@pytest.mark.parametrize("ratio", [-0.1, math.nan, math.inf])
def test_a_bad_ratio_is_refused(sample_path, ratio):
    with pytest.raises(InputError, match="ratio .* must be 0 or more"):
        create_augmenter(sample_path, ratio)


def test_a_missing_path_is_refused(tmp_path):
    with pytest.raises(InputError, match="nowhere.spacy: no such file"):
        create_augmenter(tmp_path / "nowhere.spacy")
