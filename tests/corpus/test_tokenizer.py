import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_aug.corpus.tokenizer import blank
from spacy_aug.errors import InputError

NLP = blank("ja")


def describe(doc):
    return [(t.text, t.whitespace_, t.tag_, t.pos_, t.lemma_, t.norm_, str(t.morph)) for t in doc]


@pytest.mark.parametrize(
    "text",
    ["青葉電機が増資していた。", " 山田\u3000太郎は\n\n京都へ  行った。 ", "…㍿ 円", "", " \n"],
)
def test_gives_what_spacy_gives(text):
    assert describe(NLP(text)) == describe(spacy.blank("ja")(text))


def test_a_bracketed_reading_is_not_part_of_the_name():
    assert NLP("双日株式会社（そうじつ）").char_span(0, 6).text == "双日株式会社"


@pytest.mark.parametrize("text", ["東京へ行く。" * 3000, "あ" * 20_000, "\ufdfa" * 2500], ids=len)
def test_text_beyond_the_limits_of_sudachi(text):
    assert NLP(text).text == text


@settings(deadline=None, derandomize=True)
@given(st.text(st.characters(codec="utf-8") | st.sampled_from(" \n\u3000\x00。あ京ー")))
def test_any_text_is_kept_and_words_have_no_space_at_their_edges(text):
    doc = NLP(text)
    assert doc.text == text
    assert all(token.is_space or token.text == token.text.strip() for token in doc)


def test_threads_and_pickles_give_the_same_tokens():
    texts = [f"第{i}工場は東京都にある。" * 50 for i in range(32)]
    expected = [describe(NLP(text)) for text in texts]
    with ThreadPoolExecutor(8) as pool:
        assert list(map(describe, pool.map(NLP, texts))) == expected
    assert describe(pickle.loads(pickle.dumps(NLP.tokenizer))(texts[0])) == expected[0]


def test_an_unknown_language_is_named():
    with pytest.raises(InputError, match="'klingon'"):
        blank("klingon")
