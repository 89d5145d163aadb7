"""Ask for analogies of a whole corpus, check them, and ask again for the shortfall."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from spacy_aug.augment.analogies.checks import MALFORMED, Checker, Rejected
from spacy_aug.augment.analogies.domains import plan_domains
from spacy_aug.augment.analogies.links import link_to
from spacy_aug.augment.analogies.prompt import Prompter, read_items
from spacy_aug.augment.analogies.task import Task
from spacy_aug.corpus.record import Record
from spacy_aug.corpus.sources import SURROGATE
from spacy_aug.errors import InputError
from spacy_aug.llm.client import Client, Usage
from spacy_aug.llm.messages import Reply, Request


@dataclass
class Family:
    """A source, its accepted analogies, and the domains that still lack one."""

    source: Record
    wanted: list[str | None]
    analogies: list[Record] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)


class Generation:
    """One run. Given the same replies it gives the same analogies, whatever order they came in."""

    def __init__(
        self, corpus: Sequence[Record], lang: str, task: Task, dev: Sequence[Record] = ()
    ) -> None:
        self.task = task
        self.skipped: Counter[str] = Counter()
        self._prompter = Prompter(corpus, lang, task)
        self._checker = Checker(self._prompter, lang, corpus, dev)
        sources: dict[str, Record] = {}
        for record in corpus:
            if not record.text.strip():
                self.skipped["empty"] += 1
            elif record.unknown and self._prompter.labels:
                self.skipped["partly labelled"] += 1
            elif record.text in sources:
                self.skipped["repeated text"] += 1
            else:
                sources[record.text] = record
        if not sources:
            raise InputError(f"No document can be a source: {_list(self.skipped)}.")
        plans = plan_domains(list(sources.values()), task)
        self.families = [Family(*pair) for pair in zip(sources.values(), plans, strict=True)]

    @property
    def analogies(self) -> list[Record]:
        return [analogy for family in self.families for analogy in family.analogies]

    @property
    def dropped(self) -> Counter[str]:
        return Counter(reason for family in self.families for reason in family.dropped)

    def run(self, client: Client) -> None:
        families = self.families
        for attempt in range(1 + self.task.reasks):
            replies = client.ask([self.request(family, attempt) for family in families])
            for family, reply in zip(families, replies, strict=True):
                self._take(family, reply)
            # Asking at once for a blocked or cut reply would only pay for the same again.
            families = [
                family
                for family, reply in zip(families, replies, strict=True)
                if family.wanted and reply.outcome == "complete"
            ]

    def request(self, family: Family, attempt: int = 0) -> Request:
        return self._prompter.request(
            family.source, family.wanted, attempt, family.analogies, family.dropped
        )

    def _take(self, family: Family, reply: Reply) -> None:
        items = read_items(reply.text) if reply.outcome == "complete" else None
        if items is None:
            reason = MALFORMED if reply.outcome == "complete" else reply.outcome
            family.dropped += [reason] * len(family.wanted)
            return
        wanted, family.wanted = family.wanted, []
        for domain, item in zip_longest(wanted, items[: len(wanted)]):
            try:
                if item is None:
                    raise Rejected("missing from the reply")
                analogy = self._checker.accept(item, family.source)
            except Rejected as rejection:
                family.dropped.append(str(rejection))
                family.wanted.append(domain)
                continue
            domain = domain or re.sub(SURROGATE, "", str(item.get("domain", "")))
            meta = link_to(family.source) | {"domain": domain}
            if "cats" in family.source.meta:
                meta["cats"] = family.source.meta["cats"]
            # A source that says nothing of entities has analogies that say nothing of them.
            unknown = ((0, len(analogy.text)),) if family.source.unknown else ()
            family.analogies.append(replace(analogy, unknown=unknown, meta=meta))

    def summarise(self, usage: Usage) -> list[str]:
        wanted = len(self.families) * self.task.n
        return [
            f"Accepted: {len(self.analogies)} of {wanted} wanted, "
            f"for {len(self.families)} documents",
            f"Dropped: {_list(self.dropped)}",
            f"Documents skipped: {_list(self.skipped)}",
            f"Requests: {usage.sent} sent, {usage.cached} cached or imported",
            f"Tokens used: {usage.input_tokens} in, {usage.output_tokens} out",
        ]

    def require_some(self) -> None:
        if not self.analogies:
            raise InputError(
                f"No analogy was accepted (dropped: {_list(self.dropped)}). Check the model, the "
                "language and the prompt, or raise max_output_tokens if replies were cut."
            )


def _list(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {reason}" for reason, count in counts.most_common()) or "none"
