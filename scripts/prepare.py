"""The project's first step: labelled data -> train.spacy, dev.spacy and test.spacy."""

import sys
from pathlib import Path

import typer
from spacy.language import Language
from spacy.tokens import Doc

from scripts import convert_wac
from spacy_aug.corpus.docs import make_reference
from spacy_aug.corpus.read import check_not_data, read_docs
from spacy_aug.corpus.record import text_id
from spacy_aug.corpus.split import hold_out
from spacy_aug.corpus.tokenizer import blank
from spacy_aug.corpus.write import write_docs
from spacy_aug.errors import InputError
from spacy_aug.output import check_output

SPLITS = ("train", "dev", "test")
HELD_OUT = 0.3


def read_splits(data: Path, test: Path | None, nlp: Language) -> list[list[Doc]]:
    """WAC has splits of its own. Other data is shuffled and split 70:15:15 by its hashes.

    With a `test` file, dev gets all of the 30%.
    """
    if not test and convert_wac.is_upstream(data):
        splits = convert_wac.read_splits(data)
        return [[make_reference(nlp, record) for record in splits[name]] for name in SPLITS]
    train, held_out = hold_out(read_docs(data, nlp), HELD_OUT)
    others = (held_out, read_docs(test, nlp)) if test else hold_out(held_out, 0.5)
    return [sorted(train, key=lambda doc: text_id(doc.text)), *others]


def main(data: Path, folder: Path, lang: str = "ja", test: Path | None = None) -> None:
    check_not_data(folder, data)
    paths = [folder / f"{name}.spacy" for name in SPLITS]
    for path in paths:
        check_output(path, force=True, inputs=[data, test])
    for path, docs in zip(paths, read_splits(data, test, blank(lang)), strict=True):
        write_docs(docs, path)
        print(f"Wrote {len(docs):,} documents to {path}")


if __name__ == "__main__":
    try:
        typer.run(main)
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
