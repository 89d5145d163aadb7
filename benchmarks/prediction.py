"""Tokens a second through `nlp.pipe` and `nlp(text)` for one saved pipeline, printed as JSON.

Usage: python -m benchmarks.prediction MODEL TEXTS.json
TEXTS.json maps a name to a list of texts. Those under "sentences" go through one at a time.
"""

import json
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import spacy
import torch
from spacy.language import Language
from spacy.tokens import Doc
from spacy_transformers.span_getters import configure_strided_spans

from spacy_aug.ner import bert

# Stock's settings, of which the fastest counts: Docs at a time, and window in tokens.
STOCK_SETTINGS = [(1, 128), (4, 128), (4, 256), (32, 64)]
LEAST_SECONDS = 1.5


def rate(tag: Callable[[], Iterable[Doc]]) -> float:
    tokens, start = 0, time.perf_counter()
    while time.perf_counter() - start < LEAST_SECONDS:
        tokens += sum(map(len, tag()))
    return tokens / (time.perf_counter() - start)


def stock_rate(nlp: Language, texts: list[str]) -> float:
    transformer: Any = nlp.get_pipe("transformer")
    rates = []
    for batch_size, window in STOCK_SETTINGS:
        transformer.model.attrs["get_spans"] = configure_strided_spans(window, window - 16)
        rates.append(rate(partial(nlp.pipe, texts, batch_size=batch_size)))
    return max(rates)


def decoding_share(nlp: Language, texts: list[str]) -> float:
    """The share of `nlp.pipe` that goes on the best path and the confidences."""
    pipe: Any = nlp.get_pipe("crf_ner")
    docs = [nlp.make_doc(text) for text in texts]
    scores = pipe.model.predict(docs)
    return rate(partial(nlp.pipe, texts)) / rate(lambda: pipe.decode(docs, scores) and docs)


def matrix_products(nlp: Language, texts: list[str]) -> dict[str, float]:
    """Operations in the linear layers for each token, and the CPU's rate on one such product."""
    pipe: Any = nlp.get_pipe("crf_ner")
    shim = pipe.model.get_ref("tok2vec").shims[0]
    docs = [nlp.make_doc(text) for text in texts]
    pieces = sum(len(shim.splitter.split(doc).ids) + 2 for doc in docs) / sum(map(len, docs))
    weights = [weight for weight in shim._model.encoder.parameters() if weight.ndim == 2]
    layer = shim._model.encoder.layer[0].intermediate.dense
    x = torch.randn(1024, layer.in_features)

    def peak(project: bert.Project) -> float:
        return 2 * layer.weight.numel() * rate(lambda: [project(x, (layer,))])  # type: ignore[list-item]

    figures = {
        "predicting": 2 * pieces * sum(w.numel() for w in weights),
        "training": 2 * pieces * sum(w.numel() * (3 if w.requires_grad else 1) for w in weights),
        "training_peak": peak(shim._projection()),
    }
    with torch.no_grad():
        figures["predicting_peak"] = peak(shim._projection())
    return figures


def main(model: str, path: str) -> None:
    nlp, inputs = spacy.load(model), json.loads(Path(path).read_text())
    is_ours = "crf_ner" in nlp.pipe_names
    figures: dict[str, Any] = {}
    for name, texts in inputs.items():
        nlp(texts[0][:200])
        if name == "sentences":
            figures[name] = rate(partial(map, nlp, texts))
        else:
            figures[name] = rate(partial(nlp.pipe, texts)) if is_ours else stock_rate(nlp, texts)
    if is_ours and "WAC" in inputs:
        figures["decoding"] = decoding_share(nlp, inputs["WAC"])
        figures["products"] = matrix_products(nlp, inputs["WAC"])
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
