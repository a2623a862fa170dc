"""Devices, their readings, and which load they rode with."""

import math
from datetime import timedelta
from functools import cached_property
from typing import Self

from django.contrib.postgres.fields import ArrayField
from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import Q

from audit.keys import KeyHolder
from shipments.models.fields import StructField, validate_code, within
from shipments.models.shipment import Shipment
from shipments.rules.exposure import Tally


class IngestKey(KeyHolder):
    """Lets a tracker or a gateway post readings, and nothing else."""

    serials = ArrayField(
        models.CharField(max_length=100, validators=[validate_code]),
        blank=True,
        default=list,
        verbose_name="only for devices",
        help_text="Serials, separated by commas. Empty means every device.",
    )

    class Meta:
        ordering = ["id"]
        default_permissions = ["add", "change", "view"]

    @cached_property
    def only_devices(self) -> frozenset[str]:
        return frozenset(self.serials)


class Device(models.Model):
    serial = models.CharField(max_length=100, unique=True, validators=[validate_code])
    max_gap_minutes = models.FloatField(
        "longest gap (min)",
        default=30,
        validators=within(1, 1440),
        help_text="How long a reading stands for. A trip keeps the value that it left with.",
    )
    calibration_due = models.DateField(null=True, blank=True)
    temperature_field = models.CharField(
        max_length=100, blank=True, help_text="In another maker's format. Empty means that format's usual names."
    )
    ambient_field = models.CharField(max_length=100, blank=True)
    unit = models.CharField(max_length=1, choices={"c": "°C", "f": "°F"}, default="c", help_text="Of those two fields.")
    scale = models.FloatField(default=1, validators=within(1e-6, 1000), help_text="0.1 for a device that sends tenths.")
    simulated = models.BooleanField(default=False, editable=False)

    class Meta:
        ordering = ["serial"]
        default_permissions = ["add", "change", "view"]

    def __str__(self) -> str:
        return self.serial

    def clean(self) -> None:
        # Records name it by its serial, and ingest remembers it by that too.
        if self.pk and self.assignments.exclude(device__serial=self.serial).exists():
            raise ValidationError({"serial": "It has been named in a shipment, so add a new device instead."})


class Assignment(models.Model):
    """A device's time with one load, and the running totals of its readings in that time."""

    shipment = models.ForeignKey(Shipment, models.PROTECT, related_name="assignments")
    device = models.ForeignKey(Device, models.PROTECT, related_name="assignments")
    starts_at = models.DateTimeField(null=True, blank=True)
    ends_at = models.DateTimeField(null=True, blank=True)
    max_gap_minutes = models.FloatField()
    calibration_due = models.DateField(null=True, blank=True, help_text="As it stood when the device joined.")
    from_file = models.BooleanField(default=False)
    tally = StructField(holds=Tally)
    heard_at = models.DateTimeField(null=True, blank=True, help_text="The time of the newest reading.")
    needs_recount = models.BooleanField(default=False)
    version = models.BigIntegerField(db_default=0, help_text="Goes up whenever this or its shipment may have changed.")

    class Meta:
        ordering = ["id"]
        default_permissions = ["view"]
        constraints = [
            models.UniqueConstraint(
                fields=["device"],
                condition=Q(starts_at__isnull=False, ends_at=None),
                name="one_load_at_a_time",
            ),
        ]
        indexes = [models.Index(fields=["shipment"], condition=Q(needs_recount=True), name="awaiting_recount")]

    def __str__(self) -> str:
        return f"{self.device} on {self.shipment}"

    @property
    def window(self) -> tuple[float, float]:
        start, end = (at.timestamp() if at else math.inf for at in (self.starts_at, self.ends_at))
        return start, end

    @property
    def is_silent(self) -> bool:
        since = self.heard_at or self.starts_at
        return bool(since and not self.ends_at and self.shipment.now - since > timedelta(minutes=self.max_gap_minutes))

    @property
    def calibration(self) -> str:
        if self.calibration_due is None:
            return "Not recorded"
        lapsed = self.calibration_due < (self.ends_at or self.shipment.now).date()
        return f"{'OVERDUE since' if lapsed else 'Valid until'} {self.calibration_due}"


class ReadingQuerySet(models.QuerySet["Reading"]):
    def of(self, shipment: Shipment) -> Self:
        """Those taken while a device was with the load."""
        within_assignments = Q(device__in=[])
        for each in shipment.assignments.exclude(starts_at=None):
            until = Q(at__lte=each.ends_at) if each.ends_at else Q()
            within_assignments |= Q(device_id=each.device_id, at__gte=each.starts_at) & until
        return self.filter(within_assignments).order_by("at", "device_id", "temp_c")


class Reading(models.Model):
    # The temperature is part of the key so that two values for one instant are both kept.
    pk = models.CompositePrimaryKey("device_id", "at", "temp_c")
    # Ingest holds the device's lock, so a foreign-key check on every row would only cost time.
    device = models.ForeignKey(Device, models.PROTECT, related_name="readings", db_index=False, db_constraint=False)
    at = models.DateTimeField()
    temp_c = models.FloatField()
    ambient_c = models.FloatField(null=True, blank=True)
    lat = models.FloatField(null=True, blank=True)
    lng = models.FloatField(null=True, blank=True)

    objects = ReadingQuerySet.as_manager()

    class Meta:
        default_permissions = ["view"]

    def __str__(self) -> str:
        return f"{self.temp_c} °C at {self.at}"
