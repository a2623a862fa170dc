import json

import pytest
from pydantic import BaseModel, ConfigDict, Field

from agents import llm
from agents.llm.provider import ModelText, Tool


class Guess(BaseModel):
    model_config = ConfigDict(extra="forbid")

    word: ModelText
    confidence: float = Field(le=1)


def ask():
    provider = llm.choose_provider("auto", preferred="groq")
    return llm.consult(provider, instructions="Guess.", facts="{}", form=Guess)


def test_an_answer_comes_with_its_raw_text_and_tokens(model):
    model.will_answer({"word": "ice\0", "confidence": 0.5})
    asked = ask()

    assert asked.answer == Guess(word="ice\N{REPLACEMENT CHARACTER}", confidence=0.5)
    assert (asked.failure, asked.tokens_in, asked.tokens_out) == ("", 120, 30)
    assert "ice" in asked.raw_output
    assert "json_schema" in str(model.requests[0])


@pytest.mark.parametrize(
    ("script", "failure"),
    [
        (lambda model: model.will_answer("Sure! The word is ice."), "did not fit the form"),
        (lambda model: model.will_answer({"word": "ice", "confidence": 7}), "did not fit the form"),
        (lambda model: model.will_answer("I cannot help.", "refused"), "stopped without an answer"),
        (lambda model: model.will_answer('{"word": "i', "too long"), "stopped without an answer"),
        (lambda model: model.will_send(429, '{"error": {"message": "slow down"}}'), "HTTP 429"),
        (lambda model: model.will_send(401, '{"error": {"message": "bad key secret-model-key"}}'), "HTTP 401"),
        (lambda model: model.will_send(500, "oops"), "HTTP 500"),
        (lambda model: model.will_send(200, "<html>"), "malformed"),
        (lambda model: model.will_send(200, "{}"), "malformed"),
        (lambda model: model.will_send(200, "[]"), "malformed"),
    ],
)
def test_a_bad_answer_is_a_failure_and_is_not_retried(model, script, failure):
    script(model)
    asked = ask()

    assert asked.answer is None
    assert failure in asked.failure
    assert "secret-model-key" not in str(asked)
    assert len(model.requests) == 1


@pytest.mark.parametrize("model", ["groq"], indirect=True)
@pytest.mark.parametrize("code", ["tool_use_failed", "json_validate_failed"])
def test_output_that_groq_rejects_is_kept_and_blamed_on_the_model(model, code):
    model.will_send(400, json.dumps({"error": {"code": code, "failed_generation": "ice, I think"}}))
    asked = ask()

    assert (asked.failure, asked.raw_output) == (f"The model stopped without an answer ({code}).", "ice, I think")


@pytest.mark.parametrize("model", ["anthropic"], indirect=True)
def test_an_empty_text_block_is_not_sent_back(model):
    call = {"type": "tool_use", "id": "1", "name": "guess", "input": {}}
    usage = {"input_tokens": 1, "output_tokens": 1}
    content = [{"type": "text", "text": ""}, call]
    model.will_send(200, json.dumps({"content": content, "stop_reason": "tool_use", "usage": usage}))
    provider, tools = llm.choose_provider("auto", preferred="anthropic"), [Tool("guess", "Guess.", Guess)]
    asked = llm.converse(provider, instructions="Guess.", transcript=[{"user": "Go."}], tools=tools, seconds=30)

    assert asked.answer.message == [call]


@pytest.mark.parametrize("stall", ["will_hang", "will_drip"])
def test_the_deadline_covers_the_whole_answer(model, configure, stall):
    configure(model_deadline_seconds=0.5)
    getattr(model, stall)()

    assert ask().failure == "The model gave no answer within 0.5 s."


def test_without_a_key_no_model_is_asked():
    assert ask() == llm.Consultation(failure="No model is configured.")


@pytest.mark.parametrize(
    ("setting", "chosen"), [("auto", "openai/gpt-oss-120b"), ("anthropic", "claude"), ("rules", None)]
)
def test_the_setting_chooses_between_two_keys(configure, setting, chosen):
    configure(groq_api_key="a", anthropic_api_key="b", anthropic_model="claude")

    assert getattr(llm.choose_provider(setting, preferred="groq"), "model", None) == chosen
