"""The scripts behind docs/results.md."""

from scripts import learning_curves, prepare, stock_baseline
from scripts.stock_baseline import Run, add_run, read_runs
from spacy_aug.corpus.tokenizer import blank
from spacy_aug.experiment.chart import Point


def test_stock_is_tuned_on_dev_and_resumes(tmp_path, monkeypatch):
    trained = []

    def score(run, *_):
        trained.append((run.rate, run.seed))
        return [99, 50, 10 + run.seed] if run.rate == 0.1 else [99, 40, 90]

    monkeypatch.setattr(stock_baseline, "score", score)
    monkeypatch.setattr(stock_baseline, "cut_vocabulary", lambda *_: None)
    monkeypatch.setattr(stock_baseline, "allow_rounding", lambda: None)
    table = tmp_path / "stock.csv"
    for seeds in (1, 3):
        stock_baseline.main(tmp_path / "wac", table, rates="0.2,0.1,0.3", seeds=seeds)
    assert trained == [(0.2, 0), (0.1, 0), (0.3, 0), (0.1, 1), (0.1, 2)]
    add_run(table, Run("ewt", "fast", 100, 0.1, 1000, 0), [99, 99, 99])
    assert len(read_runs(table)) == 6
    assert learning_curves.stock_curve(table, "fast") == [Point(100, 11, 1)]


def test_stock_sees_its_documents_and_is_scored_on_each_split(sample_path, tmp_path, monkeypatch):
    def memorise(config, docs, gpu_id):
        assert (config["nlp"]["pipeline"], len(docs)) == (["transformer", "ner"], 3)
        nlp = blank("ja")
        names = [{"label": ent.label_, "pattern": ent.text} for doc in docs for ent in doc.ents]
        nlp.add_pipe("entity_ruler").add_patterns(names)
        return nlp

    monkeypatch.setattr(stock_baseline, "fit", memorise)
    prepare.main(sample_path, tmp_path)
    files = [tmp_path / f"{split}.spacy" for split in prepare.SPLITS]
    train, *others = stock_baseline.score(Run("a", "fast", 3, 0.1, 9, 0), files, "ja", tmp_path, -1)
    assert train == 100 > max(others)


def test_the_plot_has_a_point_for_each_size(tmp_path):
    (tmp_path / "wac").mkdir()
    for preset in ("fast", "accurate"):
        (tmp_path / f"wac/{preset}.csv").write_text("size,f1\n9,80\n100,60\n100,62\n", "utf-8-sig")
    add_run(tmp_path / "stock.csv", Run("wac", "fast", 100, 0.1, 1000, 0), [99, 40, 45])
    learning_curves.main(tmp_path, tmp_path / "plot.svg")
    plot = (tmp_path / "plot.svg").read_text()
    assert "fast, MiniLM at 100: 61.0" in plot and "Stock spaCy, MiniLM at 100: 45.0" in plot
    assert plot.count("<circle") == 5
