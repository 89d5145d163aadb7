"""An ordinary spaCy config for one training run: a preset, sized to the corpus."""

import math
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from thinc.api import Config, ConfigValidationError

from spacy_aug.augment.analogies.links import AnalogyFile
from spacy_aug.corpus.docs import record_of
from spacy_aug.corpus.tokenizer import tokenizer_config
from spacy_aug.errors import InputError

PRESETS = Path(str(files("spacy_aug.configs")))
PIPE = "crf_ner"
# Stands for "leave the preset's augmenter", since None means no augmentation.
PRESETS_OWN: dict[str, Any] = {}

# Small corpora need many passes and large ones few: updates grow with the root of the tokens.
UPDATES_PER_ROOT_TOKEN = 3
TOKENS_PER_UPDATE = 150  # Three passes at the presets' batch size, the least that a corpus gets.
FEWEST_UPDATES = 100
WARM_UP = 0.1
CHECKPOINTS = 5


def preset_path(preset: str) -> Path:
    """The file of a preset's name, or the config file that `preset` is."""
    names = sorted(path.stem for path in PRESETS.glob("*.cfg"))
    if preset in names:
        return PRESETS / f"{preset}.cfg"
    if not Path(preset).is_file():
        raise InputError(f"The preset must be {', '.join(names)} or a config file, not {preset!r}.")
    return Path(preset)


def default_steps(docs: Sequence[Doc], analogies: Path | None = None) -> int:
    """How many updates the corpus gets. Its analogies are new text, so they count too."""
    tokens: float = sum(map(len, docs))
    if analogies:
        sources = [record_of(doc) for doc in docs]
        added = AnalogyFile(analogies).select(sources, (), None)
        tokens *= 1 + len(added) / len(sources)
    steps = max(UPDATES_PER_ROOT_TOKEN * math.sqrt(tokens), tokens / TOKENS_PER_UPDATE)
    return max(FEWEST_UPDATES, 50 * round(steps / 50))


def build_config(
    docs: Sequence[Doc],
    *,
    preset: str,
    lang: str,
    encoder: str | None = None,
    seed: int = 0,
    steps: int | None = None,
    augmenter: dict[str, Any] | None = PRESETS_OWN,
    analogies: Path | None = None,
) -> Config:
    """A complete config but for `[paths]`. The analogies come before any other augmenter."""
    path = preset_path(preset)
    try:
        config = spacy.util.load_config(path)
    except ConfigValidationError as error:
        raise InputError(f"{path}: {str(error).strip()}") from None
    config = Language.default_config.merge(config)
    if config["nlp"]["lang"] != lang:
        config["nlp"].update(lang=lang, tokenizer=tokenizer_config(lang))
    config["system"]["seed"] = seed
    if encoder is not None:
        _encoder_block(config)["name"] = encoder
    reader = config["corpora"]["train"]
    if augmenter is not PRESETS_OWN:
        reader["augmenter"] = augmenter
    if analogies is not None:
        first = augmenter_block("spacy_aug.analogy.v1", analogies=str(analogies.resolve()))
        reader["augmenter"] = chain_blocks(first, reader.get("augmenter"))
    if steps is not None or config["training"]["max_epochs"] <= 0:
        set_steps(config, default_steps(docs, analogies) if steps is None else steps)
    return config


def set_steps(config: Config, steps: int) -> None:
    """Train for `steps` updates, with the schedule and the checkpoints spread over them."""
    if steps < 1:
        raise InputError(f"The number of updates must be 1 or more, not {steps}.")
    training = config["training"]
    # spaCy evaluates only at multiples of the frequency, and the last update must be one.
    parts = next(n for n in range(CHECKPOINTS, 0, -1) if steps % n == 0)
    training.update(max_steps=steps, eval_frequency=steps // parts, max_epochs=-1)
    schedule = training["optimizer"]["learn_rate"]
    if isinstance(schedule, dict) and "warmup_steps" in schedule:
        schedule.update(warmup_steps=round(WARM_UP * steps), total_steps=steps)


def stock_config(config: Config, *, steps: int | None = None, rate: float | None = None) -> Config:
    """The same run with spaCy's `transformer` and `ner` on the same encoder, unaugmented."""
    stock = config.copy()
    stock["components"] = Config().from_disk(Path(__file__).with_name("stock.cfg"))["components"]
    stock["components"]["transformer"]["model"]["name"] = _encoder_block(config)["name"]
    stock["nlp"]["pipeline"] = ["transformer", "ner"]
    stock["corpora"]["train"]["augmenter"] = None
    if steps is not None:
        set_steps(stock, steps)
    if rate is not None:
        stock["training"]["optimizer"]["learn_rate"]["initial_rate"] = rate
    return stock


def start_from(config: Config, base: Language, name: str) -> None:
    """Make the run go on from the pipeline `base`, which `spacy.load(name)` gives.

    Its `crf_ner` is trained further. If it has none, the preset's takes the place of its `ner`.
    Its other components and its tokenizer stay as they are.
    """
    factories = {pipe: base.get_pipe_meta(pipe).factory for pipe in base.pipe_names}
    trained = [pipe for pipe, factory in factories.items() if factory == PIPE]
    if trained:
        pipeline = list(factories)
        steps = config["training"]["max_steps"]
        config["training"]["optimizer"] = base.config.copy()["training"]["optimizer"]
        set_steps(config, steps)
        for pipe, component in base.pipeline:
            if set(trained) & set(getattr(component, "listening_components", ())):
                trained.append(pipe)
    else:
        pipeline = [PIPE if factory == "ner" else pipe for pipe, factory in factories.items()]
        pipeline, trained = list(dict.fromkeys([*pipeline, PIPE])), [PIPE]
    config["components"] = {
        pipe: {"source": name} if pipe in factories else config["components"][pipe]
        for pipe in pipeline
    }
    config["nlp"].update(
        lang=base.lang, tokenizer=base.config["nlp"]["tokenizer"], pipeline=pipeline
    )
    config["training"]["frozen_components"] = [pipe for pipe in pipeline if pipe not in trained]
    weights = {score: None for pipe in factories for score in base.get_pipe_meta(pipe).scores}
    config["training"]["score_weights"] = {**weights, "ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0}
    config["initialize"]["before_init"] = {
        "@callbacks": "spacy.copy_from_base_model.v1",
        "tokenizer": name,
        "vocab": name,
    }


def _encoder_block(config: Config) -> dict[str, Any]:
    block = config["components"].get(PIPE, {}).get("model", {}).get("tok2vec", {})
    if "name" not in block:
        raise InputError(f"The config names no encoder in [components.{PIPE}.model.tok2vec].")
    return block


def augmenter_block(name: str, **settings: Any) -> dict[str, Any]:
    return {"@augmenters": name, "path": "${paths.train}", **settings}


def chain_blocks(*blocks: dict[str, Any] | None) -> dict[str, Any] | None:
    """One augmenter's block that runs these in order."""
    steps = [block for block in blocks if block]
    if len(steps) < 2:
        return steps[0] if steps else None
    return {"@augmenters": "spacy_aug.chain.v1", "*": {str(i): s for i, s in enumerate(steps, 1)}}
