"""A stand-in on loopback for Gemini and for OpenAI-compatible servers, for tests and benchmarks.

It refuses what the real services are documented to refuse: a wrong path or key, unknown fields,
an unknown model, and a reply format without a schema.
"""

import json
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

MODELS = {"gemini-3.5-flash-lite", "local", "other"}
FIELDS = {
    "/v1/interactions": {
        *("model", "input", "system_instruction", "store", "generation_config", "response_format")
    },
    "/v1/chat/completions": {
        *("model", "messages", "response_format", "max_tokens", "seed", "reasoning_effort")
    },
}
GENERATION_FIELDS = {"seed", "max_output_tokens", "thinking_level"}


@dataclass
class Raw:
    """An HTTP response, sent as it is. Status 0 drops the connection."""

    status: int
    body: Any = ""
    headers: dict[str, str] = field(default_factory=dict)


@dataclass
class Call:
    """A request that the service received."""

    path: str
    headers: dict[str, str]
    body: dict[str, Any]
    time: float

    @property
    def gemini(self) -> bool:
        return "interactions" in self.path

    @property
    def prompt(self) -> str:
        return self.body["input"] if self.gemini else self.body["messages"][-1]["content"]

    def reply(self, text: str, *, cut: bool = False) -> Raw:
        if not self.gemini:
            message = {"role": "assistant", "content": text}
            choice = {"index": 0, "message": message, "finish_reason": "length" if cut else "stop"}
            usage = {"prompt_tokens": 10, "completion_tokens": 7}
            return Raw(200, {"id": "1", "choices": [choice], "usage": usage})
        output = {"type": "model_output", "content": [{"type": "text", "text": text}]}
        body = {
            "id": "1",
            "status": "incomplete" if cut else "completed",
            "steps": [{"type": "thought", "signature": "x"}, output],
            "usage": {
                "total_input_tokens": 10,
                "total_output_tokens": 5,
                "total_thought_tokens": 2,
            },
        }
        return Raw(200, body)


def padded_copies(call: Call) -> str:
    """Six rewrites that pass every check and teach nothing: the source, with a tail."""
    example = json.loads(call.prompt)
    names = [name for name in ("text", "first", "second") if name in example]
    items = [
        {"domain": "copy"} | {name: f"{example[name]} {_tail(example[name], n)}" for name in names}
        for n in range(6)
    ]
    return json.dumps({"examples": items})


def _tail(text: str, digit: int) -> str:
    """Devanagari digits: no letters to change the language, and in no source."""
    return chr(0x966 + digit) * (len(re.sub("<.*?>", "", text)) // 2)


class Service(ThreadingHTTPServer):
    """Serves inside a `with` block. `answer` gives a reply's text, or a whole response."""

    request_queue_size = 128

    def __init__(self, key: str = "no-key") -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.key = key
        self.answer: Callable[[Call], str | Raw] = padded_copies
        self.calls: list[Call] = []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self) -> "Service":
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, *_: object) -> None:
        """A client that timed out or was killed has hung up."""

    def base_url(self, provider: str) -> str:
        return self.url if provider == "gemini" else f"{self.url}/v1"

    def respond(self, call: Call) -> Raw:
        self.calls.append(call)
        if refusal := self._refuse(call):
            return Raw(refusal[0], {"error": {"code": refusal[1], "message": refusal[2]}})
        answer = self.answer(call)
        return call.reply(answer) if isinstance(answer, str) else answer

    def _refuse(self, call: Call) -> tuple[int, str, str] | None:
        key = call.headers.get("x-goog-api-key" if call.gemini else "authorization", "")
        shape = call.body.get("response_format", {})
        if call.path not in FIELDS or call.body.get("model") not in MODELS:
            return 404, "not_found", "No such path or model."
        if key.removeprefix("Bearer ") != self.key:
            return 401, "unauthenticated", f"Incorrect API key: {key}"
        unknown = call.body.keys() - FIELDS[call.path]
        unknown |= call.body.get("generation_config", {}).keys() - GENERATION_FIELDS
        if unknown:
            return 400, "invalid_request", f"Unknown fields: {unknown}"
        if shape.get("json_schema", shape).get("schema", {}).get("type") != "object":
            return 400, "invalid_request", "response_format needs a schema."
        return None


class _Handler(BaseHTTPRequestHandler):
    server: Service
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        raw = self.server.respond(Call(self.path, headers, body, time.monotonic()))
        if not raw.status:
            self.close_connection = True
            return
        is_text = isinstance(raw.body, str)
        payload = (raw.body if is_text else json.dumps(raw.body)).encode()
        self.send_response(raw.status)
        kind = "text/html" if is_text else "application/json"
        own = {"Content-Type": kind, "Content-Length": str(len(payload))}
        for name, value in (own | raw.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_: object) -> None:
        pass
