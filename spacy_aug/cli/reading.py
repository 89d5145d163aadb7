"""The flags of every command that takes DATA, declared once."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import fields
from typing import Annotated, Any

import typer

from spacy_aug.corpus.options import ReadOptions

HELP = {
    "format": "DATA's format, where it is not recognised from the content.",
    "encoding": "DATA's text encoding, such as cp932.",
    "offsets": "What DATA's offsets count. With -lf, a CRLF counts as one.",
    "empty": "Whether doccano or brat documents with no span have no entity, or are unlabelled.",
    "annotator": "Whose labels win where annotators disagree. By default those become unknown.",
    "overlaps": "Which of two overlapping spans to keep, or make both unknown.",
    "discontinuous": "Make a span with gaps one entity, an entity per part, or unknown.",
    "text_key": "The JSON key that holds the text.",
    "tag_column": "The CoNLL column that holds the entity tags, counted from 1.",
}


def with_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace the command's parameter `read: ReadOptions` by a flag for each of its fields."""
    flags = [
        inspect.Parameter(
            field.name,
            inspect.Parameter.KEYWORD_ONLY,
            default=field.default,
            annotation=Annotated[field.type, typer.Option(help=HELP[field.name])],
        )
        for field in fields(ReadOptions)
    ]
    signature = inspect.signature(command, eval_str=True)
    parameters = [*(p for p in signature.parameters.values() if p.name != "read"), *flags]

    @functools.wraps(command)
    def wrapper(*args: Any, **kwargs: Any) -> None:
        given = {flag.name: kwargs.pop(flag.name, flag.default) for flag in flags}
        command(*args, **kwargs, read=ReadOptions(**given))

    wrapper.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper
