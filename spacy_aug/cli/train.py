"""`spacy-aug train`."""

from pathlib import Path
from typing import Annotated

import typer

from spacy_aug.cli.options import Encoder, Force, GpuId, Lang, Preset, Seed
from spacy_aug.cli.reading import with_read_options
from spacy_aug.corpus.options import DEFAULT_OPTIONS, ReadOptions
from spacy_aug.errors import InputError
from spacy_aug.output import check_output


@with_read_options
def train(
    data: Annotated[Path, typer.Argument(help="Labelled documents, in any format.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="Gets the pipeline model-best.")],
    lang: Lang = "ja",
    preset: Preset = "accurate",
    encoder: Encoder = None,
    dev: Annotated[
        str | None, typer.Option(help="Data, or a share such as 0.2, to pick a checkpoint on.")
    ] = None,
    analogies: Annotated[
        Path | None, typer.Option(help="Also train on this output of `analogies`.")
    ] = None,
    base: Annotated[str | None, typer.Option(help="An existing pipeline to go on from.")] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Updates. By default, sized to the corpus.")
    ] = None,
    seed: Seed = 0,
    gpu_id: GpuId = -1,
    force: Force = False,
    read: ReadOptions = DEFAULT_OPTIONS,
) -> None:
    """Train an entity recogniser, and save it as a spaCy pipeline."""
    from spacy_aug.corpus.read import check_not_data, read_docs
    from spacy_aug.corpus.split import split_dev
    from spacy_aug.corpus.tokenizer import blank
    from spacy_aug.experiment.config import build_config, preset_path, start_from
    from spacy_aug.experiment.training import BEST, OUTPUTS, fit
    from spacy_aug.tagging.model import load_pipeline

    inputs = [data, analogies, preset_path(preset), *(Path(x) for x in (dev, base, encoder) if x)]
    check_not_data(output, data)
    for name in OUTPUTS:
        check_output(output / name, force=force, inputs=inputs)
    nlp = load_pipeline(base) if base else blank(lang)
    train_docs, dev_docs = split_dev(read_docs(data, nlp, read), dev, nlp, read)
    if not any(doc.ents for doc in train_docs):
        raise InputError(
            f"{data}: the training documents hold no entity, so nothing can be learnt."
        )
    config = build_config(
        train_docs,
        preset=preset,
        lang=nlp.lang or lang,
        encoder=encoder,
        seed=seed,
        steps=steps,
        analogies=analogies,
    )
    if base:
        if encoder and "crf_ner" in nlp.pipe_factories.values():
            raise InputError(f"{base} has its own encoder, so --encoder cannot be given with it.")
        start_from(config, nlp, base)
    typer.echo(f"Training on {len(train_docs):,} documents, with {len(dev_docs):,} for dev.")
    fit(config, train_docs, dev_docs, output, gpu_id)
    typer.echo(f"Saved the pipeline in {output / BEST}")
