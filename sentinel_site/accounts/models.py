from functools import cache
from zoneinfo import available_timezones

from django.contrib.auth.models import AbstractUser
from django.db import models


@cache
def zone_choices() -> list[tuple[str, str]]:
    return [(name, name.replace("_", " ")) for name in sorted(available_timezones())]


class User(AbstractUser):
    time_zone = models.CharField(max_length=64, blank=True, choices=zone_choices)
    is_demo = models.BooleanField(
        default=False, editable=False, help_text="Made by `sentinel demo`, which may print its password."
    )

    def set_password(self, raw_password: str | None) -> None:
        self.is_demo = self.is_demo and self._state.adding
        super().set_password(raw_password)


class RevokedLogin(models.Model):
    """An API login whose tokens no longer work. Only its random id is kept, never a token."""

    login = models.CharField(max_length=64, primary_key=True)
    expires_at = models.DateTimeField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.login
