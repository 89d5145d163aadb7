"""A page for judging new documents by eye."""

from collections import Counter
from collections.abc import Mapping, Sequence

from spacy.tokens import Doc

from spacy_aug.corpus.docs import record_of
from spacy_aug.pages import render

SHOWN = 30


def render_preview(source: str, groups: Mapping[str, Sequence[Doc]]) -> str:
    """Each group's entities counted by label, and its first documents."""
    counts = {
        name: Counter(entity.label_ for doc in docs for entity in doc.ents)
        for name, docs in groups.items()
    }
    return render(
        "augment.html",
        source=source,
        labels=sorted({label for count in counts.values() for label in count}),
        groups=[
            {
                "name": name,
                "size": len(docs),
                "counts": counts[name],
                "records": [record_of(doc) for doc in docs[:SHOWN]],
            }
            for name, docs in groups.items()
        ],
    )
