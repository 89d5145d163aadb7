"""What a service's errors mean: wait and retry, skip the example, or stop."""

import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from spacy_aug.llm.messages import Outcome

BLOCKED = {
    "blocklist",
    "content_blocked",
    "content_filter",
    "language",
    "prohibited_content",
    "recitation",
    "safety",
    "spii",
}
TOO_LONG = {"context_length_exceeded", "exceed_context_size_error"}
SPENT = {"quota_exceeded", "insufficient_quota"}
LONGEST_WAIT = 600.0
ADVICE = {
    400: "Check model, thinking_level and max_output_tokens.",
    401: "Check the key in {key}.",
    402: "Check the billing of the account behind {key}.",
    403: "Check that the key in {key} may use this model.",
    404: "Check model and base_url.",
}


class Fault(Exception):
    """A request that gave no usable reply.

    `status` is None when the connection failed or timed out, and 200 when the body is no answer.
    """

    def __init__(self, status: int | None, body: Any, retry_after: str | None = None) -> None:
        super().__init__()
        self.status = status
        self.error = _find_error(body)
        details = self.error.get("details")
        details = details if isinstance(details, list) else []
        self.details = [detail for detail in details if isinstance(detail, dict)]
        names = [self.error.get(field) for field in ("code", "status", "type")]
        names += [detail.get("reason") for detail in self.details]
        self.codes = {str(name).rsplit("/", 1)[-1].lower() for name in names if name}
        self.wait = _read_wait(retry_after, self.details)

    @classmethod
    def from_sdk(cls, error: Exception) -> "Fault":
        """The errors of both SDKs have these attributes, as far as the request got."""
        headers = getattr(getattr(error, "response", None), "headers", {})
        body = getattr(error, "body", None) or str(error)
        return cls(getattr(error, "status_code", None), body, headers.get("retry-after"))

    @property
    def skip(self) -> Outcome | None:
        """The outcome to count, if the fault lies with this one example."""
        if self.codes & BLOCKED:
            return "blocked"
        return "too long to read" if self.codes & TOO_LONG else None

    @property
    def advice(self) -> str | None:
        """What the user must do before any request can succeed; `{key}` is the key's variable."""
        if self.skip:
            return None
        if self.codes & SPENT or "PerDay" in str(self.details) or self.wait > LONGEST_WAIT:
            return "The quota is spent. Run again when it is renewed."
        if "api_key_invalid" in self.codes:
            return ADVICE[401]
        if self.status in (None, 200, 408, 429) or (self.status or 0) >= 500:
            return None
        return ADVICE.get(self.status or 0, ADVICE[404])

    @property
    def transient(self) -> bool:
        return not (self.skip or self.advice)

    def describe(self, key: str) -> str:
        """One line, without the key: some services repeat it in their message."""
        message = str(self.error.get("message") or self.error.get("code") or "no message")
        message = " ".join(message.replace(key, "[key]").split())[:300]
        return f"HTTP {self.status}: {message}" if self.status else message


def _find_error(body: Any) -> dict[str, Any]:
    if isinstance(body, list) and body:
        return _find_error(body[0])
    if not isinstance(body, dict):
        return {"message": body}
    inner = body.get("error") or body.get("errors")
    return _find_error(inner) if inner else body


def _read_wait(retry_after: str | None, details: list[dict[str, Any]]) -> float:
    """Seconds that the service asks us to wait, or 0."""
    for value in (retry_after, *(detail.get("retryDelay") for detail in details)):
        if seconds := re.fullmatch(r"(\d+(?:\.\d+)?)s?", str(value)):
            return float(seconds[1])
        with suppress(ValueError):
            return max(parsedate_to_datetime(str(value)).timestamp() - time.time(), 0.0)
    return 0.0
