"""What goes to a model and what comes back, whoever the vendor is."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol

Outcome = Literal["complete", "blocked", "cut at the token limit", "too long to read", "no reply"]


@dataclass(frozen=True)
class Request:
    """Instructions, the data that they apply to, and the JSON schema of the reply."""

    system: str
    prompt: str
    schema: dict[str, Any]
    seed: int = 0

    def estimate_tokens(self) -> int:
        return estimate_tokens(self.system + self.prompt)


@dataclass(frozen=True)
class Reply:
    outcome: Outcome
    text: str = ""
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def final(self) -> bool:
        """Whether a later run should use this reply and not ask again."""
        return self.outcome in ("complete", "blocked")


class Backend(Protocol):
    """Sends one request, once, from any thread. Raises `faults.Fault` when no reply comes."""

    def __call__(self, request: Request) -> Reply: ...


def estimate_tokens(text: str) -> int:
    """A rough count that needs no tokenizer: 3 letters of English, or 1 character of Japanese."""
    return len(text.encode()) // 3
