"""What an administrator sets up: the systems to read and act on, and what must never be touched."""

import hashlib
from typing import Any, Self

from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models
from django.utils.module_loading import import_string

from audit.canonical import canonical_json
from secops.entities import as_network

# Dotted paths, because adapters import these models.
ADAPTERS = {
    "alertmanager": "secops.consoles.alertmanager.ALERTMANAGER",
    "browser": "secops.consoles.web_console.WEB_CONSOLE",
    "crowdsec": "secops.consoles.crowdsec.CROWDSEC",
    "demo": "secops.consoles.demo.DEMO",
    "grafana": "secops.consoles.alertmanager.GRAFANA",
    "history": "secops.consoles.history.HISTORY",
    "ldap": "secops.consoles.ldap.LDAP",
}


def adapter_choices() -> list[tuple[str, str]]:
    return [(kind, import_string(path).label) for kind, path in ADAPTERS.items()]


class Integration(models.Model):
    slug = models.CharField(
        max_length=30,
        unique=True,
        validators=[RegexValidator(r"\A[a-z][a-z0-9_]*\Z", "Use lower-case letters, digits and underscores.")],
        help_text="Names its credentials: SENTINEL_READ_<SLUG> and SENTINEL_WRITE_<SLUG> in the environment.",
    )
    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=20, choices=adapter_choices)
    url = models.CharField("URL", max_length=300, blank=True)
    options = models.JSONField(default=dict, blank=True)
    enabled = models.BooleanField(default=True)
    may_act = models.BooleanField(default=False, help_text="Tick to let the agent propose this system's actions.")

    class Meta:
        ordering = ["id"]
        default_permissions = ["add", "change", "view"]

    def __str__(self) -> str:
        return self.name

    @property
    def adapter(self) -> Any:
        return import_string(ADAPTERS[self.kind])

    @property
    def digest(self) -> str:
        return hashlib.sha256(canonical_json([self.slug, self.kind, self.url, self.options]).encode()).hexdigest()

    def clean(self) -> None:
        self.options = self.options or {}
        if self.kind in ADAPTERS:
            self.adapter.validate(self)


class ProtectedTarget(models.Model):
    kind = models.CharField(max_length=10, choices={"ip": "Address or range", "host": "Host", "user": "User"})
    pattern = models.CharField(
        max_length=255, help_text="An address or CIDR range; or a name, where * matches anything."
    )
    reason = models.CharField(max_length=200)

    class Meta:
        ordering = ["kind", "pattern"]

    def __str__(self) -> str:
        return self.pattern

    def clean(self) -> None:
        if self.kind == "ip" and not as_network(self.pattern):
            raise ValidationError({"pattern": "Enter an address or a range, such as 10.0.0.0/8."})


class RemediationPolicy(models.Model):
    """There is one row."""

    stopped = models.BooleanField(default=False, help_text="Nothing is approved or carried out. Undo still works.")
    second_approver = models.BooleanField(default=False, help_text="Whoever started a run may not approve its action.")

    class Meta:
        verbose_name_plural = "remediation policy"
        default_permissions = ["change", "view"]
        constraints = [models.CheckConstraint(condition=models.Q(id=1), name="one_remediation_policy")]

    def __str__(self) -> str:
        return "for all systems"

    @classmethod
    def current(cls) -> Self:
        return cls.objects.filter(pk=1).first() or cls(pk=1)
