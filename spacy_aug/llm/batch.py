"""Requests out to a file and replies back in, in the JSON Lines format of batch services."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from spacy_aug.errors import InputError
from spacy_aug.llm.chat import read_completion, write_body
from spacy_aug.llm.faults import Fault
from spacy_aug.llm.messages import Reply, Request
from spacy_aug.llm.settings import LLMSettings
from spacy_aug.output import write_whole


def export_requests(requests: Mapping[str, Request], settings: LLMSettings, path: Path) -> None:
    """Write one chat completion request a line. `custom_id` is its key in the cache."""
    with write_whole(path) as draft, draft.open("w", encoding="utf8") as file:
        for key, request in requests.items():
            line = {
                "custom_id": key,
                "method": "POST",
                "url": "/v1/chat/completions",
                "body": write_body(request, settings),
            }
            file.write(json.dumps(line, ensure_ascii=False) + "\n")


def read_replies(lines: Iterable[tuple[str, dict[str, Any]]]) -> dict[str, Reply]:
    """Replies by cache key, from (origin, object) pairs: a batch's output, or id and text."""
    replies: dict[str, Reply] = {}
    for origin, line in lines:
        key = line.get("custom_id")
        if not isinstance(key, str) or not line.keys() & {"text", "response", "error"}:
            raise InputError(
                f'{origin}: a reply needs its request\'s "custom_id", and "text" or "response".'
            )
        if key not in replies or not replies[key].final:
            replies[key] = _read_reply(line)
    return replies


def _read_reply(line: dict[str, Any]) -> Reply:
    if text := line.get("text"):
        return Reply("complete", text if isinstance(text, str) else json.dumps(text))
    response = line.get("response")
    try:
        return read_completion(response.get("body") if isinstance(response, dict) else line)
    except Fault as fault:
        return Reply(fault.skip or "no reply")
