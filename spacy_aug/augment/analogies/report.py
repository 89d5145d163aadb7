"""A run as files and as text: the analogies, their page, and the cost of what is still to ask."""

import json
from collections.abc import Sequence
from pathlib import Path

from spacy_aug.augment.analogies.domains import categories
from spacy_aug.augment.analogies.generate import Generation
from spacy_aug.corpus.docs import make_reference
from spacy_aug.corpus.tokenizer import blank
from spacy_aug.corpus.write import write_docs
from spacy_aug.llm.client import Client
from spacy_aug.llm.messages import estimate_tokens
from spacy_aug.output import write_whole
from spacy_aug.pages import render


def write_analogies(generation: Generation, path: Path, lang: str) -> None:
    """JSON Lines need no tokens, and tokenising would be most of a cached run's time."""
    if path.suffix.lower() != ".jsonl":
        nlp = blank(lang)
        write_docs((make_reference(nlp, record) for record in generation.analogies), path)
        return
    with write_whole(path) as draft, draft.open("w", encoding="utf8", newline="\n") as file:
        for record in generation.analogies:
            line = {"source_id": record.meta["source_id"]} | record.to_json()
            file.write(json.dumps(line, ensure_ascii=False) + "\n")


def write_page(generation: Generation, path: Path, name: str, summary: Sequence[str]) -> None:
    page = render(
        "analogies.html",
        name=name,
        mode=generation.task.mode,
        summary=summary,
        families=generation.families,
        categories=categories,
    )
    with write_whole(path) as draft:
        draft.write_text(page, "utf8")


def describe_plan(generation: Generation, client: Client) -> str:
    """One full prompt and the size of the job, after a run with an offline client."""
    missing = list(client.missing.values())
    shown = missing[0] if missing else generation.request(generation.families[0])
    tokens_in = sum(request.estimate_tokens() for request in missing)
    tokens_out = generation.task.n * sum(estimate_tokens(request.prompt) for request in missing)
    return (
        f"--- Instructions ---\n{shown.system}\n--- Message ---\n{shown.prompt}\n---\n"
        f"Model: {client.settings.model_name} at {client.settings.address}\n"
        f"Requests: {len(missing)} to send, {client.usage.cached} in the cache. Each shortfall "
        f"adds up to {generation.task.reasks}, and the cap is {client.settings.max_requests}.\n"
        f"Tokens, roughly: {tokens_in} in, {tokens_out} out, plus any thinking. Nothing was sent."
    )
