from django.contrib.auth.models import AbstractUser
from django.db import models


class User(AbstractUser):
    is_demo = models.BooleanField(
        default=False, editable=False, help_text="Made by `sentinel demo`, which may print its password."
    )

    def set_password(self, raw_password: str | None) -> None:
        self.is_demo = self.is_demo and self._state.adding
        super().set_password(raw_password)
