"""Each labelling tool's own meaning: answers, annotators and offset units."""

import pytest

from spacy_aug.corpus.record import Entity
from spacy_aug.errors import InputError

TEXT = "田中は青葉電機に入った。"
PER, ORG, SHORT = (0, 2, "PER"), (3, 7, "ORG"), (3, 5, "ORG")


def prodigy(*spans, answer="accept", text=TEXT, **keys):
    spans = [{"start": s, "end": e, "label": label} for s, e, label in spans]
    return {"text": text, "spans": spans, "answer": answer, "_input_hash": len(text), **keys}


def annotation(*spans, by=1, **keys):
    values = [dict(zip(("start", "end", "labels", "text"), s, strict=False)) for s in spans]
    result = [{"type": "labels", "value": {**v, "labels": v["labels"].split()}} for v in values]
    return {"result": result, "completed_by": by, **keys}


def task(*annotations, text=TEXT, **keys):
    return {"id": len(text), "data": {"text": text}, "annotations": list(annotations), **keys}


def known(record):
    return [span[:3] for span in record.spans], list(record.unknown)


def test_prodigy_skips_what_was_not_accepted(read, caplog):
    unanswered = {"text": "未回答", "_input_hash": 1}
    category = {"text": "分類", "label": "NEWS", "answer": "accept"}
    rows = [prodigy(PER, answer="reject"), prodigy(answer="ignore"), unanswered, category]
    assert [record.text for record in read([*rows, prodigy(text="雨")])] == ["雨"]
    assert caplog.text.count("Tasks skipped") == 4
    with pytest.raises(InputError, match="(?s)corpus is empty.*answer is reject"):
        read(rows)


def test_prodigy_binary_answers_leave_the_rest_unknown(read):
    yes, no = prodigy(PER, _is_binary=True), prodigy(SHORT, answer="reject", _is_binary=True)
    (record,) = read([yes, no, {**no, "text": TEXT + "別"}])
    assert known(record) == ([PER], [(2, 12)])
    (record,) = read([yes, prodigy(ORG, _is_binary=True)])
    assert known(record) == ([PER, ORG], [(2, 3), (7, 12)])
    (record,) = read([no, prodigy(PER, SHORT)])
    assert known(record) == ([PER], [(3, 5)])


def test_records_from_prodigy_read_back_as_they_are(read):
    records = read([prodigy(PER, _is_binary=True, meta={"source": "x"}, tokens=[])])
    assert records[0].meta == {"meta": {"source": "x"}}
    assert read([record.to_json() for record in records]) == records


@pytest.fixture(params=["prodigy", "label-studio", "json-min", "doccano", "brat"])
def disputed(request, save, tmp_path):
    """Two annotators agree on the person and differ on the company."""
    opinions = {"aoki": (PER, ORG), "baba": (PER, SHORT)}
    if request.param == "prodigy":
        save([prodigy(*spans, _annotator_id=name) for name, spans in opinions.items()])
    elif request.param == "label-studio":
        save([task(*(annotation(*s, by={"id": 1, "email": n}) for n, s in opinions.items()))])
    for name, spans in opinions.items():
        if request.param == "json-min":
            values = [result["value"] for result in annotation(*spans)["result"]]
            save([{"id": 1, "text": TEXT, "ner": values, "annotator": name}], f"{name}.json")
        elif request.param == "doccano":
            save([{"id": 1, "text": TEXT, "label": spans}], f"{name}.jsonl")
        elif request.param == "brat":
            save(TEXT, f"{name}/1.txt")
            save("".join(f"T{s}\t{x} {s} {e}\t{TEXT[s:e]}\n" for s, e, x in spans), f"{name}/1.ann")
    return tmp_path


def test_disputed_tokens_become_unknown(read, disputed, caplog):
    assert [known(record) for record in read(disputed)] == [([PER], [(3, 7)])]
    assert "Disputed spans made unknown; --annotator picks a side: 2" in caplog.text


def test_annotator_picks_a_side(read, disputed, caplog):
    assert [known(record) for record in read(disputed, annotator="baba")] == [([PER, SHORT], [])]
    assert "Disagreements settled by --annotator baba: 1" in caplog.text
    with pytest.raises(InputError, match="aoki, baba.*'chiba'"):
        read(disputed, annotator="chiba")


def test_doccano_empty_documents_need_a_decision(read, save, tmp_path):
    for name, spans in {"aoki": [PER], "baba": []}.items():
        rows = [{"id": 1, "text": TEXT, "label": spans}, {"id": 2, "text": "雨", "label": []}]
        save(rows, f"{name}.jsonl")
    with pytest.raises(InputError, match="baba.jsonl:1: .*--empty keep.*--empty skip"):
        read(tmp_path)
    assert [known(r) for r in read(tmp_path, empty="skip")] == [([PER], [])]
    assert [known(r) for r in read(tmp_path, empty="keep")] == [([], [(0, 2)]), ([], [])]


def test_doccano_crlf_is_ambiguous_until_the_file_or_the_user_says(entities):
    row = {"id": 1, "text": "𠮷報\r\n京都へ行く", "label": [[4, 6, "LOC"]]}
    with pytest.raises(InputError, match="data.txt:1: .*--offsets utf16,.*--offsets utf16-lf"):
        entities([row])
    assert (
        entities([row], offsets="utf16-lf")
        == entities([row], offsets="chars")
        == [[("京都", "LOC")]]
    )
    proof = {"id": 2, "text": "報\r\n奈良", "label": [[3, 5, "LOC"]]}
    assert entities([{**row, "label": [[5, 7, "LOC"]]}, proof]) == [
        [("京都", "LOC")],
        [("奈良", "LOC")],
    ]


def test_offset_inside_a_character_is_refused(entities):
    with pytest.raises(InputError, match="cuts a character in two.*--offsets"):
        entities([{"text": "𠮷田", "label": [[1, 2, "PER"]]}])


def test_label_studio_reads_only_confirmed_annotations(read, caplog):
    rows = [
        task(annotation(PER, was_cancelled=True), text="取り消し"),
        task(text="予測のみ", predictions=[annotation(PER)]),
        task(annotation(), text="雨"),
        task(annotation(ORG), annotation(PER, by=2, ground_truth=True)),
    ]
    assert [(r.text, *known(r)) for r in read(rows)] == [("雨", [], []), (TEXT, [PER], [])]
    for report in ("cancelled: 1", "no annotation: 1", "Predictions not read", "ground truth: 1"):
        assert report in caplog.text


def test_label_studio_json_min_tells_empty_from_unlabelled(read):
    rows = [{"id": 1, "text": "雪"}, {"id": 2, "text": "雨", "annotator": 1, "annotation_id": 5}]
    assert [r.text for r in read([*rows, {"id": 3, "text": "霧", "annotation_id": ""}])] == ["雨"]


def test_label_studio_offset_unit(entities):
    text = "😀京都へ行く"
    kyoto = [[("京都", "LOC")]]
    assert entities([task(annotation((1, 3, "LOC", "京都")), text=text)]) == kyoto
    assert entities([task(annotation((2, 4, "LOC", "京都")), text=text)]) == kyoto
    unquoted = task(annotation((2, 4, "LOC")), text=text)
    with pytest.raises(InputError, match="--offsets chars,.*--offsets utf16"):
        entities([unquoted])
    assert entities([unquoted], offsets="utf16") == kyoto
    proof = task(annotation((2, 4, "LOC", "京都")), text=text + "。")
    assert entities([unquoted, proof]) == kyoto * 2
    with pytest.raises(InputError, match='should be "奈良", but is "京都"'):
        entities([task(annotation((1, 3, "LOC", "奈良")), text=text)])


def test_label_studio_text_field(read):
    row = task(annotation(PER))
    assert read([{**row, "data": {"body": TEXT}}])[0].text == TEXT
    two = [{**row, "data": {"title": "見出し", "body": TEXT}}]
    with pytest.raises(InputError, match="--text-key"):
        read(two)
    assert read(two, text_key="body")[0].meta == {"title": "見出し"}
    with pytest.raises(InputError, match="holds a link"):
        read([task(annotation(PER), text="s3://bucket/1.txt")])


def test_label_studio_span_without_a_label_is_unknown(read):
    assert known(read([task(annotation(PER, (3, 7, "")))])[0]) == ([PER], [(3, 7)])


@pytest.mark.parametrize("bom", ["", "\ufeff"])
@pytest.mark.parametrize("start", [3, 4])
def test_brat_lands_on_its_text_with_crlf_and_bom(entities, save, bom, start):
    save(f"{bom}速報\r\n京都へ", "a.txt")
    for shift in {0, len(bom)}:
        path = save(f"{bom}T1\tLOC {start + shift} {start + shift + 2}\t京都\r\n", "a.ann")
        assert entities(path) == [[("京都", "LOC")]]


def test_brat_lines_of_other_kinds(read, save, caplog):
    save("T1\tORG 0 4;5 9\tAoba Corp\nN1\tReference T1 wiki:42\tAoba\nA1\tSure T1\n", "a.ANN")
    (record,) = read(save("Aoba\nCorp", "a.txt"))
    assert (record.id, record.spans) == ("a", (Entity(0, 9, "ORG", "wiki:42"),))
    assert "attributes and notes not read: 1" in caplog.text


def test_brat_discontinuous_spans(read, save):
    save("東京と大阪の支店", "a.txt")
    path = save("\nT1\tORG 0 2;6 8\t東京 支店\n", "a.ann")
    with pytest.raises(InputError, match="a.ann:2: .*--discontinuous"):
        read(path)
    assert known(read(path, discontinuous="cover")[0]) == ([(0, 8, "ORG")], [])
    assert known(read(path, discontinuous="split")[0]) == ([(0, 2, "ORG"), (6, 8, "ORG")], [])
    assert known(read(path, discontinuous="unknown")[0]) == ([], [(0, 2), (6, 8)])


def test_brat_incomplete_pairs(read, save, samples):
    with pytest.raises(InputError, match="3.ann: .*--empty"):
        read(samples / "brat")
    with pytest.raises(InputError, match="a.txt, is missing"):
        read(save("T1\tORG 0 2\t東京\n", "a.ann"))
