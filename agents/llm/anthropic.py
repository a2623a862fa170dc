from typing import Any

import anthropic
from django.conf import settings

from agents.llm.provider import MAX_TOKENS_OUT, Call, Price, ProviderError, Question, Reply, Turn


class Client:
    def __init__(self, key: str) -> None:
        self.key, self.model = key, settings.ENV.anthropic_model
        self.price = Price(settings.ENV.anthropic_usd_in, settings.ENV.anthropic_usd_out)

    async def ask(self, question: Question) -> Reply:
        try:
            async with anthropic.AsyncAnthropic(api_key=self.key, max_retries=0) as client:
                message = await client.messages.create(
                    model=self.model,
                    max_tokens=MAX_TOKENS_OUT,
                    system=question.instructions,
                    messages=[_message(entry) for entry in question.transcript],
                    **_answer_form(question),
                )
        except anthropic.AnthropicError as error:
            raise ProviderError("Anthropic", error) from error
        # The API can send an empty text block, but refuses a conversation that holds one.
        blocks = [block for block in message.content if block.type != "text" or block.text.strip()]
        text = "".join(block.text for block in blocks if block.type == "text")
        calls = [
            Call(id=block.id, name=block.name, arguments=block.input) for block in blocks if block.type == "tool_use"
        ]
        return Reply(
            text=text,
            # Every block goes back, because thinking blocks are signed and may not be left out.
            turn=Turn(text=text, calls=calls, message=[block.to_dict(mode="json", warnings=False) for block in blocks]),
            tokens_in=message.usage.input_tokens,
            tokens_out=message.usage.output_tokens,
            cut_short="" if message.stop_reason in ("end_turn", "tool_use") else str(message.stop_reason),
        )


def _message(entry: dict[str, Any]) -> Any:
    if "user" in entry:
        return {"role": "user", "content": entry["user"]}
    if "assistant" in entry:
        return {"role": "assistant", "content": entry["assistant"]}
    results = [
        {"type": "tool_result", "tool_use_id": each["id"], "content": each["content"], "is_error": each["failed"]}
        for each in entry["results"]
    ]
    return {"role": "user", "content": results}


def _answer_form(question: Question) -> dict[str, Any]:
    if question.form:
        return {
            "output_config": {"format": {"type": "json_schema", "schema": anthropic.transform_schema(question.form)}}
        }
    return {
        "tools": [
            {"name": tool.name, "description": tool.description, "input_schema": tool.form.model_json_schema()}
            for tool in question.tools
        ]
    }
