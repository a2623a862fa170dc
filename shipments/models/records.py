"""What an inspector asks for: the original files, and who signed for the cargo."""

import pgtrigger
from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse

from shipments.clock import validate_zone
from shipments.models.fields import StructField, validate_code
from shipments.models.shipment import Shipment
from shipments.rules.summary import Exposure


class FileStatus(models.TextChoices):
    PREVIEW = "preview", "Not confirmed"
    IMPORTING = "importing"
    IMPORTED = "imported"
    FAILED = "failed"


class LoggerFile(models.Model):
    ANSWERS = ("unit", "date_order", "column", "time_zone", "serial")

    shipment = models.ForeignKey(Shipment, models.PROTECT, related_name="logger_files", db_index=False)
    name = models.CharField(max_length=255)
    content = models.BinaryField()
    sha256 = models.CharField(max_length=64)
    uploaded_by = models.CharField(max_length=200)
    uploaded_at = models.DateTimeField(auto_now_add=True)
    unit = models.CharField(max_length=1, blank=True, choices={"c": "°C", "f": "°F"})
    date_order = models.CharField(
        max_length=3, blank=True, choices={"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}
    )
    column = models.CharField(max_length=300, blank=True)
    time_zone = models.CharField(
        max_length=64,
        blank=True,
        validators=[validate_zone],
        help_text="Such as Asia/Kolkata, or UTC+05:30 for a clock that ignores daylight saving.",
    )
    serial = models.CharField("device serial", max_length=100, blank=True, validators=[validate_code])
    preview = models.JSONField(default=dict)
    status = models.CharField(max_length=10, choices=FileStatus, default=FileStatus.PREVIEW)
    progress = models.PositiveSmallIntegerField(default=0, help_text="Per cent.")
    added = models.PositiveIntegerField(default=0, help_text="Readings that were new.")
    error = models.TextField(blank=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["id"]
        default_permissions = ["add", "view"]
        constraints = [models.UniqueConstraint(fields=["shipment", "sha256"], name="a_file_is_kept_once")]
        indexes = [models.Index(fields=["due_at"], condition=Q(status="importing"), name="files_to_import")]
        triggers = [pgtrigger.ReadOnly(name="original_is_fixed", fields=["content", "sha256"])]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("logger_file", args=[self.shipment.code, self.pk])


class Meaning(models.TextChoices):
    RELEASE = "release", "Released for use"
    REJECT = "reject", "Rejected; not to be used"


class Signature(models.Model):
    """A quality decision, bound by its digest to the data that the signer saw."""

    shipment = models.ForeignKey(Shipment, models.PROTECT, related_name="signatures")
    meaning = models.CharField(max_length=10, choices=Meaning)
    reason = models.TextField()
    signer = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    signer_name = models.CharField(max_length=500)
    signed_at = models.DateTimeField()
    digest = models.CharField(max_length=64)
    exposure = StructField(holds=Exposure)
    after_delivery = models.BooleanField()
    lot_minutes = models.JSONField(default=list)

    class Meta:
        ordering = ["id"]
        default_permissions = ["add", "view"]
        triggers = [pgtrigger.Protect(name="append_only", operation=pgtrigger.Update | pgtrigger.Delete)]

    def __str__(self) -> str:
        return f"{self.get_meaning_display()}, by {self.signer_name}"
