"""The README's plot: F1 on WAC against the number of labelled documents, ours and stock's.

Usage: python -m scripts.learning_curves METRICS_FOLDER OUT.svg
"""

import csv
import statistics
from collections.abc import Iterable
from pathlib import Path

import typer

from scripts.stock_baseline import read_runs
from spacy_aug.experiment.chart import Point, line_chart

ENCODERS = {"accurate": "XLM-R", "fast": "MiniLM"}


def curve(scores: Iterable[tuple[int, float]]) -> list[Point]:
    by_size: dict[int, list[float]] = {}
    for size, f1 in sorted(scores):
        by_size.setdefault(size, []).append(f1)
    return [
        Point(size, statistics.fmean(seeds), statistics.stdev(seeds) if seeds[1:] else 0)
        for size, seeds in by_size.items()
    ]


def our_curve(report: Path) -> list[Point]:
    rows = csv.DictReader(report.read_text("utf-8-sig").splitlines())
    return curve((int(row["size"]), float(row["f1"])) for row in rows)


def stock_curve(table: Path, preset: str) -> list[Point]:
    """At each size, the seeds of the rate and length that did best on dev with seed 0."""
    runs = {r: f1 for r, f1 in read_runs(table).items() if (r.corpus, r.preset) == ("wac", preset)}
    best = {r.documents: r for r in sorted(runs, key=lambda r: runs[r]["dev"]) if r.seed == 0}
    chosen = (run for run in runs if run._replace(seed=0) in best.values())
    return curve((run.documents, runs[run]["test"]) for run in chosen)


def main(metrics: Path, output: Path) -> None:
    lines = {}
    for preset, encoder in ENCODERS.items():
        lines[f"spacy_aug {preset}, {encoder}"] = our_curve(metrics / "wac" / f"{preset}.csv")
        if stock := stock_curve(metrics / "stock.csv", preset):
            lines[f"Stock spaCy, {encoder}"] = stock
    sizes = sorted({point.x for line in lines.values() for point in line})
    chart = line_chart(
        lines, x_title="Labelled documents", y_title="F1 (%)", x_ticks=sizes, log_x=True
    )
    output.write_text(f"{chart}\n", "utf8")


if __name__ == "__main__":
    typer.run(main)
