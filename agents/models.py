import hashlib

import pgtrigger
from django.db import models
from django.db.models import Q
from django.utils import timezone

from audit.canonical import canonical_json


class RunStatus(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    WAITING = "waiting", "Waiting for approval"
    FINISHED = "finished"
    FAILED = "failed"


WORKABLE = [RunStatus.QUEUED, RunStatus.RUNNING]
OPEN = [*WORKABLE, RunStatus.WAITING]


class Run(models.Model):
    """One pass of a graph over one subject."""

    kind = models.CharField(max_length=30)
    subject = models.CharField(max_length=120, help_text="The audit chain that this run writes to.")
    status = models.CharField(max_length=10, choices=RunStatus, default=RunStatus.QUEUED)
    queue = models.CharField(max_length=30, help_text="Whose turn it is to advance the run.")
    input = models.JSONField(default=dict)
    decision = models.CharField(max_length=30, blank=True)
    summary = models.TextField(blank=True)
    started_by = models.CharField(max_length=200)
    attempts = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(help_text="When the sweep next nudges a worker.")
    created_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["id"]
        default_permissions = ["view"]
        constraints = [
            models.UniqueConstraint(fields=["subject", "kind"], condition=Q(status__in=OPEN), name="one_open_run")
        ]
        indexes = [
            models.Index(fields=["subject", "id"], name="runs_of_subject"),
            models.Index(fields=["kind", "created_at"], name="recent_runs"),
            models.Index(fields=["due_at"], condition=Q(status__in=WORKABLE), name="runs_to_sweep"),
        ]

    def __str__(self) -> str:
        return f"{self.kind} run {self.pk}"

    @property
    def is_open(self) -> bool:
        return self.status in OPEN


MODEL_CALL = ~Q(model="")
OVERRULED_CALL = MODEL_CALL & Q(overruled=True)
FAILED_CALL = MODEL_CALL & Q(source="rules", overruled=False)


class Step(models.Model):
    """What one node saw, concluded and used."""

    run = models.ForeignKey(Run, models.PROTECT, related_name="steps", db_index=False)
    position = models.PositiveSmallIntegerField()
    node = models.CharField(max_length=30)
    inputs = models.JSONField()
    output = models.JSONField()
    reasoning = models.TextField()
    confidence = models.FloatField(null=True, blank=True)
    source = models.CharField(
        max_length=10,
        choices={"code": "Code", "model": "Model", "rules": "Rules"},
        help_text="Whose conclusion stands. Rules stand in for a model that was absent, failed or was overruled.",
    )
    model = models.CharField(max_length=100, blank=True, help_text="The model that was asked, if any.")
    fallback_reason = models.TextField(blank=True)
    overruled = models.BooleanField(default=False)
    raw_output = models.TextField(blank=True)
    tokens_in = models.PositiveIntegerField(default=0)
    tokens_out = models.PositiveIntegerField(default=0)
    cost_usd = models.FloatField(default=0, help_text="At the prices in the settings.")
    duration_ms = models.PositiveIntegerField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["run_id", "position"]
        default_permissions = ["view"]
        constraints = [models.UniqueConstraint(fields=["run", "position"], name="a_step_happens_once")]
        indexes = [
            models.Index(fields=["created_at"], condition=Q(cost_usd__gt=0), name="steps_that_cost_money"),
            models.Index(fields=["created_at"], condition=MODEL_CALL, name="model_calls"),
        ]
        triggers = [pgtrigger.Protect(name="append_only", operation=pgtrigger.Update | pgtrigger.Delete)]

    def __str__(self) -> str:
        return f"{self.node} of run {self.run_id}"


class ApprovalStatus(models.TextChoices):
    PENDING = "pending"
    APPROVED = "approved"
    REJECTED = "rejected"
    EXPIRED = "expired"
    WITHDRAWN = "withdrawn"


class Approval(models.Model):
    """One exact proposed action. This row, not the graph's state, is the authority to act."""

    run = models.ForeignKey(Run, models.PROTECT, related_name="approvals")
    action = models.CharField(max_length=60)
    target = models.CharField(max_length=255)
    parameters = models.JSONField(default=dict)
    system = models.CharField(max_length=100, help_text="Where the action would be performed.")
    system_digest = models.CharField(max_length=64, help_text="Of that system's configuration when proposed.")
    expires_at = models.DateTimeField()
    digest = models.CharField(max_length=64)
    status = models.CharField(max_length=10, choices=ApprovalStatus, default=ApprovalStatus.PENDING)
    decided_by = models.CharField(max_length=200, blank=True)
    decided_at = models.DateTimeField(null=True, blank=True)
    reason = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]
        default_permissions = ["view"]
        constraints = [
            models.UniqueConstraint(fields=["run"], condition=Q(status="pending"), name="one_pending_approval")
        ]
        triggers = [
            pgtrigger.ReadOnly(name="proposal_is_fixed", exclude=["status", "decided_by", "decided_at", "reason"]),
            pgtrigger.Protect(
                name="decided_once", operation=pgtrigger.Update, condition=~pgtrigger.Q(old__status="pending")
            ),
        ]

    def __str__(self) -> str:
        return f"{self.action.replace('_', ' ')} {self.target}"

    def compute_digest(self) -> str:
        what = [self.action, self.target, self.parameters, self.system, self.system_digest]
        return hashlib.sha256(canonical_json([*what, self.run.subject, self.expires_at]).encode()).hexdigest()

    @property
    def has_lapsed(self) -> bool:
        return self.expires_at <= timezone.now()


class ActionStatus(models.TextChoices):
    ATTEMPTING = "attempting"
    VERIFIED = "verified"
    FAILED = "failed"
    UNKNOWN = "unknown"
    UNDONE = "undone"


class Action(models.Model):
    """The one attempt to carry out an approval. It is committed before anything is sent."""

    approval = models.OneToOneField(Approval, models.PROTECT, related_name="attempt")
    tag = models.UUIDField(unique=True, help_text="Sent with the action, so that it can be found again.")
    status = models.CharField(max_length=10, choices=ActionStatus, default=ActionStatus.ATTEMPTING)
    detail = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["id"]
        default_permissions = ["view"]

    def __str__(self) -> str:
        return str(self.approval)
