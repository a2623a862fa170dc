import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import groq
from django.conf import settings

from agents.llm.provider import MAX_TOKENS_OUT, Call, Price, ProviderError, Question, Reply, Turn


class Client:
    def __init__(self, key: str) -> None:
        self.key, self.model = key, settings.ENV.groq_model
        self.price = Price(settings.ENV.groq_usd_in, settings.ENV.groq_usd_out)

    async def ask(self, question: Question) -> Reply:
        try:
            async with groq.AsyncGroq(api_key=self.key, max_retries=0) as client:
                completion = await client.chat.completions.create(
                    model=self.model,
                    max_completion_tokens=MAX_TOKENS_OUT,
                    messages=list(_messages(question)),
                    **_answer_form(question),
                )
        except groq.GroqError as error:
            if rejected := _rejected_output(error):
                return rejected
            raise ProviderError("Groq", error) from error
        choice, usage = completion.choices[0], completion.usage
        text, asked = choice.message.content or "", choice.message.tool_calls or []
        calls = [
            Call(id=each.id, name=each.function.name, arguments=_decoded(each.function.arguments)) for each in asked
        ]
        message = {"content": text, "tool_calls": [each.to_dict(mode="json") for each in asked]}
        return Reply(
            text=text,
            turn=Turn(text=text, calls=calls, message=message),
            tokens_in=usage.prompt_tokens if usage else 0,
            tokens_out=usage.completion_tokens if usage else 0,
            cut_short="" if choice.finish_reason in ("stop", "tool_calls") else str(choice.finish_reason),
        )


def _rejected_output(error: groq.GroqError) -> Reply | None:
    """Groq checks the model's output against the schema itself, and reports a misfit as a bad request."""
    match getattr(error, "body", None):
        case {"error": {"code": "tool_use_failed" | "json_validate_failed" as code} as details}:
            text = details.get("failed_generation") or ""
            turn = Turn(text=text, calls=[], message=None)
            return Reply(text=text, turn=turn, tokens_in=0, tokens_out=0, cut_short=code)
    return None


def _messages(question: Question) -> Iterator[Any]:
    yield {"role": "system", "content": question.instructions}
    for entry in question.transcript:
        if "user" in entry:
            yield {"role": "user", "content": entry["user"]}
        elif "assistant" in entry:
            yield {"role": "assistant", **entry["assistant"]}
        else:
            yield from (
                {"role": "tool", "tool_call_id": each["id"], "content": each["content"]} for each in entry["results"]
            )


def _answer_form(question: Question) -> dict[str, Any]:
    if form := question.form:
        schema = {"name": form.__name__, "strict": True, "schema": form.model_json_schema()}
        return {"response_format": {"type": "json_schema", "json_schema": schema}}
    functions = [
        {"name": tool.name, "description": tool.description, "parameters": tool.form.model_json_schema()}
        for tool in question.tools
    ]
    return {"tools": [{"type": "function", "function": each} for each in functions]}


def _decoded(arguments: str) -> Any:
    with suppress(ValueError):  # Left as text, it fails the tool's form and the model is told so.
        return json.loads(arguments)
    return arguments
