import re
from functools import lru_cache
from typing import Any

import msgspec
from django.core.exceptions import ValidationError
from django.core.validators import EmailValidator, MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models

from shipments.rules.profile import Profile
from shipments.rules.units import COLDEST_C, HOTTEST_C

CODE_PATTERN = r"[A-Za-z0-9][A-Za-z0-9._:-]*"
validate_code = RegexValidator(
    rf"\A{CODE_PATTERN}\Z", "Use letters, digits and . _ : - only, starting with a letter or digit."
)


def validate_number(value: float) -> None:
    if value != value:  # NaN passes every bound.
        raise ValidationError("Enter a number.")


def within(least: float, most: float) -> list[Any]:
    return [validate_number, MinValueValidator(least), MaxValueValidator(most)]


LATITUDE, LONGITUDE, TEMPERATURE = within(-90, 90), within(-180, 180), within(COLDEST_C, HOTTEST_C)


class StructField(models.Field):
    """A typed value from `rules`, stored as JSON text so that the ingest path can read it without the ORM."""

    def __init__(self, *args: Any, holds: Any = Any, **kwargs: Any) -> None:
        decode = msgspec.json.Decoder(holds).decode
        self.decode = lru_cache(maxsize=256)(decode) if holds is Profile else decode  # Frozen, and much repeated.
        super().__init__(*args, **{**kwargs, "editable": False})

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, *_: Any) -> Any:
        return self.to_python(value)

    def to_python(self, value: Any) -> Any:
        return self.decode(value) if isinstance(value, str) else value

    def get_prep_value(self, value: Any) -> str:
        return msgspec.json.encode(value).decode()

    def value_to_string(self, obj: models.Model) -> str:
        return self.get_prep_value(self.value_from_object(obj))


def validate_contact(address: str) -> None:
    if not re.fullmatch(r"\+[1-9][0-9]{6,14}", address):
        EmailValidator("Enter a mail address, or a phone number such as +919812345678.")(address)
