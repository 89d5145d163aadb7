import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_aug.corpus.sentences import find_starts


def split(text, *args):
    starts = find_starts(text, *args)
    return [text[start:end] for start, end in zip(starts, [*starts[1:], len(text)], strict=False)]


@pytest.mark.parametrize(
    "marked",
    [
        "雨だ。|傘はない。",
        "本当か！？|嘘だ。|続く",
        "行くぞ！と叫んだ。|終わり。",
        "見出し\n\n|本文だ。\r\n|次の行",
        "\n　先頭の空白。　|次。\n",
        "佐藤は「行く。待て」と言った。|去った。",
        "「行く。」と言った。|「待て。」|「嫌だ。」|山田は去った。",
        "「彼は『行く。待て』と言った。本当だ」。|次。",
        "「行く。\n待て」と言った。",
        "山田（1950年生。東京出身。）は俳優。|次。",
        "閉じない「引用。|次の文。",
        "「開いたまま。\n\n|別の段落。|閉じる」。",
        "1)準備する。|2)始める。",
        "率は３．５％だった．|次の文．",
        "Yahoo!ニュースを読む。|なぜ?|知らない。",
        "It rained. |We left! |Why? |Nobody knows.",
        "Mr. Smith met J. R. Jones of the U.S. Army. |He paid 3.5 dollars at example.com.",
        'She said, "Go. Wait here." |Then she left. |"Stop!" he cried.',
        "He said “Go. Wait.” |It's John's. |(It was late. Very late.) |We slept.",
        'It is 5" wide. |The other is 7" wide.',
        "Pens, ink, etc. are sold here. |Wait... what?",
    ],
)
def test_punctuation(marked):
    assert split(marked.replace("|", "")) == marked.split("|")


@pytest.mark.parametrize("text", ["", " \n　"])
def test_blank_text_has_no_sentences(text):
    assert find_starts(text) == []


def test_a_stop_in_a_quotation_or_a_name_ends_nothing():
    assert find_starts("佐藤は「行く。待て」と言った。星組。は公演した。", [(15, 18)]) == [0, 15]


def test_given_starts_replace_punctuation_but_cut_no_name():
    assert find_starts("あ。いうえお。か", [(4, 6)], [0, 3, 5, 6]) == [0, 3, 6]


def test_a_given_sentence_of_whitespace_is_not_one():
    assert "".join(split("a. \n b.", [], [0, 3, 5])) == "a. \n b."
    assert len(find_starts("a. \n b.", [], [0, 3, 5])) == 2


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("あと漢A b1。．.!？「」（）\"'\n\r　😀", max_size=40), st.data())
def test_sentences_add_up_to_the_text_and_cut_no_range(text, data):
    offsets = st.integers(0, len(text))
    ranges = [sorted(pair) for pair in data.draw(st.lists(st.tuples(offsets, offsets), max_size=3))]
    stored = data.draw(st.just([]) | st.sets(offsets).map(sorted))
    sentences = split(text, ranges, stored)
    assert "".join(sentences) == (text if text.strip() else "")
    assert all(sentence.strip() for sentence in sentences)
    assert not any(a < cut < b for cut in find_starts(text, ranges, stored) for a, b in ranges)
