import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_aug.augment.analogies.marks import BrokenMarks, mark, parse
from spacy_aug.corpus.record import Entity

TRICKY = ["<", ">", "&", "/", "&lt;", "&amp;", "&#47;", "<A>", "</A>", " ", "\n", "千葉", "𠮷", "a"]
texts = st.lists(st.sampled_from(TRICKY), max_size=6).map("".join)
names = texts.map(str.strip).filter(bool)


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.tuples(texts, names, names), max_size=4), texts)
def test_text_and_entities_come_out_as_they_went_in(parts, tail):
    text, spans = "", []
    for before, name, label in parts:
        text += before + name
        spans.append(Entity(len(text) - len(name), len(text), label))
    assert parse(mark(text + tail, spans)) == (text + tail, tuple(spans))


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(["<A>", "</A>", "<A>x</A>", *TRICKY]), max_size=6).map("".join))
def test_any_reply_is_refused_or_gives_sound_entities(reply):
    try:
        text, spans = parse(reply)
    except BrokenMarks:
        assert "<" in reply
        return
    assert len(spans) == reply.count("</")
    assert all(text[s.start : s.end] == text[s.start : s.end].strip() != "" for s in spans)
    assert parse(mark(text, spans)) == (text, spans)


def test_one_string_with_two_labels():
    assert parse("<PER>千葉</PER>さんは<LOC>千葉</LOC>に住む。") == (
        "千葉さんは千葉に住む。",
        (Entity(0, 2, "PER"), Entity(5, 7, "LOC")),
    )


def test_space_inside_a_mark_stays_out_of_the_entity():
    assert parse("Ask<PER> Ann </PER>&amp; AT&T") == ("Ask Ann & AT&T", (Entity(4, 7, "PER"),))


@pytest.mark.parametrize("reply", ["<A>x", "x</A>", "<A>x</B>", "<A><B>x</B></A>", "<A> </A>"])
def test_broken_marks(reply):
    with pytest.raises(BrokenMarks):
        parse(reply)
