import pytest
from spacy.tokens import Doc, DocBin, Span

from spacy_aug.corpus.docs import doc_id, make_reference, record_of
from spacy_aug.corpus.read import read_docs
from spacy_aug.corpus.record import Entity, Record, text_id
from spacy_aug.corpus.split import hold_out, split_dev
from spacy_aug.corpus.write import write_docs
from spacy_aug.errors import InputError

FULL = Record(
    text="来日した李さん。雨だ。",
    spans=(Entity(1, 2, "LOC", "Q17"), Entity(4, 5, "PER")),
    unknown=((8, 9),),
    id="d1",
    meta={"source_id": "d0", "cats": {"NEWS": 1.0}},
    sentence_starts=(0, 8),
)


def test_split_tokens_keep_the_tokenizers_attributes(ja):
    plain = ja.make_doc(FULL.text)
    doc = make_reference(ja, FULL, tokens=plain)
    assert [(t.text, t.tag_, t.norm_) for t in doc[:2]] == [(c, plain[0].tag_, c) for c in "来日"]
    attributes = ["ORTH", "TAG", "POS", "LEMMA", "NORM", "MORPH"]
    assert (doc.to_array(attributes)[2:] == plain.to_array(attributes)[1:]).all()
    assert [(ent.text, ent.kb_id_) for ent in doc.ents] == [("日", "Q17"), ("李", "")]
    assert doc.cats == {"NEWS": 1.0}


def test_given_tokens_are_left_unchanged_and_cuts_are_made(en):
    tokens, record = en.make_doc("Acme grew"), Record("Acme grew", (Entity(0, 4, "ORG"),))
    assert make_reference(en, record, tokens=tokens).ents and not tokens.ents
    assert [t.text for t in make_reference(en, record, cuts=[4, 7])] == ["Acme", "gr", "ew"]


def test_whitespace_at_an_entitys_edge_is_trimmed_and_reported(en, caplog):
    record = Record("at Ann\n\nLee now", (Entity(2, 12, "PER"),), origin="a.jsonl:3")
    assert [ent.text for ent in make_reference(en, record).ents] == ["Ann\n\nLee"]
    assert "a.jsonl:3" in caplog.text


def test_long_text_with_many_splits(ja):
    spans = tuple(Entity(6 * i + 1, 6 * i + 2, "LOC") for i in range(3000))
    record = Record("東京へ行く。" * 3000, spans, id="long")
    assert record_of(make_reference(ja, record)) == record


def test_text_past_max_length_is_refused(en):
    with pytest.raises(InputError, match="a.jsonl:1: a text may have 1,000,000"):
        make_reference(en, Record("a" * 1_000_001, origin="a.jsonl:1"))


def test_doc_without_annotation_is_unknown_and_named_by_its_text(en):
    doc = en.make_doc("Acme grew")
    assert record_of(doc).unknown == ((0, 9),)
    assert doc_id(doc) == doc_id(make_reference(en, Record("Acme grew"))) == text_id("Acme grew")


@pytest.mark.parametrize("suffix", [".spacy", ".jsonl"])
def test_everything_reads_back(ja, read, tmp_path, suffix):
    write_docs([make_reference(ja, FULL)], tmp_path / f"a{suffix}")
    assert read(tmp_path / f"a{suffix}") == [FULL]


def test_docbin_keeps_its_own_tokens_and_annotation(en, save):
    doc = Doc(en.vocab, ["\n", "Ac", "me"], [False] * 3, heads=[1, 1, 1], deps=["a", "ROOT", "b"])
    doc.ents, doc.spans["sc"] = [Span(doc, 0, 3, "ORG")], [Span(doc, 1, 2, "PART")]
    (back,) = read_docs(save(DocBin(docs=[doc]).to_bytes()), en)
    assert [(t.text, t.dep_) for t in back] == [("\n", "a"), ("Ac", "ROOT"), ("me", "b")]
    assert [span.text for span in (*back.ents, *back.spans["sc"])] == ["Acme", "Ac"]
    assert back.user_data["id"] == text_id("\nAcme")


def test_failed_write_leaves_the_earlier_file(en, save):
    path = save("earlier", "a.spacy")
    with pytest.raises(InputError, match="64 bits"):
        write_docs([make_reference(en, Record("a", meta={"n": 2**70}))], path)
    assert path.read_text() == "earlier" and len(list(path.parent.iterdir())) == 1


def test_hold_out_depends_on_the_texts_alone(en):
    docs = [en.make_doc(f"text {i % 20}") for i in range(40)]
    train, dev = hold_out(docs, 0.25)
    held = {doc.text for doc in dev}
    assert (len(train), len(dev)) == (30, 10) and held.isdisjoint(doc.text for doc in train)
    assert {doc.text for doc in split_dev(docs[::-1], "0.25", en)[1]} == held
    assert [len(part) for part in hold_out(docs[:2], 0.01)] == [1, 1]


def test_dev_texts_are_kept_out_of_training(en, save, caplog):
    docs = [en.make_doc("one"), en.make_doc("two")]
    dev = str(save([{"text": "two\n", "spans": []}]))
    assert split_dev(docs, dev, en)[0] == docs[:1]
    assert "kept out of training" in caplog.text
    assert split_dev(docs, None, en) == (docs, [])
    for bad, cause in [(dev, "nothing is left"), ("1.5", "between 0 and 1"), ("x", "no such file")]:
        with pytest.raises(InputError, match=cause):
            split_dev(docs[1:], bad, en)
