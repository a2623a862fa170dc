import anthropic
from django.conf import settings

from agents.llm.provider import MAX_TOKENS_OUT, ProviderError, Question, Reply


class Client:
    def __init__(self, key: str) -> None:
        self.key, self.model = key, settings.ENV.anthropic_model

    async def ask(self, question: Question) -> Reply:
        schema = anthropic.transform_schema(question.form)
        try:
            async with anthropic.AsyncAnthropic(api_key=self.key, max_retries=0) as client:
                message = await client.messages.create(
                    model=self.model,
                    max_tokens=MAX_TOKENS_OUT,
                    system=question.instructions,
                    messages=[{"role": "user", "content": question.facts}],
                    output_config={"format": {"type": "json_schema", "schema": schema}},
                )
        except anthropic.AnthropicError as error:
            raise ProviderError("Anthropic", error) from error
        return Reply(
            text="".join(block.text for block in message.content if block.type == "text"),
            tokens_in=message.usage.input_tokens,
            tokens_out=message.usage.output_tokens,
            cut_short="" if message.stop_reason == "end_turn" else str(message.stop_reason),
        )
