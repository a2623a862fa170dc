import hashlib
import json
from functools import cached_property
from typing import Any

import pgtrigger
from django.db import models

from audit.canonical import canonical_json

KIND = models.Func("subject", models.Value(":"), 1, function="split_part", output_field=models.TextField())


class Entry(models.Model):
    """One fact about one subject, chained by hash to the fact before it."""

    subject = models.CharField(max_length=120)
    sequence = models.PositiveIntegerField()
    at = models.DateTimeField()
    actor = models.CharField(max_length=200)
    action = models.CharField(max_length=60)
    summary = models.TextField()
    # Text, because jsonb rewrites numbers and the hash would no longer match.
    details_json = models.TextField()
    previous_hash = models.CharField(max_length=64, blank=True)
    hash = models.CharField(max_length=64)

    class Meta:
        verbose_name_plural = "entries"
        default_permissions = ["view"]
        constraints = [models.UniqueConstraint(fields=["subject", "sequence"], name="audit_chain_never_forks")]
        indexes = [models.Index(KIND, "id", name="entries_by_kind")]
        triggers = [
            pgtrigger.Protect(name="append_only", operation=pgtrigger.Update | pgtrigger.Delete),
            pgtrigger.Trigger(
                name="never_emptied",
                when=pgtrigger.Before,
                operation=pgtrigger.Truncate,
                level=pgtrigger.Statement,
                func="RAISE EXCEPTION 'The audit log cannot be emptied';",
            ),
        ]

    def __str__(self) -> str:
        return f"{self.subject} #{self.sequence}"

    @cached_property
    def details(self) -> Any:
        return json.loads(self.details_json)

    def compute_hash(self) -> str:
        content = [
            self.previous_hash,
            self.subject,
            self.sequence,
            self.at,
            self.actor,
            self.action,
            self.summary,
        ]
        return hashlib.sha256(canonical_json([*content, self.details_json]).encode()).hexdigest()
