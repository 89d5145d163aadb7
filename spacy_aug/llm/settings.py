"""Which model to ask, where, and how hard. Keys come only from the environment."""

import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from spacy_aug.errors import InputError

GEMINI_MODEL = "gemini-3.5-flash-lite"
GEMINI_ADDRESS = "https://generativelanguage.googleapis.com"
GEMINI_KEYS = ("GOOGLE_API_KEY", "GEMINI_API_KEY")
SERVER_KEY = "SPACY_AUG_LLM_KEY"
NO_KEY = "no-key"


@dataclass(frozen=True, kw_only=True)
class LLMSettings:
    """The `llm` block of a config. Everything here is safe to save beside a model."""

    provider: str = "gemini"
    model: str | None = None
    base_url: str | None = None
    thinking_level: str | None = None
    max_output_tokens: int = 8192
    max_requests: int = 2000
    concurrency: int = 4
    requests_per_minute: float | None = None
    timeout: float = 120.0
    attempts: int = 6
    cache: Path | None = None

    def __post_init__(self) -> None:
        if self.provider not in ("gemini", "openai"):
            raise InputError(f"provider must be gemini or openai, not {self.provider!r}.")
        if self.provider == "openai" and not (self.base_url and self.model):
            raise InputError(
                "The openai provider needs a model and a base_url, "
                "such as http://localhost:8080/v1."
            )
        if self.base_url is not None:
            _check_address(self.base_url)
        positive = "max_output_tokens max_requests concurrency requests_per_minute timeout attempts"
        for name in positive.split():
            value = getattr(self, name)
            if value is not None and not value > 0:
                raise InputError(f"{name} must be above 0, not {value}.")

    @property
    def model_name(self) -> str:
        return self.model or GEMINI_MODEL

    @property
    def address(self) -> str:
        address = self.base_url or os.environ.get("GOOGLE_GEMINI_BASE_URL") or GEMINI_ADDRESS
        return address.rstrip("/")

    @property
    def cache_path(self) -> Path:
        if self.cache:
            return Path(self.cache).expanduser()
        folder = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        return Path(folder, "spacy_aug", "replies.sqlite")

    @property
    def key_variable(self) -> str:
        """A config can name any `base_url`, so a vendor's key is never sent to one."""
        if self.base_url:
            return SERVER_KEY
        return next((name for name in GEMINI_KEYS if os.environ.get(name)), GEMINI_KEYS[-1])

    def read_key(self) -> str:
        key = os.environ.get(self.key_variable, "").strip()
        if not key and not self.base_url:
            raise InputError(
                f"Set {self.key_variable} to ask Gemini, or name another provider and base_url."
            )
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{self.key_variable} holds characters that no key has.")
        return key or NO_KEY

    def http_options(self) -> dict[str, bool]:
        """A redirect would carry the key elsewhere, and a proxy would carry local text away."""
        local = urlsplit(self.address).hostname in ("localhost", "127.0.0.1", "::1")
        return {"follow_redirects": False, "trust_env": not local}


def _check_address(address: str) -> None:
    # The messages leave the address out, because it may hold a secret.
    if any(mark in address for mark in "@?#"):
        raise InputError(
            "base_url may hold no user, password or query, because configs are saved with the "
            f"model. Put the server's key in {SERVER_KEY}."
        )
    try:
        parts = urlsplit(address)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise InputError("base_url must look like http://localhost:8080/v1.")
