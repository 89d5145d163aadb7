"""Many requests to one model: cached, concurrent, paced, retried and capped."""

import logging
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass

import tenacity
from tqdm import tqdm

from spacy_aug.errors import InputError
from spacy_aug.llm.cache import Cache, request_key
from spacy_aug.llm.chat import Chat
from spacy_aug.llm.faults import Fault
from spacy_aug.llm.gemini import Gemini
from spacy_aug.llm.messages import Backend, Reply, Request
from spacy_aug.llm.settings import LLMSettings

logger = logging.getLogger(__name__)

BACKOFF = tenacity.wait_exponential_jitter(initial=1, max=60)
# One input can break a server. This many in a row mean that the server is down.
FAILURES_IN_A_ROW = 3


@dataclass
class Usage:
    """What one run spent. Cached replies add no tokens."""

    sent: int = 0
    cached: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class _Stopped(Exception):
    """Another thread ended the run before this request went out."""


class Client:
    """Asks for what the cache lacks. With `offline` it lists that in `missing` instead.

    `imported` holds replies that came by file. Each moves to the cache when it is asked for.
    No SDK is imported and no key is read until a request has to be sent.
    """

    def __init__(
        self, settings: LLMSettings, *, offline: bool = False, progress: bool = False
    ) -> None:
        self.settings = settings
        self.cache = Cache(settings.cache_path)
        self.usage = Usage()
        self.missing: dict[str, Request] = {}
        self.imported: dict[str, Reply] = {}
        self._offline = offline
        self._progress = progress
        self._backend: Backend | None = None
        self._key = ""
        self._lock = threading.Lock()
        self._stop = threading.Event()
        self._next_start = 0.0
        self._failures = 0

    def close(self) -> None:
        self.cache.close()

    def ask(self, requests: Sequence[Request]) -> list[Reply]:
        """A reply for each request, in order. Each is on disk as soon as it arrives."""
        keys = [request_key(request, self.settings) for request in requests]
        by_key = dict(zip(keys, requests, strict=True))
        replies = {key: reply for key in by_key if (reply := self.cache.get(key))}
        for key in by_key.keys() & self.imported.keys():
            reply = self.imported.pop(key)
            replies[key] = self.cache.put(key, reply)
            if replies[key].text != reply.text:
                logger.warning("Request %s already has another reply in the cache. It stays.", key)
        self.usage.cached += len(replies)
        missing = {key: request for key, request in by_key.items() if key not in replies}
        if self._offline:
            self.missing |= missing
        elif missing:
            replies |= self._send_all(missing)
        return [replies.get(key, Reply("no reply")) for key in keys]

    def _send_all(self, requests: dict[str, Request]) -> dict[str, Reply]:
        if self._backend is None:
            self._key = self.settings.read_key()
            vendor = Gemini if self.settings.provider == "gemini" else Chat
            self._backend = vendor(self.settings, self._key)
        allowed = list(requests)[: self.settings.max_requests - self.usage.sent]
        replies = {}
        self._stop.clear()
        # Leaving the pool waits for the requests in flight, so that they reach the cache.
        with ThreadPoolExecutor(self.settings.concurrency) as pool:
            try:
                futures = {pool.submit(self._fetch, key, requests[key]): key for key in allowed}
                done = as_completed(futures)
                for future in tqdm(done, "Asking", len(futures), disable=not self._progress):
                    if not isinstance(future.exception(), _Stopped):
                        replies[futures[future]] = future.result()
            finally:
                self._stop.set()
        if left := len(requests) - len(allowed):
            raise self._stopped(
                f"Reached max_requests ({self.settings.max_requests}) with {left} still to send. "
                "Run again, or raise it."
            )
        return replies

    def _fetch(self, key: str, request: Request) -> Reply:
        try:
            if self._stop.is_set():
                raise _Stopped
            # Another process may have asked in the meantime.
            if reply := self.cache.get(key):
                with self._lock:
                    self.usage.cached += 1
                return reply
            reply = self._send_patiently(request)
            with self._lock:
                self.usage.sent += 1
                self.usage.input_tokens += reply.input_tokens
                self.usage.output_tokens += reply.output_tokens
            return self.cache.put(key, reply)
        except BaseException:
            self._stop.set()
            raise

    def _send_patiently(self, request: Request) -> Reply:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(lambda e: isinstance(e, Fault) and e.transient),
            stop=tenacity.stop_after_attempt(self.settings.attempts),
            wait=self._plan_wait,
            sleep=self._sleep,
            reraise=True,
        )
        try:
            reply = retrying(self._send, request)
        except Fault as fault:
            return self._settle(fault)
        self._failures = 0
        return reply

    def _send(self, request: Request) -> Reply:
        assert self._backend is not None
        while True:
            with self._lock:
                now = time.monotonic()
                wait = self._next_start - now
                if wait <= 0 and self.settings.requests_per_minute:
                    self._next_start = now + 60 / self.settings.requests_per_minute
            self._sleep(wait)
            if wait <= 0:
                return self._backend(request)

    def _plan_wait(self, state: tenacity.RetryCallState) -> float:
        fault = state.outcome and state.outcome.exception()
        assert isinstance(fault, Fault)
        with self._lock:
            # The service's own delay holds back every thread.
            self._next_start = max(self._next_start, time.monotonic() + fault.wait)
        logger.debug("Attempt %d: %s", state.attempt_number, fault.describe(self._key))
        return fault.wait or BACKOFF(state)

    def _sleep(self, seconds: float) -> None:
        if self._stop.wait(max(seconds, 0)):
            raise _Stopped

    def _settle(self, fault: Fault) -> Reply:
        """Count the example as lost, or end the run."""
        if fault.skip:
            return Reply(fault.skip)
        said = f"{self.settings.model_name} gave no reply ({fault.describe(self._key)})."
        if fault.advice:
            advice = fault.advice.format(key=self.settings.key_variable)
            raise self._stopped(f"{said} {advice}") from None
        with self._lock:
            self._failures += 1
            down = self._failures >= FAILURES_IN_A_ROW
        if down:
            advice = "Check base_url and timeout, or run again later."
            raise self._stopped(f"{said} {advice}") from None
        logger.warning("%s Gave up after %d attempts.", said, self.settings.attempts)
        return Reply("no reply")

    def _stopped(self, message: str) -> InputError:
        return InputError(f"{message} The replies so far are kept in {self.cache.path}.")
