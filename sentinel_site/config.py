"""Every setting that the environment can change, with its default and its bounds."""

import math
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from django.core.exceptions import ImproperlyConfigured
from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

Share = Annotated[float, Field(ge=0, le=1)]
Provider = Literal["auto", "groq", "anthropic", "rules"]
URL_FORMS = {
    "database_url": ({"postgres", "postgresql"}, "postgresql://USER:PASSWORD@HOST:5432/NAME"),
    "redis_url": ({"redis", "rediss", "unix"}, "redis://HOST:6379/0"),
    "mail_url": ({"smtp", "submission"}, "submission://USER:PASSWORD@HOST:587"),
}


class Config(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SENTINEL_", env_ignore_empty=True, allow_inf_nan=False)

    home: Path | None = None
    database_url: str | None = Field(default=None, validation_alias="DATABASE_URL")
    redis_url: str | None = Field(default=None, validation_alias="REDIS_URL")

    debug: bool = False
    secret_key: str | None = Field(default=None, min_length=50)
    allowed_hosts: str = ""
    https: bool = False
    cors_origins: str = Field(default="", pattern=r"^[, ]*(https?://[^/\s,]+[, ]*)*$")
    mail_url: str | None = None
    mail_from: str = "sentinel@localhost"
    time_zone: ZoneInfo = ZoneInfo("UTC")
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "WARNING"
    log_format: Literal["plain", "json"] = "plain"
    metrics_token: str = ""
    max_body_bytes: PositiveInt = 5_000_000
    requests_per_minute: PositiveInt = 10_000
    public_url: Annotated[str, Field(pattern=r"^(https?://\S+)?$"), AfterValidator(lambda url: url.rstrip("/"))] = ""
    remind_minutes: PositiveInt = 60
    tile_url: str = ""
    tile_credit: str = ""

    groq_api_key: str = Field(default="", validation_alias="GROQ_API_KEY")
    anthropic_api_key: str = Field(default="", validation_alias="ANTHROPIC_API_KEY")
    groq_model: str = "openai/gpt-oss-120b"
    anthropic_model: str = "claude-sonnet-5-6"
    reroute_provider: Provider = "auto"
    model_deadline_seconds: PositiveFloat = 10
    groq_usd_in: NonNegativeFloat = 0.15
    groq_usd_out: NonNegativeFloat = 0.6
    anthropic_usd_in: NonNegativeFloat = 3
    anthropic_usd_out: NonNegativeFloat = 15

    triage_provider: Provider = "auto"
    triage_max_turns: int = Field(default=8, ge=1, le=25)
    triage_max_tokens: PositiveInt = 200_000
    triage_max_seconds: PositiveFloat = 300
    triage_daily_usd: NonNegativeFloat = 10
    unasked_runs_per_hour: int = Field(default=20, ge=0)
    browser: str = ""
    demo_url: str = ""
    demo_write_digest: str = ""
    approval_minutes: PositiveFloat = 240

    weight_safety: Share = 0.5
    weight_time: Share = 0.3
    weight_cost: Share = 0.2
    trigger_margin_c: float = Field(default=0, ge=0)
    arrival_radius_km: PositiveFloat = 1
    osrm_url: str = Field(default="", pattern=r"^(https?://\S+)?$")
    truck_speed_kmh: PositiveFloat = 50
    docking_minutes: float = Field(default=15, ge=0)
    cost_per_km: PositiveFloat = 1

    sim_tick_seconds: PositiveFloat = 5
    sim_tick_minutes: int = Field(default=15, ge=1, le=240)
    sim_step_pause_seconds: float = Field(default=1, ge=0, le=10)
    sim_leak_per_hour: PositiveFloat = 0.08
    sim_cooling_per_hour: PositiveFloat = 1.2
    sim_setpoint_c: float = Field(default=5, ge=-50, le=50)

    @field_validator(*URL_FORMS)
    @classmethod
    def _is_a_usable_url(cls, url: str | None, field: ValidationInfo) -> str | None:
        schemes, example = URL_FORMS[str(field.field_name)]
        with suppress(ValueError):  # Its message would quote a password that was taken for the port.
            if url is None or (urlsplit(url).scheme in schemes and urlsplit(url).port != 0):
                return url
        raise ValueError(f"it must look like {example}, with any special characters percent-encoded")

    @model_validator(mode="after")
    def _weights_sum_to_one(self) -> Self:
        total = self.weight_safety + self.weight_time + self.weight_cost
        if not math.isclose(total, 1):
            raise ValueError(
                f"SENTINEL_WEIGHT_SAFETY, SENTINEL_WEIGHT_TIME and SENTINEL_WEIGHT_COST must sum to 1, not {total:g}"
            )
        return self

    @model_validator(mode="after")
    def _chosen_provider_has_a_key(self) -> Self:
        for graph, provider in {"REROUTE": self.reroute_provider, "TRIAGE": self.triage_provider}.items():
            if {"groq": self.groq_api_key, "anthropic": self.anthropic_api_key}.get(provider) == "":
                raise ValueError(f"SENTINEL_{graph}_PROVIDER needs {provider.upper()}_API_KEY")
        return self


def variable_name(field: str) -> str:
    return field if field.isupper() else f"SENTINEL_{field.upper()}"


def load() -> Config:
    try:
        return Config()
    except ValidationError as error:
        # The values are left out: a URL may hold a password.
        problems = [
            ": ".join([*(variable_name(str(name)) for name in problem["loc"][:1]), problem["msg"]])
            for problem in error.errors()
        ]
        raise ImproperlyConfigured(
            "\n".join(problems).replace("Value error, ", "")
            + "\nCorrect it in the environment or in .env, or unset it to use the default."
        ) from None
