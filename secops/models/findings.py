import pgtrigger
from django.db import models
from django.utils import timezone

from agents.models import Run
from secops.models.alerts import Verdict


class Evidence(models.Model):
    """One lookup and what came of it. Claims cite it by number."""

    run = models.ForeignKey(Run, models.PROTECT, related_name="evidence", db_index=False)
    number = models.PositiveSmallIntegerField()
    tool = models.CharField(max_length=100)
    question = models.CharField(max_length=400)
    failed = models.BooleanField(default=False)
    summary = models.TextField()
    data = models.JSONField(default=dict)
    entities = models.JSONField(default=list, help_text="From structured fields only.")
    hints = models.JSONField(default=list)
    screenshot = models.BinaryField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "evidence"
        ordering = ["run_id", "number"]
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="evidence_is_numbered_once")]
        triggers = [pgtrigger.Protect(name="append_only", operation=pgtrigger.Update | pgtrigger.Delete)]

    def __str__(self) -> str:
        return f"E{self.number}"


class Report(models.Model):
    """What an investigation concluded. It advises; it closes nothing."""

    run = models.OneToOneField(Run, models.PROTECT, related_name="report")
    author = models.CharField(max_length=100, blank=True, help_text="The model, or empty for rules.")
    verdict = models.CharField(max_length=20, choices=Verdict)
    summary = models.TextField()
    claims = models.JSONField()
    options = models.JSONField()
    refusal = models.TextField(blank=True, help_text="Why code dropped the action that was proposed.")

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"Report of run {self.run_id}"
