"""The keys by which machines say who they are."""

import hashlib
import secrets
from collections.abc import Iterable
from typing import Self

from django.db import models

from audit import changes, log


def _digest(key: str) -> str:
    # A key is 256 random bits, so a fast hash is enough.
    return hashlib.sha256(key.encode()).hexdigest()


class KeyHolder(models.Model):
    name = models.CharField(max_length=100)
    key_prefix = models.CharField("key starts with", max_length=12, editable=False)
    key_digest = models.CharField(max_length=64, unique=True, editable=False)
    active = models.BooleanField(default=True, help_text="Untick to revoke the key.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name

    def issue_key(self, *, actor: log.Actor) -> str:
        """Save with a new key and return it. Only its digest is kept."""
        key = f"stl_{secrets.token_urlsafe(32)}"
        self.key_prefix, self.key_digest = key[:10], _digest(key)
        changes.save(self, actor=actor)
        return key

    @classmethod
    def presenting(cls, keys: Iterable[str]) -> dict[str, Self]:
        """The holder of each key that is valid."""
        by_digest = {_digest(key): key for key in keys}
        return {
            by_digest[each.key_digest]: each
            for each in cls._default_manager.filter(key_digest__in=by_digest, active=True)
        }
