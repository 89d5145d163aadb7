"""The `crf_ner` factory. Every spaCy process imports this file, so it imports nothing heavy."""

from collections.abc import Callable

from spacy.language import Language
from spacy.pipeline import TrainablePipe
from thinc.api import Model


@Language.factory(
    "crf_ner",
    assigns=["doc.ents", "token.ent_iob", "token.ent_type"],
    default_config={
        "model": {
            "@architectures": "spacy_aug.CrfTagger.v1",
            "tok2vec": {
                "@architectures": "spacy_aug.Encoder.v1",
                "name": "FacebookAI/xlm-roberta-base",
            },
        },
        "scheme": "BILUO",
        "threshold": 0.0,
        "miss_cost": 0.0,
        "scorer": {"@scorers": "spacy_aug.exact_scorer.v1"},
    },
    default_score_weights={"ents_f": 1.0, "ents_p": 0.0, "ents_r": 0.0, "ents_per_type": None},
)
def make_crf_ner(
    nlp: Language,
    name: str,
    model: Model,
    scheme: str,
    threshold: float,
    miss_cost: float,
    scorer: Callable | None,
) -> TrainablePipe:
    from spacy_aug.ner.pipe import CrfRecognizer

    return CrfRecognizer(
        nlp.vocab,
        model,
        name,
        scheme=scheme,
        threshold=threshold,
        miss_cost=miss_cost,
        scorer=scorer,
    )
