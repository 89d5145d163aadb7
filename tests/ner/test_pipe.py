import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_aug.errors import InputError
from spacy_aug.ner import tags
from spacy_aug.ner.scorer import gold_record
from spacy_aug.ner.tagger import Scores


def spans(doc):
    return [(ent.start_char, ent.end_char, ent.label_) for ent in doc.ents]


def results(doc):
    return spans(doc), pytest.approx([ent._.confidence for ent in doc.ents], abs=1e-4)


def zero_scores(n_tokens, n_labels=1):
    n_tags = tags.count_tags(n_labels)
    return Scores(np.zeros((n_tokens, n_tags), "f"), np.zeros((n_tags + 1, n_tags + 1), "f"))


@pytest.mark.parametrize(("lang", "scheme"), [("ja", "BILUO"), ("ja", "IOBE"), ("en", "BILUO")])
def test_overfits_saves_and_loads(make_nlp, overfit, sentences, tmp_path, lang, scheme):
    nlp = overfit(make_nlp(lang, {"scheme": scheme}))
    nlp.to_disk(tmp_path)
    copies = [spacy.load(tmp_path), make_nlp(lang).from_bytes(nlp.to_bytes())]
    copies.append(pickle.loads(pickle.dumps(nlp)))
    for text, expected in sentences[lang]:
        doc = nlp(text)
        assert spans(doc) == expected
        assert all(0.5 < ent._.confidence <= 1 for ent in doc.ents)
        for copy in copies:
            assert (spans(doc), [ent._.confidence for ent in doc.ents]) == results(copy(text))


def test_a_loaded_pipeline_can_be_saved_over_itself(trained, tmp_path):
    trained.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    loaded.to_disk(tmp_path)
    assert spans(loaded("青葉電機が増資した。")) == [(0, 4, "ORG")]
    assert spans(spacy.load(tmp_path)("青葉電機が増資した。")) == [(0, 4, "ORG")]


def test_long_text_is_tagged_whole(trained):
    text = "東京へ行く。" * 3000
    doc = trained(text)
    assert doc.text == text
    assert spans(doc) == [(i, i + 2, "LOC") for i in range(0, 18000, 6)]


@pytest.mark.parametrize("scheme", tags.SCHEMES)
def test_no_entity_starts_or_ends_on_whitespace(make_nlp, scheme):
    nlp = make_nlp(pipe={"scheme": scheme})
    pipe = nlp.get_pipe("crf_ner")
    pipe.add_label("X")
    doc = nlp.make_doc("\n山田\u3000太郎は\n\n京都へ  行った。\t")
    rng = np.random.default_rng(0)
    found = []
    for _ in range(50):
        scores = Scores(*(rng.normal(0, 10, array.shape) for array in zero_scores(len(doc))))
        found += [doc[start:end].text for start, end, *_ in pipe.decode([doc], scores)[0]]
    assert all(text == text.strip() for text in found)
    assert any("\u3000" in text for text in found)


def test_empty_documents(make_nlp, overfit, make_example):
    nlp = overfit(make_nlp(), updates=0)
    texts = ["", " \n", "京都"]
    assert [doc.text for doc in nlp.pipe(texts)] == texts
    assert spans(nlp("")) == spans(nlp(" \n")) == []
    examples = [make_example(nlp, text) for text in texts]
    alone = nlp.update(examples[2:], sgd=False)["crf_ner"]
    assert 0 < alone < math.inf
    assert nlp.update(examples)["crf_ner"] == pytest.approx(alone)
    assert nlp.update(examples[:1])["crf_ner"] == 0
    assert nlp.update(examples[1:2])["crf_ner"] == pytest.approx(0, abs=1e-9)


def test_an_entity_inside_a_token_is_unknown_and_counts_as_missed(make_nlp, make_example):
    nlp = make_nlp()
    example = make_example(nlp, "来日した李さん。", [(1, 2, "LOC"), (4, 5, "PER")])
    allowed = tags.gold_tags(example.predicted, gold_record(example), {"LOC": 0, "PER": 1})
    assert example.predicted[0].text == "来日"
    assert allowed.sum(axis=1).tolist() == [9, 1, 1, 1, 1, 1]
    example.predicted.ents = [example.predicted.char_span(4, 5, "PER")]
    scores = nlp.get_pipe("crf_ner").score([example])
    assert (scores["ents_p"], scores["ents_r"]) == (1, 0.5)
    example.predicted.ents = [example.predicted.char_span(0, 2, "LOC")]
    assert nlp.get_pipe("crf_ner").score([example])["ents_f"] == 0


def test_partial_labels_are_summed_over_and_not_scored(make_nlp, make_example):
    nlp = make_nlp("en")
    pipe = nlp.get_pipe("crf_ner")
    pipe.add_label("X")
    example = make_example(nlp, "a b c", unknown=[(2, 3)])
    assert pipe.get_loss([example], zero_scores(3))[0] == pytest.approx(math.log(13 / 2))
    example = make_example(nlp, "a b c", [(0, 1, "X")], unknown=[(2, 3)])
    example.predicted.ents = [Span(example.predicted, i, i + 1, "X") for i in range(3)]
    assert pipe.score([example])["ents_p"] == 0.5


def test_a_reference_with_other_spacing_is_realigned(make_nlp):
    nlp = make_nlp()
    reference = Doc(nlp.vocab, words=["青葉", "電機", "が"], ents=["B-ORG", "I-ORG", "O"])
    record = gold_record(Example(nlp.make_doc("青葉電機が"), reference))
    assert [span[:3] for span in record.spans] == [(0, 4, "ORG")]


def test_iobe_scores_a_one_token_entity_as_b(make_nlp, make_example):
    nlp = make_nlp("en", {"scheme": "IOBE"})
    pipe = nlp.get_pipe("crf_ner")
    pipe.add_label("X")
    scores = zero_scores(2)
    scores.emissions[0, tags.BEGIN] = math.log(3)
    # OO, OB, BO, BB and BE have the weights 1, 1, 3, 3 and 3.
    loss, gradients = pipe.get_loss([make_example(nlp, "a b", [(0, 1, "X")])], scores)
    assert loss == pytest.approx(math.log(11 / 3))
    assert gradients.emissions[0].tolist() == pytest.approx([2 / 11, -2 / 11, 0, 0, 0])
    scores.emissions[1, tags.OUTSIDE] = 1e-6
    assert pipe.decode([nlp.make_doc("a b")], scores) == [[(0, 1, "X", pytest.approx(6 / 11))]]


@pytest.mark.parametrize("label", ["PER", "UNHEARD_OF"])
def test_earlier_entities_stay_and_an_earlier_o_binds_nothing(trained, label):
    doc = trained.make_doc("東京へ行く。東京へ行く。")
    doc.set_ents([Span(doc, 0, 2, label, kb_id="Q1", span_id="rule")], default="outside")
    doc = trained(doc)
    assert spans(doc) == [(0, 3, label), (6, 8, "LOC")]
    assert (doc.ents[0].kb_id_, doc.ents[0].id_, doc.ents[0]._.confidence) == ("Q1", "rule", 1)


def test_the_threshold_can_be_set_on_loading(trained, tmp_path):
    trained.to_disk(tmp_path)
    strict = spacy.load(tmp_path, config={"components.crf_ner.threshold": 0.8})
    doc = strict.make_doc("東京と京都")
    strict.get_pipe("crf_ner").set_annotations([doc], [[(0, 1, "LOC", 0.7), (2, 3, "LOC", 0.8)]])
    assert [(ent.text, ent._.confidence) for ent in doc.ents] == [("京都", 0.8)]


def test_the_miss_cost_weighs_only_on_gold_entities(make_nlp, make_example):
    nlp = make_nlp("en", {"miss_cost": math.log(3)})
    pipe = nlp.get_pipe("crf_ner")
    pipe.add_label("X")
    for gold, expected in ([(0, 1, "X")], 1 + 3), ([], 1 + 1):
        loss, _ = pipe.get_loss([make_example(nlp, "a", gold)], zero_scores(1))
        assert loss == pytest.approx(math.log(expected))


def test_a_new_label_keeps_what_was_learnt(make_nlp, overfit, make_example):
    nlp = overfit(make_nlp())
    assert nlp.get_pipe("crf_ner").add_label("DATE") == 1
    assert spans(nlp("青葉電機が増資した。")) == [(0, 4, "ORG")]
    example = make_example(nlp, "新型車を売る。", [(0, 3, "PRODUCT")])
    for _ in range(40):
        nlp.update([example])
    assert spans(nlp("新型車を売る。")) == [(0, 3, "PRODUCT")]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_batches_threads_and_processes_change_nothing(trained, sentences):
    texts = [text * n for text, _ in sentences["ja"] for n in (1, 2, 30)] * 2

    def exact(doc):
        return spans(doc), [ent._.confidence for ent in doc.ents]

    expected = [results(trained(text)) for text in texts]
    assert [exact(doc) for doc in trained.pipe(texts)] == expected
    assert [exact(doc) for doc in trained.pipe(texts, n_process=2, batch_size=5)] == expected
    with ThreadPoolExecutor(8) as pool:
        assert [exact(doc) for doc in pool.map(trained, texts)] == expected


def test_bad_settings(make_nlp, make_example):
    with pytest.raises(InputError, match="BILUO or IOBE"):
        make_nlp(pipe={"scheme": "IOB"})
    with pytest.raises(InputError, match="not initialised"):
        make_nlp()("東京")
    nlp = make_nlp()
    with pytest.raises(InputError, match="no entity"):
        nlp.initialize(lambda: [make_example(nlp, "雨だ。")])
