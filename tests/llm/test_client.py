"""Both real SDKs against the loopback service."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
import traceback
from contextlib import closing
from email.utils import formatdate

import pytest

from benchmarks.llm_service import Raw, Service
from spacy_aug.errors import InputError
from spacy_aug.llm.client import Client
from spacy_aug.llm.faults import Fault
from spacy_aug.llm.messages import Reply, Request
from spacy_aug.llm.settings import LLMSettings

SCHEMA = {"type": "object"}
SECRET = "sk-secret-1234"


@pytest.fixture(autouse=True)
def echo(service):
    service.answer = lambda call: f"re: {call.prompt}"


def ask(llm, *prompts, system="Rewrite.", **settings):
    with closing(Client(LLMSettings(**llm | settings))) as client:
        return client.ask([Request(system, prompt, SCHEMA) for prompt in prompts])


def error(status, code, headers=None, **more):
    return Raw(status, {"error": {"code": code, "message": "Refused.", **more}}, headers or {})


def first(service, *responses):
    """Give these responses, and then proper replies."""
    left, then = list(responses), service.answer
    service.answer = lambda call: left.pop(0) if left else then(call)


def test_replies_come_in_order_with_their_tokens(llm):
    assert ask(llm, "a", "b", "a") == [Reply("complete", f"re: {p}", 10, 7) for p in "aba"]


def test_gemini_is_the_default_and_stores_nothing(service, monkeypatch):
    with pytest.raises(InputError, match="Set GEMINI_API_KEY"):
        ask({}, "a")
    monkeypatch.setenv("GEMINI_API_KEY", f"{SECRET}\n")
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "0")
    service.key = SECRET
    ask({}, "a")
    ask({}, "a", thinking_level="low")
    plain, thinking = (call.body for call in service.calls)
    assert plain["store"] is False
    assert "thinking_level" not in plain["generation_config"]
    assert thinking["generation_config"]["thinking_level"] == "low"
    monkeypatch.delenv("GEMINI_API_KEY")
    assert ask({}, "a")[0].text == "re: a"  # A cached reply needs no key.


@pytest.mark.parametrize(
    "fault",
    [
        error(429, "rate_limit_exceeded"),
        error(500, "internal"),
        Raw(503, "<html>Busy</html>"),
        Raw(0),
        Raw(200, "<html>Welcome</html>"),
        Raw(200, ""),
        Raw(200, "", {"Content-Type": "application/json"}),
        Raw(200, {}),
        Raw(200, {"id": "1", "status": "failed"}),
        Raw(200, {"status": "completed", "steps": [], "choices": [{"message": {}}]}),
    ],
)
def test_passing_faults_are_retried(llm, service, fault):
    first(service, fault, fault)
    assert ask(llm, "a")[0].text == "re: a"
    assert len(service.calls) == 3


def test_a_timeout_is_retried(llm, service):
    retried = threading.Event()

    def answer(call):
        if call is service.calls[0]:
            retried.wait(5)
            return "late"
        retried.set()
        return "prompt"

    service.answer = answer
    assert ask(llm, "a", timeout=0.2)[0].text == "prompt"


@pytest.mark.parametrize(
    "fault",
    [
        error(429, "rate_limit_exceeded", {"Retry-After": "0.2"}),
        Raw(429, [{"error": {"code": 429, "details": [{"retryDelay": "0.2s"}]}}]),
    ],
)
def test_the_services_own_delay_is_kept(llm, service, fault):
    first(service, fault)
    ask(llm, "a")
    assert service.calls[1].time - service.calls[0].time >= 0.2


def test_retry_after_may_be_a_date():
    assert 40 < Fault(429, "", formatdate(time.time() + 60, usegmt=True)).wait <= 60


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        (error(429, "quota_exceeded"), "quota is spent"),
        (error(429, "insufficient_quota"), "quota is spent"),
        (error(429, 429, details=[{"violations": [{"quotaId": "RequestsPerDay"}]}]), "quota"),
        (error(429, "rate_limit_exceeded", {"Retry-After": "86400"}), "quota is spent"),
        (error(400, "invalid_request"), "thinking_level"),
        (error(400, 400, details=[{"reason": "API_KEY_INVALID"}]), "key in SPACY_AUG_LLM_KEY"),
        (error(401, "unauthenticated"), "key in SPACY_AUG_LLM_KEY"),
        (error(402, "payment_required"), "billing"),
        (error(403, "permission_denied"), "may use this model"),
        (error(404, "not_found"), "model and base_url"),
    ],
)
def test_lasting_faults_stop_the_run_and_keep_what_was_paid_for(llm, service, fault, advice):
    first(service, "paid", fault)
    with pytest.raises(InputError, match=advice):
        ask(llm, *"abcd", concurrency=1)
    assert len(service.calls) == 2
    assert ask(llm, *"abcd")[0].text == "paid"
    assert len(service.calls) == 5


@pytest.mark.parametrize(
    "fault",
    [
        *(error(400, code) for code in ("safety", "recitation", "language", "spii")),
        error(403, "prohibited_content"),
        error(429, "blocklist"),
        error(500, "content_blocked"),
        Raw(
            200,
            {
                "status": "failed",
                "errors": [{"code": "safety"}],
                "choices": [{"finish_reason": "content_filter", "message": {"content": None}}],
            },
        ),
    ],
)
def test_a_blocked_example_is_skipped_and_never_sent_again(llm, service, fault):
    first(service, fault)
    for _ in range(2):
        assert [r.outcome for r in ask(llm, "a", "b", concurrency=1)] == ["blocked", "complete"]
    assert len(service.calls) == 2


def test_an_example_beyond_the_context_is_skipped(llm, service):
    first(service, error(400, 400, type="exceed_context_size_error"))
    assert ask(llm, "a")[0].outcome == "too long to read"


@pytest.mark.filterwarnings("ignore:Interaction stopped")
def test_gemini_sends_no_continuation_and_needs_no_usage(service):
    body = {"id": "1", "status": "requires_continuation", "continuation_token": "t"}
    first(service, Raw(200, body))
    assert ask({"model": "local", "base_url": service.url}, "a") == [
        Reply("cut at the token limit")
    ]
    assert len(service.calls) == 1


def test_one_failing_example_is_counted_and_a_failing_server_stops_the_run(llm, service):
    service.answer = lambda call: "fine" if call.prompt == "b" else error(500, "internal")
    replies = ask(llm, *"abc", concurrency=1, attempts=2)
    assert [reply.outcome for reply in replies] == ["no reply", "complete", "no reply"]
    assert len(service.calls) == 5
    with pytest.raises(InputError, match="HTTP 500: Refused.*base_url"):
        ask(llm, *"defghijk", concurrency=1, attempts=2)
    assert len(service.calls) == 5 + 6


def test_the_cap_holds_and_a_rerun_goes_on(llm, service):
    with pytest.raises(InputError, match=r"max_requests \(3\) with 2 still to send"):
        ask(llm, *"abcde", max_requests=3)
    assert len(service.calls) == 3
    ask(llm, *"abcde", max_requests=3)
    assert len(service.calls) == 5


def test_concurrency_is_reached_and_not_passed(llm, service):
    barrier, active, seen = threading.Barrier(3, timeout=10), [], []

    def answer(call):
        active.append(call)
        barrier.wait()
        seen.append(len(active))
        barrier.wait()
        active.remove(call)
        return "done"

    service.answer = answer
    assert {reply.text for reply in ask(llm, *"abcdef", concurrency=3, attempts=1)} == {"done"}
    assert max(seen) == 3


def test_the_rate_limit_spaces_requests(llm, service):
    ask(llm, "warm")
    start = time.monotonic()
    ask(llm, *"abcd", requests_per_minute=600)
    assert service.calls[-1].time - start >= 0.3


def test_no_vendors_key_reaches_a_base_url(llm, service, monkeypatch):
    for name in ("GEMINI_API_KEY", "GOOGLE_API_KEY", "OPENAI_API_KEY", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, SECRET)
    monkeypatch.setenv("OPENAI_ORG_ID", SECRET)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Gateway: {SECRET}\nAuthorization: {SECRET}")
    assert ask(llm, "a")[0].text == "re: a"
    assert SECRET not in str(service.calls)


def test_neither_a_redirect_nor_a_proxy_is_followed(llm, service, monkeypatch):
    with Service() as other:
        monkeypatch.setenv("http_proxy", other.url)
        monkeypatch.setenv("no_proxy", "")
        service.answer = lambda call: Raw(307, "", {"Location": other.url + call.path})
        with pytest.raises(InputError, match="HTTP 307.*base_url"):
            ask(llm, "a")
    assert not other.calls


def test_a_key_is_in_no_error_log_or_cache(llm, service, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("SPACY_AUG_LLM_KEY", SECRET)
    service.key = SECRET
    first(service, Raw(500, {"error": {"message": f"Trouble with {SECRET}"}}))
    ask(llm, "a")
    service.key = "another"
    with pytest.raises(InputError, match=r"Incorrect API key: .*\[key\]") as caught:
        ask(llm, "b")
    assert SECRET not in "".join(traceback.format_exception(caught.value)) + caplog.text
    assert SECRET.encode() not in LLMSettings().cache_path.read_bytes()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"provider": "openai", "model": "local"}, "needs a model and a base_url"),
        ({"provider": "other"}, "gemini or openai"),
        ({"base_url": f"http://me:{SECRET}@127.0.0.1/v1"}, "no user, password or query"),
        ({"base_url": f"http://127.0.0.1/v1?key={SECRET}"}, "no user, password or query"),
        ({"base_url": "127.0.0.1:8080"}, "must look like"),
        ({"concurrency": 0}, "concurrency must be above 0"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(InputError, match=message) as caught:
        LLMSettings(**settings)
    assert SECRET not in str(caught.value)


def test_the_key_covers_what_shapes_a_reply(llm, service):
    changes = [{}, {"system": "Other."}, {"model": "other"}, {"thinking_level": "low"}]
    for change in changes:
        ask(llm, "a", **change)
    ask(llm, "a", concurrency=2, timeout=5, max_output_tokens=100)
    assert len(service.calls) == len(changes)
    with Service() as other:
        other.answer = lambda call: "elsewhere"
        assert ask(llm, "a", base_url=other.base_url(llm["provider"]))[0].text == "elsewhere"


ASK_TEN = """
import signal, sys
from spacy_aug.llm.client import Client
from spacy_aug.llm.messages import Request
from spacy_aug.llm.settings import LLMSettings

signal.signal(signal.SIGINT, signal.default_int_handler)
client = Client(LLMSettings(provider="openai", model="local", base_url=sys.argv[1], concurrency=1))
print(client.ask([Request("Rewrite.", prompt, {"type": "object"}) for prompt in "0123456789"]))
"""


def start_asking(service):
    command = [sys.executable, "-c", ASK_TEN, service.base_url("openai")]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


@pytest.mark.parametrize(("how", "kept"), [(signal.SIGKILL, 4), (signal.SIGINT, 5)])
def test_after_a_kill_only_the_rest_is_asked_for(service, how, kept):
    def answer(call):
        if len(service.calls) == 5:
            os.kill(process.pid, how)
            time.sleep(0.5)
        return "done"

    service.answer = answer
    with start_asking(service) as process:
        assert process.wait(60) != 0
    ask({"provider": "openai", "model": "local"}, *"0123456789", base_url=f"{service.url}/v1")
    assert sorted(call.prompt for call in service.calls[5:]) == list("0123456789"[kept:])


def test_two_processes_share_the_cache_and_agree(service):
    both = threading.Barrier(2, timeout=60)

    def answer(call):
        if call.prompt == "0":
            both.wait()
        return str(call.time)

    service.answer = answer
    with start_asking(service) as one, start_asking(service) as two:
        assert one.communicate(timeout=90) == two.communicate(timeout=90)
    assert one.returncode == two.returncode == 0


def test_geminis_validators_are_built_once(service):
    """A failure here means that the SDK has moved what `_reuse_validators` wraps."""
    from google.genai._gaos.utils import serializers

    ask({"model": "local", "base_url": service.url}, "a")
    one, two = (serializers.create_model("M", body=(int, ...), __config__={}) for _ in range(2))
    assert one is two
