"""`spacy-aug predict`."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from spacy_aug.cli.options import Force, GpuId, Model, Ray
from spacy_aug.corpus.options import ReadOptions
from spacy_aug.corpus.sources import file_source
from spacy_aug.output import check_output
from spacy_aug.tagging.shapes import Shape
from spacy_aug.tagging.source import InputFormat, count_lines, read_lines


def predict(
    model: Model,
    input: Annotated[Path, typer.Argument(help='A text on each line, or JSON Lines with "text".')],
    out: Annotated[Path, typer.Argument(help="The file to write.")],
    to: Annotated[
        Shape, typer.Option(help="Our JSON Lines, or a tool's pre-annotations.")
    ] = "jsonl",
    format: Annotated[
        InputFormat | None, typer.Option(help="INPUT's format, where it is not recognised.")
    ] = None,
    encoding: Annotated[
        str, typer.Option(help="INPUT's text encoding, such as cp932.")
    ] = ReadOptions.encoding,
    gpu_id: GpuId = -1,
    ray: Ray = None,
    force: Force = False,
) -> None:
    """Find the entities in a file of any size.

    A bad line is reported and left out, the rest is written, and the exit status is 1.
    """
    source = file_source(input, ReadOptions(encoding=encoding).encoding)
    check_output(out, force=force, inputs=[input, Path(model)])

    from tqdm import tqdm

    from spacy_aug.tagging.model import load_pipeline
    from spacy_aug.tagging.stream import tag_here, write_predictions

    with ExitStack() as stack:
        if ray:
            from spacy_aug.tagging.cluster import connected, tag_on_cluster

            stack.enter_context(connected(ray))
            tagger = partial(tag_on_cluster, model, gpu_id)
        else:
            tagger = partial(tag_here, load_pipeline(model, gpu_id))
        lines = tqdm(
            read_lines(source, format), total=count_lines(source), unit="line", disable=None
        )
        tally = write_predictions(stack.enter_context(lines), tagger, out, to)
    typer.echo(f"Wrote {tally.tagged:,} tagged documents to {out}.")
    if tally.refused:
        typer.echo(f"Error: bad lines left out, each named above: {tally.refused:,}.", err=True)
        raise typer.Exit(1)
