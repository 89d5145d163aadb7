"""`spacy-aug evaluate`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from spacy_aug.cli.options import Force, GpuId, Model
from spacy_aug.cli.reading import with_read_options
from spacy_aug.corpus.options import ReadOptions
from spacy_aug.errors import InputError
from spacy_aug.output import check_output, write_whole

FORMAT_VERSION = 1


@with_read_options
def evaluate(
    model: Model,
    data: Annotated[Path, typer.Argument(help="Labelled documents, in any format.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the scores as JSON.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(help="Write an HTML page with intervals and mistakes.")
    ] = None,
    train: Annotated[
        Path | None, typer.Option(help="The training data, to report seen and unseen names apart.")
    ] = None,
    gpu_id: GpuId = -1,
    force: Force = False,
    *,
    read: ReadOptions,
) -> None:
    """Score a pipeline's entities, exact to the character."""
    if train and not report:
        raise InputError("--train only adds a table to the page. Pass --report PAGE.html too.")
    if output and report and output.resolve() == report.resolve():
        raise InputError(f"--output and --report both name {output}. Give each its own file.")

    from tqdm import tqdm

    from spacy_aug.corpus.read import check_not_data, read_records
    from spacy_aug.experiment.evaluation import evaluation_page
    from spacy_aug.ner.scorer import score_spans
    from spacy_aug.tagging.model import load_pipeline, tag_records

    for path in filter(None, (output, report)):
        check_not_data(path, data)
        check_output(path, force=force, inputs=[data, train, Path(model)])
    records = read_records(data, read)
    seen = read_records(train, read) if train else None
    found = tag_records(load_pipeline(model, gpu_id), records)
    tagged = list(
        zip(records, tqdm(found, total=len(records), unit="doc", disable=None), strict=True)
    )
    scores = score_spans((record, [span.entity for span in spans]) for record, spans in tagged)
    typer.echo(_table(scores))
    if output:
        stored = {**scores, "format_version": FORMAT_VERSION}
        with write_whole(output) as draft:
            draft.write_text(json.dumps(stored, ensure_ascii=False, indent=2) + "\n", "utf-8")
    if report:
        with write_whole(report) as draft:
            draft.write_text(
                evaluation_page(tagged, title=f"{model} on {data}", train=seen), "utf-8"
            )


def _table(scores: dict[str, Any]) -> str:
    """The label comes last, where its width on screen cannot shift the columns."""
    overall = {measure: scores[f"ents_{measure}"] for measure in "prf"}
    lines = [f"{'P':>6}{'R':>7}{'F1':>7}"]
    for label, row in [("All labels", overall), *sorted((scores["ents_per_type"] or {}).items())]:
        lines.append(" ".join(f"{100 * (row[m] or 0):6.2f}" for m in "prf") + f"  {label}")
    return "\n".join(lines)
