"""The files that `compare` makes from its cells: tables, a page, a plot and a config."""

import csv
import io
import shlex
from collections.abc import Sequence
from pathlib import Path

from spacy.tokens import Doc

from spacy_aug.experiment.cell import Job, fit_schedule, pack
from spacy_aug.experiment.chart import Point, line_chart
from spacy_aug.experiment.comparison import Cell
from spacy_aug.experiment.grid import Protocol, Setup
from spacy_aug.experiment.store import Result, Store
from spacy_aug.experiment.summary import Group, best_of, verdicts
from spacy_aug.pages import render

SUFFIXES = ("csv", "md", "html", "svg", "cfg", "train.spacy", "dev.spacy")

Finished = Sequence[tuple[Cell, Result]]
Rows = dict[str, list[Group]]


def report_paths(folder: Path, name: str) -> dict[str, Path]:
    return {suffix: folder / f"{name}.{suffix}" for suffix in SUFFIXES}


def write_reports(
    cells: Sequence[Cell],
    store: Store,
    paths: dict[str, Path],
    *,
    title: str,
    protocol: Protocol,
    train: Sequence[Doc],
) -> str:
    """Write every file of `paths` from the stored cells, and return the Markdown."""
    finished = [(cell, result) for cell in cells if (result := store.load(cell.key))]
    rows = _group(finished)
    groups = [group for row in rows.values() for group in row]
    sizes = sorted({group.size for group in groups})
    winner = next(cell.setup for cell in cells if cell.setup.name == best_of(groups).name)
    recommended = _recommend(winner, protocol, train, cells[0].job.dev, paths)
    chart = line_chart(
        {name: [Point(g.size, g.mean, g.spread or 0) for g in row] for name, row in rows.items()},
        x_title="Labelled documents",
        y_title="F1 (%)",
        x_ticks=sizes,
        log_x=True,
    )
    caption, sentences = _caption(groups[0]), verdicts(groups)
    markdown = "\n".join(
        [*_table(rows, sizes), "", caption, "", *(f"- {s}" for s in sentences), ""]
    )
    page = render(
        "comparison.html",
        title=title,
        verdicts=sentences,
        command=train_command(paths),
        chart=chart,
        sizes=sizes,
        rows=rows,
        best=[best_of(column) for column in zip(*rows.values(), strict=True)],
        show_score=_show_score,
        caption=caption,
    )
    contents = {
        # Without a byte-order mark, Excel garbles Japanese labels.
        "csv": _csv(finished).encode("utf-8-sig"),
        "md": markdown.encode(),
        "html": page.encode(),
        "svg": chart.encode(),
        "train.spacy": recommended.train,
        "dev.spacy": recommended.dev,
        "cfg": recommended.config.to_str(interpolate=False).encode(),
    }
    for suffix, content in contents.items():
        store.write_report(paths[suffix], content)
    return markdown


def train_command(paths: dict[str, Path]) -> str:
    return f"python -m spacy train {shlex.quote(str(paths['cfg']))} --output model"


def _recommend(
    setup: Setup, protocol: Protocol, train: Sequence[Doc], dev: bytes, paths: dict[str, Path]
) -> Job:
    job = Job(protocol.config(setup, train, seed=0), pack(train), dev)
    config = fit_schedule(job)
    config["paths"].update({s: str(paths[f"{s}.spacy"].resolve()) for s in ("train", "dev")})
    return job._replace(config=config)


def _group(finished: Finished) -> Rows:
    results: dict[str, dict[int, list[Result]]] = {}
    for cell, result in finished:
        results.setdefault(cell.setup.name, {}).setdefault(cell.size, []).append(result)
    return {
        name: [Group(name, size, seeds) for size, seeds in by_size.items()]
        for name, by_size in results.items()
    }


def _show_score(group: Group) -> str:
    return f"{group.mean:.1f}" + ("" if group.spread is None else f" ± {group.spread:.1f}")


def _caption(group: Group) -> str:
    seeds, documents = len(group.results), len(group.results[0].counts)
    over = "one seed" if seeds == 1 else f"mean ± standard deviation of {seeds} seeds"
    return f"Character-exact F1 after the last update, scored on {documents} documents: {over}."


def _table(rows: Rows, sizes: list[int]) -> list[str]:
    lines = [
        ["Method", *(title for size in sizes for title in (f"{size} documents", "Updates"))],
        ["---", *["---:"] * (2 * len(sizes))],
    ]
    for name, row in rows.items():
        lines.append([name, *(text for g in row for text in (_show_score(g), str(g.updates)))])
    return [f"| {' | '.join(line)} |" for line in lines]


def _csv(finished: Finished) -> str:
    """A line per cell. Labels come only after a prefix, so no field can start a formula."""
    labels = sorted({label for _, result in finished for label in result.scores["ents_per_type"]})
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    header = ["method", "ratio", "size", "seed", "updates", "seconds", "precision", "recall", "f1"]
    writer.writerow([*header, *(f"f1:{label}" for label in labels)])
    for cell, result in finished:
        scores = [result.scores[f"ents_{measure}"] for measure in "prf"]
        scores += [result.scores["ents_per_type"].get(label, {}).get("f") for label in labels]
        percentages = [None if score is None else round(100 * score, 2) for score in scores]
        run = [cell.size, cell.seed, result.updates, round(result.seconds, 1)]
        writer.writerow([*cell.setup, *run, *percentages])
    return text.getvalue()
