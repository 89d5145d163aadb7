import json
import re

import numpy as np
import pytest

from spacy_aug.corpus.record import Entity, Record
from spacy_aug.errors import InputError
from spacy_aug.experiment.evaluation import (
    bootstrap,
    evaluation_page,
    list_mentions,
    split_by_name,
    threshold_curve,
)
from spacy_aug.experiment.mistakes import find_mistakes
from spacy_aug.tagging.model import Prediction
from tests.support import run, save_ruler, write_rows


def labelled(text, *spans, **rest):
    return Record(text, tuple(Entity(*span) for span in spans), **rest)


def test_scores_are_exact_in_characters_and_the_page_agrees(tmp_path):
    records = [
        labelled("東京へ行く。", (0, 2, "LOC")),
        labelled("来日した山田さん。", (1, 2, "LOC"), (4, 6, "PER")),  # 日 lies inside a token.
        labelled("京都の雨。"),
        labelled("青葉電機の株。", unknown=((0, 4),)),
    ]
    data = write_rows(tmp_path / "dev.jsonl", [record.to_json() for record in records])
    train = write_rows(tmp_path / "train.jsonl", [records[0].to_json()])
    output, page = tmp_path / "scores.json", tmp_path / "page.html"
    model = save_ruler(tmp_path / "model")
    result = run("evaluate", model, data, "--output", output, "--report", page, "--train", train)
    scores = json.loads(output.read_bytes())
    assert [scores[f"ents_{m}"] for m in "prf"] == pytest.approx([2 / 3] * 3)
    assert scores["ents_per_type"]["LOC"] == {"p": 0.5, "r": 0.5, "f": 0.5}
    assert scores["format_version"] == 1
    assert "66.67  All labels" in result.output
    text = " ".join(re.sub(r"<[^>]*>", " ", page.read_text("utf8")).split())
    for part in ("All labels 3 3 66.7", "Seen in training 1 1 100.0", "1 missed", "1 spurious"):
        assert part in text
    with pytest.raises(InputError, match="--force"):
        run("evaluate", model, data, "--report", page)
    with pytest.raises(InputError, match="--report"):
        run("evaluate", model, data, "--train", train)


def test_mistakes_by_kind_keep_their_characters_in_context():
    text = "." * 100 + "aa bb cc dd ee ff" + "." * 100
    record = labelled(text, *((start, start + 2, "A") for start in (100, 103, 106, 109)))
    found = [(100, 102, "A"), (103, 105, "B"), (106, 107, "A"), (107, 109, "A"), (111, 114, "A")]
    mistakes = list(find_mistakes(record, [Prediction(*span) for span in found]))
    assert [
        (m.kind, *([m.excerpt[start:end] for start, end, _ in side] for side in (m.gold, m.found)))
        for m in mistakes
    ] == [
        ("label", ["bb"], ["bb"]),
        ("boundary", ["cc"], ["c", "c "]),
        ("missed", ["dd"], []),
        ("spurious", [], [" ee"]),
    ]
    assert all(m.excerpt[0] == m.excerpt[-1] == "…" for m in mistakes)


@pytest.mark.parametrize("per_document", [1, 5])
def test_the_interval_is_that_of_the_documents_not_of_the_entities(per_document):
    spans = [(i, i + 1, "A") for i in range(per_document)]
    found = [Prediction(*span) for span in spans]
    tagged = [(labelled("abcde", *spans), found * (i % 2)) for i in range(400)]
    (line,) = bootstrap([("A", list_mentions(tagged))], len(tagged))
    margin = 196 * np.sqrt(0.25 / 400)
    assert line.scores == pytest.approx([100, 50, 200 / 3])
    assert (line.low[1], line.high[1]) == pytest.approx((50 - margin, 50 + margin), abs=0.6)


def test_names_are_seen_by_their_string():
    mentions = list_mentions([(labelled("ab", (0, 1, "X"), (1, 2, "X")), [])])
    seen, unseen = split_by_name(mentions, [labelled("ba", (1, 2, "Y"))])
    assert [[m.name for m in group] for _, group in (seen, unseen)] == [["a"], ["b"]]


def test_a_threshold_trades_recall_for_precision():
    found = [Prediction(0, 1, "A", 0.9), Prediction(1, 2, "A", 0.5), Prediction(2, 3, "A", 0.3)]
    curve = threshold_curve(list_mentions([(labelled("abc", (0, 1, "A"), (1, 2, "A")), found)]))
    assert curve[0] == pytest.approx([200 / 3, 100, 80])
    assert curve[0.5] == pytest.approx([100, 100, 100])
    assert curve[0.6] == pytest.approx([100, 50, 200 / 3])
    assert max(curve) == 0.9


def test_markup_stays_text():
    evil = '"><script>x</script>'
    tagged = [(labelled(evil, (0, 5, evil), origin=evil), [Prediction(0, 9, evil, 0.5)])]
    page = evaluation_page(tagged, title=evil, train=[])
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert "<svg" in page


def test_data_with_no_entity_gives_a_page():
    assert "0 missed" in evaluation_page([(labelled("雨"), [])], title="x", train=[])
