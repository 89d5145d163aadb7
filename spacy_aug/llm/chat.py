"""Servers that speak OpenAI's chat completions: llama.cpp, vLLM, Ollama."""

from typing import Any

from spacy_aug.llm.faults import Fault
from spacy_aug.llm.messages import Reply, Request
from spacy_aug.llm.settings import LLMSettings

HEADERS = {"accept", "accept-encoding", "content-length", "content-type", "host", "user-agent"}
# The SDK reads this one back from the request.
HEADERS.add("x-stainless-raw-response")


class Chat:
    def __init__(self, settings: LLMSettings, key: str) -> None:
        import openai

        def keep_own_headers(request: Any) -> None:
            # The SDK adds OPENAI_ORG_ID, OPENAI_CUSTOM_HEADERS and more, whatever the address.
            for name in set(request.headers) - HEADERS:
                del request.headers[name]
            request.headers["authorization"] = f"Bearer {key}"

        options: dict[str, Any] = settings.http_options()
        self._settings = settings
        self._errors = openai.APIError
        self._completions = openai.OpenAI(
            api_key=key,
            base_url=settings.address,
            timeout=settings.timeout,
            max_retries=0,
            http_client=openai.DefaultHttpxClient(
                event_hooks={"request": [keep_own_headers]}, **options
            ),
        ).chat.completions.with_raw_response

    def __call__(self, request: Request) -> Reply:
        try:
            response = self._completions.create(**write_body(request, self._settings))
            completion = response.http_response.json()
        except self._errors as error:
            raise Fault.from_sdk(error) from None
        except ValueError:
            raise Fault(200, "The body is not JSON. Does base_url end in /v1?") from None
        return read_completion(completion)


def write_body(request: Request, settings: LLMSettings) -> dict[str, Any]:
    body = {
        "model": settings.model_name,
        "messages": [
            {"role": "system", "content": request.system},
            {"role": "user", "content": request.prompt},
        ],
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "reply", "strict": True, "schema": request.schema},
        },
        "max_tokens": settings.max_output_tokens,
        "seed": request.seed,
    }
    if settings.thinking_level:
        body["reasoning_effort"] = settings.thinking_level
    return body


def read_completion(completion: Any) -> Reply:
    try:
        choice = completion["choices"][0]
        finish, message = choice.get("finish_reason"), choice.get("message") or {}
        text, refusal = message.get("content") or "", message.get("refusal")
        usage = completion.get("usage") or {}
        tokens = usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0
    except (AttributeError, LookupError, TypeError):
        raise Fault(200, completion) from None
    if finish == "content_filter" or refusal:
        return Reply("blocked", "", *tokens)
    if finish == "length":
        return Reply("cut at the token limit", text, *tokens)
    if not (text and isinstance(text, str)):
        raise Fault(200, "The reply is empty.")
    return Reply("complete", text, *tokens)
