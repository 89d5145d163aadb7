"""Train on the embedded sample with CutMIX and analogies, and show the held-out results."""

import warnings
from pathlib import Path

import typer
from spacy import displacy

from spacy_aug.corpus.docs import record_of
from spacy_aug.corpus.read import read_docs
from spacy_aug.corpus.split import hold_out
from spacy_aug.corpus.tokenizer import blank
from spacy_aug.experiment.config import build_config
from spacy_aug.experiment.training import BEST, fit
from spacy_aug.ner.scorer import score_spans

ASSETS = Path(__file__).parent.parent / "assets"


def main(output: Path, encoder: str | None = None, steps: int = 200) -> None:
    train, held_out = hold_out(read_docs(ASSETS / "sample.jsonl", blank("ja")), 0.2)
    analogies = ASSETS / "sample_analogies.jsonl"
    config = build_config(
        train, preset="fast", lang="ja", encoder=encoder, steps=steps, analogies=analogies
    )
    print(f"Training on {len(train)} documents, with CutMIX and analogies.")
    nlp = fit(config, train, output=output)

    tagged = list(nlp.pipe(doc.text for doc in held_out))
    pairs = zip(held_out, tagged, strict=True)
    scores = score_spans((record_of(gold), record_of(doc).spans) for gold, doc in pairs)
    overall = {"p": scores["ents_p"], "r": scores["ents_r"], "f": scores["ents_f"]}
    print(f"\nOn {len(held_out)} held-out documents (model-labelled, so this is no benchmark):")
    for label, score in {**scores["ents_per_type"], "all": overall}.items():
        print(f"  {label:8} P {score['p']:6.1%}  R {score['r']:6.1%}  F1 {score['f']:6.1%}")
    for doc in tagged[:4]:
        print(f"\n{doc.text}")
        for ent in doc.ents:
            print(f"  {ent.label_:8} {ent._.confidence:.2f}  {ent.text}")
    page = output / "entities.html"
    warnings.filterwarnings("ignore", r"\[W006\]")  # Some documents rightly have no entity.
    # The byte-order mark tells browsers the encoding, which displaCy's page does not state.
    page.write_text(displacy.render(tagged, style="ent", page=True), "utf-8-sig")
    print(f"\nThe pipeline is in {output / BEST}, and every held-out document is on {page}.")


if __name__ == "__main__":
    typer.run(main)
