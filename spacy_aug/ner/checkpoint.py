"""Hugging Face encoders: reading one from the hub or a folder, and writing one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.utils import logging

from spacy_aug.errors import InputError


def load_encoder(name: str | Path, keep_layers: float = 1.0) -> tuple[Any, Any]:
    """The tokenizer and the model, with that share of its layers. Runs no code from it."""
    try:
        with _quietly():
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
            layers = max(1, round(keep_layers * config.num_hidden_layers))
            if layers < config.num_hidden_layers:
                config.num_hidden_layers = layers
                if getattr(config, "layer_types", None):
                    config.layer_types = config.layer_types[:layers]
            if config.model_type == "luke":
                # No entity is ever fed in, and the table can be larger than the rest together.
                config.entity_vocab_size = 1
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            model, report = transformers.AutoModel.from_pretrained(
                name,
                config=config,
                dtype=torch.float32,
                ignore_mismatched_sizes=config.model_type == "luke",
                output_loading_info=True,
                trust_remote_code=False,
                use_kernels=False,  # Or else training on a GPU downloads code from the hub.
            )
    except (OSError, ValueError, ImportError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"Cannot load the encoder {str(name)!r}. Give a Hugging Face model's name or a folder "
            f"that holds one. The cause: {cause}"
        ) from None
    missing = [key for key in report["missing_keys"] if _is_used(key)]
    if missing:
        raise InputError(f"The encoder {str(name)!r} has no weights for {min(missing)}.")
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(f"The encoder {str(name)!r} has no tokenizer files.")
    return tokenizer, model.eval()


def save_encoder(tokenizer: Any, model: Any, folder: Path) -> None:
    try:
        with _quietly():
            tokenizer.save_pretrained(folder)
            model.save_pretrained(folder)
    except Exception as error:  # The Rust writers report a full disk by errors of their own.
        raise OSError(f"Cannot save the encoder in {folder}: {error}") from error


def _is_used(key: str) -> bool:
    return not any(part in key for part in ("pooler", "entity_", "2e_query", "e2w_query"))


@contextmanager
def _quietly() -> Iterator[None]:
    """Hide progress bars and the report of unused weights, which are the normal case here."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    logging.set_tqdm_hook(
        lambda factory, args, kwargs: factory(*args, **kwargs | {"disable": True})
    )
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(None)
