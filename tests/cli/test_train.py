import pytest
import spacy
from spacy.cli.train import train as spacy_train

from spacy_aug.corpus.read import read_docs
from spacy_aug.corpus.tokenizer import blank
from spacy_aug.corpus.write import write_docs
from spacy_aug.errors import InputError
from spacy_aug.experiment.config import preset_path
from tests.support import full_disk, kill_midway, run, write_rows

ENCODER = "components.crf_ner.model.tok2vec.name"
AOBA = {"text": "青葉電機が増資した。雨だ。", "spans": [{"start": 0, "end": 4, "label": "ORG"}]}
KYOTO = {"text": "京都へ行く。晴れだ。", "spans": [{"start": 0, "end": 2, "label": "LOC"}]}


def entities(model, text):
    return [(ent.text, ent.label_) for ent in spacy.load(model)(text).ents]


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def tiny(tiny_encoder):
    return "--preset", "fast", "--encoder", tiny_encoder


@pytest.fixture(scope="module")
def first_run(tmp_path_factory, tiny):
    folder = tmp_path_factory.mktemp("run") / "モデル 1 %s"
    run("train", write_rows(folder.with_name("a.jsonl"), [AOBA]), "-o", folder, *tiny)
    return folder


def test_with_no_dev_data_the_best_model_is_the_fully_trained_one(first_run):
    meta = spacy.load(first_run / "model-best").meta
    config = spacy.util.load_config(first_run / "config.cfg")
    assert meta["spacy_aug"]["updates"] == config["training"]["max_steps"]
    assert entities(first_run / "model-best", AOBA["text"]) == [("青葉電機", "ORG")]


def test_its_config_gives_the_same_model_under_spacy_train(first_run, tmp_path):
    spacy_train(first_run / "config.cfg", tmp_path)
    ours, theirs = (
        spacy.load(folder / "model-last")(AOBA["text"]).ents[0]._.confidence
        for folder in (first_run, tmp_path)
    )
    assert ours == pytest.approx(theirs, abs=0.02)


def test_dev_data_picks_the_checkpoint(tmp_path, tiny, monkeypatch):
    scores = iter([0.1, 0.9, 0.2, 0.3, 0.4])
    monkeypatch.setattr("spacy_aug.ner.scorer.score_spans", lambda _: {"ents_f": next(scores)})
    data = write_rows(tmp_path / "a.jsonl", [AOBA, KYOTO])
    run("train", data, "-o", tmp_path / "out", *tiny, "--dev", 0.5, "--steps", 10)
    metas = [spacy.util.get_model_meta(tmp_path / "out" / f"model-{x}") for x in ("best", "last")]
    assert [meta["spacy_aug"]["updates"] for meta in metas] == [4, 10]
    assert metas[0]["performance"]["ents_f"] == 0.9


def test_goes_on_from_a_pipeline_with_a_new_label(first_run, tmp_path):
    data, base = write_rows(tmp_path / "b.jsonl", [KYOTO]), first_run / "model-best"
    run("train", data, "-o", tmp_path / "barely", "--base", base, "--steps", 1)
    assert entities(tmp_path / "barely" / "model-best", AOBA["text"]) == [("青葉電機", "ORG")]
    run("train", data, "-o", tmp_path / "fully", "--base", base)
    assert entities(tmp_path / "fully" / "model-best", KYOTO["text"]) == [("京都", "LOC")]


def test_takes_the_place_of_the_ner_of_ja_ginza(tmp_path, tiny):
    data = write_rows(tmp_path / "a.jsonl", [AOBA, KYOTO])
    run("train", data, "-o", tmp_path / "out", *tiny, "--base", "ja_ginza", "--steps", 61)
    nlp, ginza = spacy.load(tmp_path / "out" / "model-best"), spacy.load("ja_ginza")
    assert nlp.pipe_names == [name.replace("ner", "crf_ner") for name in ginza.pipe_names]
    assert [(ent.text, ent.label_) for ent in nlp(AOBA["text"]).ents] == [("青葉電機", "ORG")]
    text = "国家公務員が選挙管理委員会で働いた。"
    ours, theirs = ([(t.text, t.dep_, t.head.i) for t in model(text)] for model in (nlp, ginza))
    assert ours == theirs


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        ([AOBA], ["--encoder", "/no/such/encoder"], "Cannot load the encoder '/no/such/encoder'"),
        ([AOBA], ["--analogies", "/no/such/file"], "/no/such/file"),
        ([AOBA, {**KYOTO, "text": "京"}], [], "bad.jsonl:2"),
        ([{"text": "雨だ。", "spans": []}], [], "bad.jsonl: .*no entity"),
        ([], [], "empty"),
    ],
)
def test_bad_input_leaves_earlier_outputs(first_run, tmp_path, tiny, lines, options, message):
    before, data = snapshot(first_run), write_rows(tmp_path / "bad.jsonl", lines)
    with pytest.raises(InputError, match=message):
        run("train", data, "-o", first_run, *tiny, *options, "--force")
    assert snapshot(first_run) == before


def test_replaces_nothing_unasked_and_never_an_input(first_run, tiny):
    with pytest.raises(InputError, match="--force"):
        run("train", first_run.with_name("a.jsonl"), "-o", first_run, *tiny)
    with pytest.raises(InputError, match="would replace the input"):
        run("train", first_run / "train.spacy", "-o", first_run, *tiny, "--force")


def test_a_killed_run_leaves_a_loadable_checkpoint(tmp_path, tiny_encoder):
    config = spacy.util.load_config(preset_path("fast"), overrides={ENCODER: str(tiny_encoder)})
    config["training"].update(max_epochs=100_000, eval_frequency=1)
    config.to_disk(tmp_path / "often.cfg", interpolate=False)
    data, last = write_rows(tmp_path / "a.jsonl", [AOBA]), tmp_path / "out" / "model-last"
    saves = set()

    def is_saving_again(_):
        saves.update(last.parent.glob(".model-last.*"))
        return len(saves) > 2

    kill_midway(
        ["train", data, "-o", last.parent, "--preset", tmp_path / "often.cfg"], is_saving_again
    )
    assert spacy.load(last).get_pipe("crf_ner").labels == ("ORG",)
    assert not last.with_name("model-best").exists()


@pytest.mark.parametrize("room", [10_000, 100_000, 1_000_000])
def test_a_full_disk_leaves_the_earlier_model(first_run, tiny, room):
    before = snapshot(first_run / "model-best"), snapshot(first_run / "model-last")
    data = first_run.with_name("a.jsonl")
    with pytest.raises(OSError, match="too large"), full_disk(room):
        run("train", data, "-o", first_run, *tiny, "--steps", 1, "--force")
    assert (snapshot(first_run / "model-best"), snapshot(first_run / "model-last")) == before


@pytest.mark.parametrize("preset", ["accurate", "fast", "gpu", "luke"])
def test_presets_run_under_spacy_train(preset, request, tmp_path):
    filler = ({**AOBA, "text": f"{AOBA['text']}{i}"} for i in range(499))
    corpus = tmp_path / "train.spacy"
    write_docs(read_docs(write_rows(tmp_path / "a.jsonl", [*filler, KYOTO]), blank("ja")), corpus)
    encoder = request.getfixturevalue("tiny_luke" if preset == "luke" else "tiny_encoder")
    overrides = {"paths.train": str(corpus), "paths.dev": str(corpus), ENCODER: str(encoder)}
    overrides |= {"training.max_steps": 2, "corpora.dev.limit": 5}
    spacy_train(preset_path(preset), tmp_path / "out", overrides=overrides)
    nlp = spacy.load(tmp_path / "out" / "model-last")
    assert nlp.get_pipe("crf_ner").labels == ("LOC", "ORG")
    assert nlp.get_pipe("crf_ner").model.predict([nlp("京都")]).emissions.any()
