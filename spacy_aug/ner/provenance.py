"""What a saved pipe records about how it was made, and the checks on loading it."""

import logging
from importlib.metadata import version
from typing import Any

from spacy.language import Language
from thinc.api import Model

from spacy_aug.errors import InputError

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
DICTIONARY = "sudachidict-core"


def record_dependencies(nlp: Language, model: Model, cfg: dict[str, Any]) -> None:
    """Note the dictionary's version, and declare what `spacy package` cannot find out."""
    needed = [extra for node in model.walk() for extra in node.attrs.get("requirements", ())]
    if nlp.lang == "ja":
        cfg["dictionary_version"] = version(DICTIONARY)
        needed.append(f"{DICTIONARY}=={cfg['dictionary_version']}")
    declared = [old for old in nlp.meta.get("requirements", []) if not old.startswith(DICTIONARY)]
    nlp.meta["requirements"] = list(dict.fromkeys([*declared, *needed]))


def check_saved(cfg: dict[str, Any]) -> None:
    if cfg.get("format_version") != FORMAT_VERSION:
        raise InputError(
            f"This crf_ner was saved in format {cfg.get('format_version')}, and this spacy-aug "
            f"reads format {FORMAT_VERSION}. Upgrade spacy-aug."
        )
    trained_with = cfg.get("dictionary_version")
    if trained_with and trained_with != version(DICTIONARY):
        logger.warning(
            "This pipeline was trained with %s %s, and %s is installed. Tokens and entities may "
            "differ. To match: pip install %s==%s",
            *(DICTIONARY, trained_with, version(DICTIONARY), DICTIONARY, trained_with),
        )
