import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc, Span
from spacy.training import Corpus

from spacy_aug.corpus.docs import make_reference, record_of
from spacy_aug.corpus.record import Entity, Record
from spacy_aug.corpus.splice import (
    Name,
    Passage,
    make_example,
    passage_of,
    rename,
    splice,
    split_sentences,
)
from spacy_aug.corpus.tokenizer import blank
from spacy_aug.corpus.write import write_docs

JA, EN = blank("ja"), blank("en")
FIRST = Passage("青葉電機が増資した。", [Entity(0, 4, "ORG", "Q1")])
SECOND = Passage("山田花子が就任した。", [Entity(0, 4, "PER")])


def test_a_join_read_back_through_a_corpus_fits_the_tokenizer(tmp_path):
    write_docs([splice(JA, [FIRST, SECOND])], tmp_path / "joined.spacy")
    (example,) = Corpus(tmp_path / "joined.spacy")(JA)
    assert example.text == FIRST.text + SECOND.text
    assert record_of(example.y).spans == (Entity(0, 4, "ORG", "Q1"), Entity(10, 14, "PER"))
    assert None not in example.get_aligned_ner()


def test_a_doc_with_entities_only_is_split_without_a_parse():
    doc = splice(JA, [FIRST, SECOND])
    assert not doc.has_annotation("SENT_START")
    sentences = split_sentences(passage_of(doc))
    assert [(s.text, s.entities) for s in sentences] == [FIRST[:2], SECOND[:2]]


def test_stored_sentence_starts_are_used_and_kept():
    doc = make_reference(JA, Record("速報東京で雨。傘を持つ。", sentence_starts=(0, 2)))
    sentences = split_sentences(passage_of(doc))
    assert [sentence.text for sentence in sentences] == ["速報", "東京で雨。傘を持つ。"]
    assert [s.text for s in splice(JA, sentences[::-1]).sents] == ["東京で雨。傘を持つ。", "速報"]


def test_english_seams_get_one_space():
    parts = [Passage("It rained."), Passage("Ann left. ", [Entity(0, 3, "PER")]), Passage("Bye")]
    doc = splice(EN, parts)
    assert (doc.text, [e.text for e in doc.ents]) == ("It rained. Ann left. Bye", ["Ann"])


def test_a_seam_inside_a_token_keeps_the_entity_and_predicts_on_real_tokens():
    doc = splice(JA, [Passage("100", [Entity(0, 3, "NUM")]), Passage("200")])
    example = make_example(JA, doc)
    assert [token.text for token in example.x] == ["100200"]
    assert [entity.text for entity in example.y.ents] == ["100"]
    assert example.get_aligned_ner() == [None]


def test_a_doc_without_entity_annotation_stays_unknown():
    doc = splice(JA, [passage_of(JA("京都へ行く。")), FIRST])
    assert record_of(doc).unknown == ((0, 6),)


def test_span_groups_survive_and_are_never_cut():
    doc = JA("雨だ。傘はない。京都へ行く。晴れた。")
    place = doc.char_span(8, 10, "LOC", kb_id="Q2", span_id="k")
    doc.spans.update(sc=[place, doc.char_span(0, 8, "WEATHER")], none=[])
    sentences = split_sentences(passage_of(doc))
    assert [s.text for s in sentences] == ["雨だ。傘はない。", "京都へ行く。", "晴れた。"]
    mixed = splice(JA, sentences[::-1])
    assert [(s.start_char, s.text, s.label_, s.kb_id_, s.id_) for s in mixed.spans["sc"]] == [
        (4, "京都", "LOC", "Q2", "k"),
        (10, "雨だ。傘はない。", "WEATHER", "", ""),
    ]
    assert len(mixed.spans["none"]) == 0


def test_a_group_span_that_ends_inside_a_new_token_is_exact():
    doc = Doc(JA.vocab, words=["100"], spaces=[False], ents=["O"])
    doc.spans["sc"] = [Span(doc, 0, 1, "NUM")]
    joined = splice(JA, [passage_of(doc), Passage("200")])
    assert joined.spans["sc"][0].text == "100"


def test_rename_moves_and_stretches_what_lies_around_the_name():
    doc = make_reference(JA, Record("田中は京都に住む。", (Entity(0, 2, "PER", "Q1"),), ((3, 5),)))
    doc.spans["sc"] = [doc.char_span(0, 2, "WHO", kb_id="Q1"), doc.char_span(0, 5, "PHRASE")]
    new = splice(JA, [rename(passage_of(doc), {("PER", "田中"): Name("山田花子", "Q9")})])
    record = record_of(new)
    assert (record.spans, record.unknown) == ((Entity(0, 4, "PER", "Q9"),), ((5, 7),))
    assert [(s.text, s.kb_id_) for s in new.spans["sc"]] == [
        ("山田花子", "Q9"),
        ("山田花子は京都", ""),
    ]


@st.composite
def records(draw):
    """Runs of plain text, names and unknown text, whose edges fall anywhere in the tokens."""
    text, spans, unknown = "", [], []
    runs = st.text("東京都あと1aB。.「」 \n　😀", min_size=1, max_size=5)
    for run, kind in draw(st.lists(st.tuples(runs, st.sampled_from("-XY?")), max_size=10)):
        if kind in "XY" and run == run.strip():
            spans.append(Entity(len(text), len(text + run), kind, f"Q{len(spans)}"))
        elif kind == "?" and run == run.strip():
            unknown.append((len(text), len(text + run)))
        text += run
    return Record(f"{text}。", tuple(spans), tuple(unknown))


def labelled_characters(record):
    """Each character but whitespace, with what is known of it."""
    tags = dict.fromkeys((i for start, end in record.unknown for i in range(start, end)), "?")
    tags |= {i: (i == s.start, *s[2:]) for s in record.spans for i in range(s.start, s.end)}
    return [(char, tags.get(i)) for i, char in enumerate(record.text) if not char.isspace()]


@pytest.mark.parametrize("nlp", [JA, EN], ids=["ja", "en"])
@settings(derandomize=True, deadline=None, max_examples=100)
@given(record=records())
def test_cutting_and_joining_keeps_every_character_and_its_label(nlp, record):
    sentences = split_sentences(passage_of(make_reference(nlp, record)))
    joined = record_of(splice(nlp, sentences))
    assert labelled_characters(joined) == labelled_characters(record)
    if nlp is JA:
        assert (joined.text, joined.spans) == (record.text, record.spans)
    parts = [labelled_characters(Record(s.text, s.entities, s.unknown)) for s in sentences[::-1]]
    assert labelled_characters(record_of(splice(nlp, sentences[::-1]))) == sum(parts, [])
