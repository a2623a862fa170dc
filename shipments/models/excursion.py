"""Trouble: what the readings showed, what is being done about it, and what needs a person."""

from django.db import models
from django.db.models import Q

from shipments.models.fields import StructField
from shipments.models.shipment import Shipment
from shipments.models.telemetry import Assignment, Device
from shipments.rules.outlook import Outlook


class Excursion(models.Model):
    """A spell outside the band. It follows from the readings, so a late one can correct it."""

    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="excursions", db_index=False)
    kind = models.CharField(max_length=4, choices={"high": "Too warm", "low": "Too cold"})
    started_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True, blank=True)
    peak_c = models.FloatField()

    class Meta:
        ordering = ["started_at", "id"]
        default_permissions = ["view"]
        constraints = [models.UniqueConstraint(fields=["assignment", "started_at"], name="an_excursion_starts_once")]

    def __str__(self) -> str:
        return f"{self.get_kind_display()}, peak {self.peak_c:.2f} °C"


class Incident(models.Model):
    """From the first sign of trouble until the load docks or is steady again."""

    shipment = models.ForeignKey(Shipment, models.PROTECT, related_name="incidents")
    opened_at = models.DateTimeField()
    closed_at = models.DateTimeField(null=True, blank=True)
    assessed_at = models.DateTimeField(help_text="The time of the reading that last asked for a run.")
    assessed_c = models.FloatField()
    outlook = StructField(holds=Outlook | None, null=True, default=None)
    outlook_from = models.DateTimeField(null=True, blank=True)
    trips_at = models.DateTimeField(null=True, blank=True, help_text="When a rule is forecast to trip on the road.")
    hands_off = models.BooleanField(default=False, help_text="A person has decided against diverting.")
    run_due_at = models.DateTimeField(null=True, blank=True, help_text="By the wall clock.")

    class Meta:
        ordering = ["id"]
        default_permissions = ["view"]
        constraints = [
            models.UniqueConstraint(fields=["shipment"], condition=Q(closed_at=None), name="one_open_incident")
        ]
        indexes = [models.Index(fields=["run_due_at"], condition=Q(closed_at=None), name="incidents_to_sweep")]

    def __str__(self) -> str:
        return f"Incident on {self.shipment}"


class AlarmKind(models.TextChoices):
    """Most urgent first."""

    NO_STORE = "no_store", "No usable store"
    NO_POSITION = "no_position", "No recent position"
    AGENT_FAILED = "agent_failed", "The agent failed"
    UNSAFE_STORE = "unsafe_store", "Worse in the store"
    SENSOR_FAULT = "sensor_fault", "Sensor fault"
    SILENT = "silent", "Silent tracker"
    UNMONITORED = "unmonitored", "No tracker"
    HAZARD_AHEAD = "hazard_ahead", "Hazard ahead"


class Alarm(models.Model):
    """Something that Sentinel cannot put right by itself."""

    shipment = models.ForeignKey(Shipment, models.PROTECT, related_name="alarms")
    kind = models.CharField(max_length=15, choices=AlarmKind)
    device = models.ForeignKey(Device, models.PROTECT, null=True, blank=True, related_name="+")
    message = models.TextField()
    raised_at = models.DateTimeField()
    seen_at = models.DateTimeField(help_text="When its cause was last seen.")
    cleared_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["id"]
        default_permissions = ["view"]
        constraints = [
            models.UniqueConstraint(
                fields=["kind", "shipment", "device"], condition=Q(cleared_at=None), name="an_alarm_rings_once"
            )
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} on {self.shipment}"
