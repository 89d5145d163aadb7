"""`spacy-aug augment`."""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spacy_aug.augment.ratio import DEFAULT_RATIO
from spacy_aug.cli.options import Force, Lang, Seed
from spacy_aug.cli.reading import with_read_options
from spacy_aug.corpus.options import DEFAULT_OPTIONS, ReadOptions
from spacy_aug.errors import InputError
from spacy_aug.output import check_output, write_whole

if TYPE_CHECKING:
    from spacy.tokens import Doc


class MethodName(StrEnum):
    cutmix = "cutmix"
    entity_swap = "entity_swap"


@with_read_options
def augment(
    data: Annotated[Path, typer.Argument(help="Labelled documents.")],
    out: Annotated[Path, typer.Argument(help="A .spacy, .jsonl or .conll file.")],
    method: Annotated[
        list[MethodName] | None,
        typer.Option(help="Repeat it to chain methods, in order.  [default: cutmix]"),
    ] = None,
    ratio: Annotated[
        float, typer.Option(help="New documents for each one that a method is given.")
    ] = DEFAULT_RATIO,
    analogies: Annotated[
        Path | None, typer.Option(help="A file from `analogies`, added before the methods run.")
    ] = None,
    names: Annotated[
        Path | None, typer.Option(help='For entity_swap: JSON Lines of {"label", "pattern"}.')
    ] = None,
    new_only: Annotated[bool, typer.Option("--new-only", help="Leave the originals out.")] = False,
    lang: Lang = "ja",
    seed: Seed = 0,
    force: Force = False,
    read: ReadOptions = DEFAULT_OPTIONS,
) -> None:
    """Write DATA and new documents to OUT, with a preview in OUT.html."""
    from tqdm import tqdm

    from spacy_aug.augment import cutmix, entity_swap
    from spacy_aug.augment.preview import render_preview
    from spacy_aug.corpus.read import check_not_data, read_docs
    from spacy_aug.corpus.tokenizer import blank
    from spacy_aug.corpus.write import check_suffix, write_docs

    methods = method or [MethodName.cutmix]
    if len(set(methods)) < len(methods):
        raise InputError("Give each --method once. For more documents, raise --ratio.")
    if names and MethodName.entity_swap not in methods:
        raise InputError("--names is for entity swap: add --method entity_swap.")
    preview = out.with_name(f"{out.name}.html")
    check_suffix(out)
    check_not_data(out, data)
    for path in (out, preview):
        check_output(path, force=force, inputs=[data, analogies, names])
    steps = [
        cutmix.create_augmenter(data, ratio, seed)
        if name is MethodName.cutmix
        else entity_swap.create_augmenter(data, ratio, seed, names)
        for name in methods
    ]
    if analogies:
        from spacy_aug.augment import analogy

        steps.insert(0, analogy.create_augmenter(data, analogies=analogies))

    nlp = blank(lang)
    originals = read_docs(data, nlp, read)
    new: list[Doc] = []
    groups = {}
    for step in steps:
        progress = partial(tqdm, desc=step.name, unit=" documents", disable=None, leave=False)
        groups[step.name] = step.generate(nlp, [*originals, *new], step.name, progress)
        new += groups[step.name]
        for doc in groups[step.name]:
            doc.user_data.setdefault("meta", {})["augmenter"] = step.name
    if new_only and not new:
        raise InputError(f"{data}: no new documents were made, so there is nothing to write.")
    docs = new if new_only else [*originals, *new]
    with write_whole(preview) as draft:
        draft.write_text(render_preview(data.name, {**groups, "Originals": originals}), "utf-8")
        write_docs(docs, out)
    typer.echo(f"Wrote {len(docs)} documents, {len(new)} of them new, to {out}. Preview: {preview}")
