"""The `spacy-aug` application: its commands, logging and error reporting."""

import logging
import sys
from importlib import import_module

import typer

from spacy_aug.errors import InputError

COMMANDS = ("convert", "train", "evaluate", "predict", "augment", "analogies", "compare")

app = typer.Typer(
    help="Train named-entity recognition from few labels.",
    no_args_is_help=True,
    add_completion=False,
    # Rich tracebacks print local variables, which can hold keys and private text.
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for name in COMMANDS:
    app.command()(getattr(import_module(f"spacy_aug.cli.{name}"), name))


def main() -> None:
    """Run a command, and turn the faults that a user can mend into a message and exit status 1."""
    logger = logging.getLogger("spacy_aug")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    try:
        app(prog_name="spacy-aug")
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
