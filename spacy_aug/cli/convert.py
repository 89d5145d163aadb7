"""`spacy-aug convert`."""

from pathlib import Path
from typing import Annotated

import typer

from spacy_aug.cli.options import Force, Lang
from spacy_aug.cli.reading import with_read_options
from spacy_aug.corpus.options import ReadOptions
from spacy_aug.output import check_output


@with_read_options
def convert(
    data: Annotated[Path, typer.Argument(help="A labelled file, or a folder or ZIP of them.")],
    out: Annotated[Path, typer.Argument(help="The .spacy, .jsonl or .conll file to write.")],
    read: ReadOptions,
    lang: Lang = "ja",
    sentences: Annotated[
        str | None,
        typer.Option(help="A spaCy pipeline, such as ja_ginza, whose sentence starts to store."),
    ] = None,
    force: Force = False,
) -> None:
    """Convert labelled files, and report what they hold."""
    from tqdm import tqdm

    from spacy_aug.corpus.docs import make_reference, tokenise
    from spacy_aug.corpus.parsing import load_splitter, store_sentences
    from spacy_aug.corpus.read import check_not_data, read_corpus
    from spacy_aug.corpus.summary import Summary
    from spacy_aug.corpus.tokenizer import blank
    from spacy_aug.corpus.write import check_suffix, write_docs

    check_suffix(out)
    check_output(out, force=force, inputs=[data])
    check_not_data(out, data)
    nlp = blank(lang)
    documents = read_corpus(data, read, nlp.vocab)
    splitter = load_splitter(sentences) if sentences else None
    summary, docs = Summary(), []
    for record, stored in tqdm(documents, "Tokenising", unit="doc", leave=False, disable=None):
        tokens = tokenise(nlp, record)
        summary.add(record, tokens)
        docs.append(make_reference(nlp, record, tokens=tokens) if stored is None else stored)
    if splitter:
        with tqdm(desc="Parsing", total=len(docs), unit="doc", leave=False, disable=None) as bar:
            store_sentences(docs, splitter, bar.update)
    write_docs(tqdm(docs, "Writing", unit="doc", leave=False, disable=None), out)
    typer.echo(f"{summary}\nWrote {out}")
