import msgspec
from django.contrib.postgres.indexes import GinIndex
from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from audit.keys import KeyHolder
from secops.entities import Entity
from secops.intake.formats import PARSERS
from secops.severity import Severity

NEVER = 6


class AlertSource(KeyHolder):
    """A system that posts alerts with its own key."""

    secret_fields = ["secret"]

    name = models.CharField(max_length=100, unique=True)
    format = models.CharField(max_length=20, choices={name: name for name in PARSERS})
    severity_floor = models.PositiveSmallIntegerField(
        choices=[*Severity.choices, (NEVER, "Never")],
        default=Severity.MEDIUM,
        help_text="Alerts of this severity or worse are investigated without being asked.",
    )
    secret = models.CharField(
        max_length=200, blank=True, help_text="Grafana's HMAC secret. With one, a signature is required."
    )
    is_demo = models.BooleanField(default=False, editable=False)

    class Meta:
        ordering = ["name"]
        default_permissions = ["add", "change", "view"]

    def clean(self) -> None:
        if self.secret and self.format != "grafana":
            raise ValidationError({"secret": "Only Grafana signs what it sends."})


class Delivery(models.Model):
    """One request's body, exactly as it came. It may hold secrets, so only administrators see it."""

    source = models.ForeignKey(AlertSource, models.PROTECT, related_name="deliveries")
    received_at = models.DateTimeField(default=timezone.now)
    body = models.BinaryField()
    problem = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "deliveries"
        default_permissions = ["view"]

    def __str__(self) -> str:
        return f"Delivery {self.pk}"


class AlertStatus(models.TextChoices):
    OPEN = "open"
    RESOLVED = "resolved"
    CLOSED = "closed"


class Verdict(models.TextChoices):
    TRUE_POSITIVE = "true_positive", "True positive"
    FALSE_POSITIVE = "false_positive", "False positive"
    BENIGN = "benign"
    INSUFFICIENT_DATA = "insufficient_data", "Insufficient data"


class Alert(models.Model):
    """One episode. Its source can resolve it; only a person can close it."""

    source = models.ForeignKey(AlertSource, models.PROTECT, related_name="alerts")
    delivery = models.ForeignKey(Delivery, models.PROTECT, null=True, blank=True, related_name="+")
    episode = models.CharField(max_length=64)
    title = models.CharField(max_length=500)
    description = models.TextField(blank=True)
    severity = models.PositiveSmallIntegerField(choices=Severity)
    status = models.CharField(max_length=10, choices=AlertStatus, default=AlertStatus.OPEN)
    entities = models.JSONField(default=list)
    labels = models.JSONField(default=dict)
    raw = models.JSONField(default=dict, help_text="Its part of the first delivery, with secrets redacted.")
    events = models.PositiveIntegerField(default=1)
    first_at = models.DateTimeField()
    last_at = models.DateTimeField()
    received_at = models.DateTimeField(default=timezone.now)
    resolved_at = models.DateTimeField(null=True, blank=True)
    seen = models.JSONField(default=list, editable=False, help_text="Digests of its latest events.")
    awaits_triage = models.BooleanField(default=False)
    agent_verdict = models.CharField(max_length=20, choices=Verdict, blank=True)
    person_verdict = models.CharField(max_length=20, choices=Verdict, blank=True)
    closed_by = models.CharField(max_length=200, blank=True)
    closing_note = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]
        default_permissions = ["view"]
        permissions = [
            ("investigate_alert", "Can start an investigation"),
            ("close_alert", "Can close an alert with a verdict"),
            ("approve_action", "Can approve, reject and undo actions, and stop remediation"),
        ]
        indexes = [
            models.Index(fields=["episode"], name="alerts_by_episode"),
            models.Index(fields=["status", "-severity", "-id"], name="alerts_worst_first"),
            models.Index(fields=["-severity", "-id"], condition=Q(awaits_triage=True), name="alerts_awaiting_triage"),
            GinIndex(fields=["entities"], opclasses=["jsonb_path_ops"], name="alerts_by_entity"),
        ]

    def __str__(self) -> str:
        return f"alert #{self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("alert", args=[self.pk])

    @property
    def simulated(self) -> bool:
        return self.source.is_demo

    @property
    def known_entities(self) -> list[Entity]:
        return msgspec.convert(self.entities, list[Entity])
