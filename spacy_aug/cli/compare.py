"""`spacy-aug compare`."""

import math
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from spacy_aug.augment.ratio import DEFAULT_RATIO
from spacy_aug.cli.options import Encoder, Force, GpuId, Lang, Preset, Ray
from spacy_aug.cli.reading import with_read_options
from spacy_aug.corpus.options import DEFAULT_OPTIONS, ReadOptions
from spacy_aug.errors import InputError

RATIOS = str(DEFAULT_RATIO)
METHODS = "none,cutmix,entity_swap"
METHODS_HELP = (
    "From none, cutmix, entity_swap, analogy, default (the preset's own) and stock (spaCy's ner); "
    f"+ combines them. By default {METHODS}, and analogy if there are analogies."
)


@with_read_options
def compare(
    data: Annotated[Path, typer.Argument(help="Labelled documents, in any format.")],
    output: Annotated[Path, Option("--output", "-o", help="A folder for the cells and reports.")],
    dev: Annotated[str, Option(help="Data to score on, or a share of DATA to hold out.")] = "0.2",
    sizes: Annotated[str, Option(help="Train on the first N or N% documents.")] = "25%,50%,100%",
    methods: Annotated[str | None, Option(help=METHODS_HELP)] = None,
    ratios: Annotated[str, Option(help="New documents per original, such as 0.2,3.")] = RATIOS,
    seeds: Annotated[int, Option(min=1, help="How many seeds each set-up gets.")] = 3,
    analogies: Annotated[Path | None, Option(help="The output of `analogies`.")] = None,
    steps: Annotated[
        int | None, Option(min=1, help="Updates. By default, set by the size.")
    ] = None,
    epochs: Annotated[
        int | None, Option(min=1, help="Fixed epochs instead, so more data means more updates.")
    ] = None,
    stock_steps: Annotated[int | None, Option(min=1, help="Updates of the stock row.")] = None,
    stock_rate: Annotated[float | None, Option(help="Learning rate of the stock row.")] = None,
    overrides: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a config setting.")
    ] = None,
    lang: Lang = "ja",
    preset: Preset = "accurate",
    encoder: Encoder = None,
    name: Annotated[str, Option(help="The reports' file name, without a suffix.")] = "results",
    jobs: Annotated[int | None, Option("--jobs", "-j", min=1, help="Cells at a time.")] = None,
    gpu_id: GpuId = -1,
    ray: Ray = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say how long it would take.")] = False,
    force: Force = False,
    read: ReadOptions = DEFAULT_OPTIONS,
) -> None:
    """Find which augmentation works on your data: sizes x methods x ratios x seeds.

    Finished cells are kept, so running it again resumes.
    """
    from tqdm import tqdm

    from spacy_aug.corpus.read import check_not_data, read_docs
    from spacy_aug.corpus.split import split_dev
    from spacy_aug.corpus.tokenizer import blank
    from spacy_aug.experiment import comparison, report
    from spacy_aug.experiment.grid import Protocol, parse_setups, parse_sizes
    from spacy_aug.experiment.pool import open_pool
    from spacy_aug.experiment.store import Store

    protocol = Protocol(
        preset=preset,
        lang=lang,
        encoder=encoder,
        analogies=analogies,
        steps=steps,
        epochs=epochs,
        stock_steps=stock_steps,
        stock_rate=stock_rate,
        overrides=overrides or (),
    )
    methods = methods or (f"{METHODS},analogy" if analogies else METHODS)
    setups = parse_setups(methods, ratios)
    if analogies and "analogy" not in methods:
        raise InputError("No method uses --analogies. Add analogy or analogy+default to --methods.")
    store, paths = Store(output), report.report_paths(output, name)
    check_not_data(output, data)
    for path in paths.values():
        store.check_report(path, force=force, inputs=[data, analogies, Path(dev), Path(preset)])

    nlp = blank(lang)
    train_docs, dev_docs = split_dev(read_docs(data, nlp, read), dev, nlp, read)
    numbers = parse_sizes(sizes, len(train_docs))
    cells = comparison.plan_cells(
        protocol, train_docs, dev_docs, setups=setups, sizes=numbers, seeds=seeds
    )
    pending = comparison.pending_cells(cells, store)
    typer.echo(f"{len(cells)} cells, {len(pending)} to run, scored on {len(dev_docs)} documents.")
    if pending:
        with open_pool(jobs=jobs, gpu_id=gpu_id, ray_address=ray) as pool:
            minutes = math.ceil(comparison.estimate_seconds(cells, store, pool) / 60)
            typer.echo(f"Estimated time: {minutes // 60} h {minutes % 60} min.")
            finished = comparison.run_cells([] if dry_run else pending, store, pool)
            for cell, result in tqdm(
                finished, total=len(pending), unit="cell", disable=dry_run or None
            ):
                place = f"{cell.setup.name}, {cell.size} documents, seed {cell.seed}"
                tqdm.write(
                    f"{place}: F1 {100 * result.scores['ents_f']:.1f} in {result.seconds:.0f} s"
                )
    if dry_run:
        return
    markdown = report.write_reports(
        cells, store, paths, title=str(data), protocol=protocol, train=train_docs
    )
    typer.echo(f"\n{markdown}\nThe page: {paths['html']}\nTo train: {report.train_command(paths)}")
