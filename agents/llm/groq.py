import groq
from django.conf import settings

from agents.llm.provider import MAX_TOKENS_OUT, ProviderError, Question, Reply


class Client:
    def __init__(self, key: str) -> None:
        self.key, self.model = key, settings.ENV.groq_model

    async def ask(self, question: Question) -> Reply:
        schema = question.form.model_json_schema()
        try:
            async with groq.AsyncGroq(api_key=self.key, max_retries=0) as client:
                completion = await client.chat.completions.create(
                    model=self.model,
                    max_completion_tokens=MAX_TOKENS_OUT,
                    messages=[
                        {"role": "system", "content": question.instructions},
                        {"role": "user", "content": question.facts},
                    ],
                    response_format={
                        "type": "json_schema",
                        "json_schema": {"name": question.form.__name__, "strict": True, "schema": schema},
                    },
                )
        except groq.GroqError as error:
            raise ProviderError("Groq", error) from error
        choice, usage = completion.choices[0], completion.usage
        return Reply(
            text=choice.message.content or "",
            tokens_in=usage.prompt_tokens if usage else 0,
            tokens_out=usage.completion_tokens if usage else 0,
            cut_short="" if choice.finish_reason == "stop" else str(choice.finish_reason),
        )
