"""Gemini, through the Interactions API of google-genai."""

import sys
from functools import cache
from typing import Any

from spacy_aug.llm.faults import Fault
from spacy_aug.llm.messages import Reply, Request
from spacy_aug.llm.settings import LLMSettings


class Gemini:
    def __init__(self, settings: LLMSettings, key: str) -> None:
        from google import genai

        self._settings = settings
        self._client = genai.Client(
            api_key=key,
            vertexai=False,
            http_options={
                "base_url": settings.address,
                "timeout": round(settings.timeout * 1000),
                "retry_options": {"attempts": 1},
                "client_args": settings.http_options(),
            },
        )
        self._interactions: Any = self._client.interactions
        _reuse_validators()

    def __call__(self, request: Request) -> Reply:
        generation: dict[str, Any] = {
            "seed": request.seed,
            "max_output_tokens": self._settings.max_output_tokens,
        }
        if self._settings.thinking_level:
            generation["thinking_level"] = self._settings.thinking_level
        try:
            interaction = self._interactions.create(
                model=self._settings.model_name,
                system_instruction=request.system,
                input=request.prompt,
                store=False,
                generation_config=generation,
                response_format={
                    "type": "text",
                    "mime_type": "application/json",
                    "schema": request.schema,
                },
                # Otherwise the SDK sends, and pays for, requests that no cap counts.
                automatic_continuation=False,
            )
        except Exception as error:
            # The SDK's error classes are private, and all of them have a body.
            if not hasattr(error, "body"):
                raise
            raise Fault.from_sdk(error) from None
        return _read_interaction(interaction)


@cache
def _reuse_validators() -> None:
    """The SDK builds the same three pydantic models for every request, in 30 ms under the GIL.

    That would hold all threads together to 30 requests a second, so have it build each once.
    If a release moves this private function, requests are slower and nothing else changes.
    """
    serializers = sys.modules.get("google.genai._gaos.utils.serializers")
    create_model = getattr(serializers, "create_model", None)
    if create_model is None:
        return
    built: dict[tuple[str, int], tuple[Any, Any]] = {}

    def create_once(name: str, **fields: Any) -> Any:
        if fields.keys() != {"body", "__config__"}:
            return create_model(name, **fields)
        kind = fields["body"][0]
        if (key := (name, id(kind))) not in built:
            # Holding the type keeps its id from being used again.
            built[key] = kind, create_model(name, **fields)
        return built[key][1]

    vars(serializers)["create_model"] = create_once


def _read_interaction(interaction: Any) -> Reply:
    if hasattr(interaction, "model_dump"):
        interaction = interaction.model_dump(exclude_none=True, warnings=False)
    fault = Fault(200, interaction)
    if not isinstance(interaction, dict):
        raise fault
    usage = interaction.get("usage") or {}
    tokens = (
        usage.get("total_input_tokens") or 0,
        (usage.get("total_output_tokens") or 0) + (usage.get("total_thought_tokens") or 0),
    )
    text = "".join(
        part.get("text", "")
        for step in interaction.get("steps") or ()
        if step.get("type") == "model_output"
        for part in step.get("content") or ()
    )
    if fault.skip:
        return Reply(fault.skip, "", *tokens)
    if interaction.get("status") in ("incomplete", "requires_continuation"):
        return Reply("cut at the token limit", text, *tokens)
    if interaction.get("status") != "completed" or not text:
        raise fault
    return Reply("complete", text, *tokens)
