"""`spacy-aug analogies`."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from spacy_aug.augment.analogies.task import Task
from spacy_aug.cli.options import Force, Lang, Seed
from spacy_aug.cli.reading import with_read_options
from spacy_aug.corpus.options import DEFAULT_OPTIONS, ReadOptions
from spacy_aug.corpus.record import Record
from spacy_aug.errors import InputError
from spacy_aug.llm.settings import GEMINI_MODEL, LLMSettings
from spacy_aug.output import check_output

if TYPE_CHECKING:
    from spacy_aug.llm.client import Client


@with_read_options
def analogies(
    data: Annotated[Path, typer.Argument(help="Labelled documents.")],
    out: Annotated[
        Path, typer.Argument(help="A .jsonl, .conll or .spacy file, with a page beside.")
    ],
    lang: Lang = "ja",
    dev: Annotated[str | None, Option(help="Dev data, or a share: never sent or copied.")] = None,
    n: Annotated[int, Option("--n", "-n", help="Analogies per document.")] = Task.n,
    mode: Annotated[str, Option(help="analogy or paraphrase.")] = Task.mode,
    domain: Annotated[list[str] | None, Option(help="A target domain. Repeat it.")] = None,
    domain_field: Annotated[str | None, Option(help="Key whose values are the domains.")] = None,
    describe: Annotated[list[str] | None, Option(help="LABEL=what it means. Repeat it.")] = None,
    prompt: Annotated[Path | None, Option(help="Your own instructions, in Jinja.")] = None,
    pair_separator: Annotated[str | None, Option(help="Text between a pair's halves.")] = None,
    reasks: Annotated[int, Option(help="Times to ask again for a shortfall.")] = Task.reasks,
    seed: Seed = Task.seed,
    provider: Annotated[str, Option(help="gemini or openai.")] = LLMSettings.provider,
    model: Annotated[str | None, Option(help=f"For Gemini, {GEMINI_MODEL} if unset.")] = None,
    base_url: Annotated[str | None, Option(help="Such as http://localhost:8080/v1.")] = None,
    thinking_level: Annotated[str | None, Option(help="Sent only if given.")] = None,
    max_output_tokens: Annotated[int, Option(help="Per reply.")] = LLMSettings.max_output_tokens,
    max_requests: Annotated[int, Option(help="Cap for this run.")] = LLMSettings.max_requests,
    concurrency: Annotated[int, Option(help="Requests at once.")] = LLMSettings.concurrency,
    requests_per_minute: Annotated[float | None, Option(help="Rate limit.")] = None,
    timeout: Annotated[float, Option(help="Seconds to wait for a reply.")] = LLMSettings.timeout,
    attempts: Annotated[int, Option(help="Tries of a failing request.")] = LLMSettings.attempts,
    cache: Annotated[Path | None, Option(help="In place of the file in ~/.cache.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show a prompt and the cost.")] = False,
    offline: Annotated[bool, Option("--offline", help="Use only cached replies.")] = False,
    export: Annotated[Path | None, Option(help="Write the requests here, and stop.")] = None,
    replies: Annotated[Path | None, Option("--import", help="Replies to an export.")] = None,
    force: Force = False,
    read: ReadOptions = DEFAULT_OPTIONS,
) -> None:
    """Have an LLM rewrite labelled documents into other domains. Run again to resume."""
    task = Task(
        n=n,
        mode=mode,
        domains=domain or (),
        domain_field=domain_field,
        descriptions=dict(map(_split_description, describe or ())),
        prompt=prompt,
        pair_separator=pair_separator,
        reasks=reasks,
        seed=seed,
    )
    settings = LLMSettings(
        provider=provider,
        model=model,
        base_url=base_url,
        thinking_level=thinking_level,
        max_output_tokens=max_output_tokens,
        max_requests=max_requests,
        concurrency=concurrency,
        requests_per_minute=requests_per_minute,
        timeout=timeout,
        attempts=attempts,
        cache=cache,
    )
    page = out.with_suffix(".html")
    inputs = [data, Path(dev) if dev else None, prompt, replies, settings.cache_path]
    for path in [] if dry_run else [export] if export else [out, page]:
        check_output(path, force=force, inputs=inputs)

    from spacy_aug.augment.analogies import report
    from spacy_aug.augment.analogies.generate import Generation
    from spacy_aug.corpus.jsonl import read_json_lines
    from spacy_aug.corpus.read import check_not_data
    from spacy_aug.corpus.write import check_suffix
    from spacy_aug.llm.batch import export_requests, read_replies
    from spacy_aug.llm.client import Client

    check_suffix(out)
    check_not_data(export or out, data)
    corpus, held_out = _read_corpus(data, dev, lang, read)
    generation = Generation(corpus, lang, task, held_out)
    offline = offline or dry_run or bool(export or replies)
    with closing(Client(settings, offline=offline, progress=True)) as client:
        if replies:
            client.imported = read_replies(read_json_lines(replies))
        generation.run(client)
    _refuse_strays(client, replies)
    if dry_run:
        typer.echo(report.describe_plan(generation, client))
    elif export:
        export_requests(client.missing, settings, export)
        typer.echo(f"Wrote {len(client.missing)} requests to {export}.")
    else:
        summary = generation.summarise(client.usage)
        typer.echo("\n".join(summary))
        generation.require_some()
        report.write_analogies(generation, out, lang)
        report.write_page(generation, page, data.name, summary)
        typer.echo(f"Wrote {out} and {page}.")


def _split_description(given: str) -> tuple[str, str]:
    label, equals, description = given.partition("=")
    if not equals:
        raise InputError(f"--describe takes LABEL=what it means, not {given!r}.")
    return label, description


def _read_corpus(
    data: Path, dev: str | None, lang: str, read: ReadOptions
) -> tuple[list[Record], list[Record]]:
    from spacy_aug.corpus.docs import record_of
    from spacy_aug.corpus.read import read_docs, read_records
    from spacy_aug.corpus.split import split_dev
    from spacy_aug.corpus.tokenizer import blank, tokenizer_config

    tokenizer_config(lang)  # Refuses a language that spaCy lacks.
    if dev is None:
        return read_records(data, read), []
    nlp = blank(lang)
    train, held_out = split_dev(read_docs(data, nlp, read), dev, nlp, read)
    return [record_of(doc) for doc in train], [record_of(doc) for doc in held_out]


def _refuse_strays(client: "Client", replies: Path | None) -> None:
    if client.imported:
        raise InputError(
            f"{replies}: {len(client.imported)} replies, such as {min(client.imported)!r}, answer "
            "no request of this run. Use the same data and options as for the export."
        )
