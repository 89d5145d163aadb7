import pytest

from spacy_aug.corpus.docs import make_reference
from spacy_aug.corpus.record import Entity, Record
from spacy_aug.corpus.write import write_docs
from spacy_aug.errors import InputError

WORDS = ["Ann", "Lee", "Bo", "met", "Acme"]
APART = [("Ann Lee", "PER"), ("Bo", "PER"), ("Acme", "ORG")]
JOINED = [("Ann Lee Bo", "PER"), ("Acme", "ORG")]


def columns(text):
    return text.replace("|", "\n")


@pytest.mark.parametrize("gap", ["\t", " ", "   "])
@pytest.mark.parametrize(
    "tags, expected",
    [
        ("I-PER I-PER I-PER O I-ORG", JOINED),
        ("PER PER PER O ORG", JOINED),
        ("I-PER I-PER B-PER O I-ORG", APART),
        ("B-PER I-PER B-PER O B-ORG", APART),
        ("B-PER E-PER S-PER O S-ORG", APART),
        ("B-PER L-PER U-PER O U-ORG", APART),
    ],
)
def test_schemes(entities, tags, expected, gap):
    lines = map(gap.join, zip(WORDS, tags.split(), strict=True))
    assert entities("\n".join(lines)) == [expected]


def test_docstart_groups_sentences_and_chunks_are_not_entities(read):
    start = "-DOCSTART- -X- -X- O||"
    first = "Acme NNP B-NP B-ORG|grew VBD B-VP O||Ann NNP B-NP I-PER||"
    one, two = read(columns(f"{start}{first}{start}Rain NN B-NP O"))
    assert (one.text, one.sentence_starts) == ("Acme grew Ann", (0, 10))
    assert one.spans == (Entity(0, 4, "ORG"), Entity(10, 13, "PER"))
    assert (two.text, two.spans) == ("Rain", ())


@pytest.mark.parametrize("gap", ["\t", " "])
def test_hash_can_be_a_token(read, gap):
    rows = columns("# O|1 O|#acme B-ORG|#text=a O").replace(" ", gap)
    (record,) = read(f"# a comment\n# sent_id = O\n{rows}")
    assert (record.text, record.spans) == ("# 1 #acme #text=a", (Entity(4, 9, "ORG"),))


def test_text_lines_restore_spacing(read, caplog):
    first = "# newdoc id = d1|# text = Ann's  cat.|1 Ann B-PER|2 's O|3 cat O|4 . O||"
    (record,) = read(columns(first + "# text = Other words|1 Bo B-PER|2 ran O"))
    assert (record.id, record.text) == ("d1", "Ann's  cat. Bo ran")
    assert [span[:2] for span in record.spans] == [(0, 3), (12, 14)]
    assert "differs from their tokens, and is unused: 1" in caplog.text


@pytest.mark.parametrize(
    "words, text",
    [
        ("New,York,で,100,km,走る", "New Yorkで100km走る"),
        ("N,H,K,の,山田,\u3000,太郎", "NHKの山田\u3000太郎"),
        ("She,visited,東京,last,year", "She visited 東京 last year"),
    ],
)
def test_words_are_joined_as_their_language_does(read, words, text):
    assert read("".join(f"{word} O\n" for word in words.split(",")))[0].text == text


def test_spreadsheet_header_and_empty_first_column(entities):
    assert entities("\tword\ttag\n\tAnn\tB-PER\n\tran\tO\n") == [[("Ann", "PER")]]


def test_two_tag_columns_need_a_choice(entities):
    content = columns("Kyoto B-ORG B-LOC|Bank I-ORG O")
    with pytest.raises(InputError, match="columns 2 and 3.*--tag-column"):
        entities(content)
    assert entities(content, tag_column=3) == [[("Kyoto", "LOC")]]


@pytest.mark.parametrize("line", ["Lee", "Lee PER", "Lee b-PER", "Van Lee I-PER"])
def test_bad_line_is_named(read, line):
    with pytest.raises(InputError, match="data.txt:2: "):
        read(columns(f"Ann B-PER|{line}|ran O|far O"))


def test_writer_gives_iob2_and_reports_what_it_cannot_keep(ja, read, tmp_path, caplog):
    text = "山田\u3000太郎は来日。\n京都へ"
    spans = (Entity(0, 5, "PER"), Entity(7, 8, "LOC"))
    record = Record(text, spans, ((10, 12),), id="a", meta={"topic": "x"})
    write_docs([make_reference(ja, record)], tmp_path / "a.conll")
    assert (tmp_path / "a.conll").read_text("utf8") == columns(
        '# newdoc id = a|# text = 山田 太郎は来日。|# exact_text = "山田\u3000太郎は来日。\\n"|'
        "山田\tB-PER|太郎\tI-PER|は\tO|来\tO|日\tB-LOC|。\tO||# text = 京都へ|京都\t-|へ\tO||"
    )
    assert "more than CoNLL's words and tags can keep: 1" in caplog.text
    assert read(tmp_path / "a.conll") == [Record(text, spans, ((10, 12),), "a", {}, "", (0, 10))]
