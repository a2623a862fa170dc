"""A load, where it is going, and what has become of it."""

from collections.abc import Collection, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, Self

import pgtrigger
from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import F, Q
from django.db.models.functions import Coalesce, Now
from django.urls import reverse
from django.utils import timezone

from shipments.models.catalog import Hazard, Lot, Product, Warehouse
from shipments.models.fields import LATITUDE, LONGITUDE, StructField, validate_code, validate_contact, within
from shipments.rules.geometry import Point
from shipments.rules.profile import Profile
from shipments.rules.summary import Exposure, unwatched_seconds
from shipments.rules.travel import Zone


class Journey(models.TextChoices):
    PLANNED = "planned"
    IN_TRANSIT = "in_transit", "In transit"
    REROUTED = "rerouted"
    STAGED = "staged"
    DELIVERED = "delivered"
    CANCELLED = "cancelled"


MOVING = [Journey.IN_TRANSIT, Journey.REROUTED]
WATCHED = [*MOVING, Journey.STAGED]


class Condition(models.TextChoices):
    OK = "ok", "OK"
    AT_RISK = "at_risk", "At risk"
    ON_HOLD = "on_hold", "On hold"
    RELEASED = "released"
    REJECTED = "rejected"


class DiversionStatus(models.TextChoices):
    EN_ROUTE = "en_route", "En route"
    DOCKED = "docked"
    ENDED = "ended"


HOLDS_CAPACITY = [DiversionStatus.EN_ROUTE, DiversionStatus.DOCKED]


class ShipmentQuerySet(models.QuerySet["Shipment"]):
    def with_state(self) -> Self:
        """All that a list shows, in a fixed number of queries and without touching the readings."""
        diversions = models.Prefetch("diversions", Diversion.objects.select_related("warehouse"))
        return self.select_related("product", "lot").prefetch_related("assignments__device", "signatures", diversions)

    def with_time_left(self) -> Self:
        open_incident = models.FilteredRelation("incidents", condition=Q(incidents__closed_at=None))
        return self.alias(incident=open_incident).annotate(
            trips_at=F("incident__trips_at"), time_left=F("incident__trips_at") - Coalesce("simulated_now", Now())
        )

    def with_alarms(self) -> Self:
        ringing = self._related("alarms").filter(cleared_at=None)
        return self.prefetch_related(models.Prefetch("alarms", ringing, to_attr="ringing"))

    def for_table(self) -> Self:
        return self.with_state().with_time_left().with_alarms()

    def lock(self, shipment_id: int) -> "Shipment":
        if locked := self.lock_all([shipment_id]):
            return locked[0]
        raise self.model.DoesNotExist

    def lock_all(self, shipment_ids: Collection[int]) -> list["Shipment"]:
        """Locks are taken in this order: devices, shipments, assignments, warehouses, runs, audit chains."""
        locking: Any = self.select_for_update(no_key=True, of=["self"])
        shipments = list(locking.filter(pk__in=shipment_ids).order_by("pk"))
        # Routine readings take no lock on the shipment. This shuts them out, and voids what ingest remembers of it.
        self._related("assignments").filter(shipment__in=shipment_ids).update(version=F("version") + 1)
        return shipments

    def _related(self, name: str) -> Any:
        return self.model._meta.get_field(name).related_model.objects  # type: ignore[union-attr]


class Shipment(models.Model):
    code = models.CharField(max_length=50, unique=True, validators=[validate_code])
    product = models.ForeignKey(Product, models.PROTECT, related_name="shipments")
    lot = models.ForeignKey(Lot, models.PROTECT, null=True, blank=True, related_name="shipments")
    profile = StructField(holds=Profile, help_text="The product's rules as they stood at departure.")
    units = models.PositiveIntegerField(validators=within(1, 1_000_000_000))
    ask_first = models.BooleanField(null=True, blank=True, help_text="Before diverting. Empty goes by the product.")
    driver_contact = models.CharField(
        max_length=254,
        blank=True,
        validators=[validate_contact],
        help_text="The mail address or phone number that is told of a diversion.",
    )
    origin_name = models.CharField(max_length=100)
    origin_lat = models.FloatField(validators=LATITUDE)
    origin_lng = models.FloatField(validators=LONGITUDE)
    destination_name = models.CharField(max_length=100)
    destination_lat = models.FloatField(validators=LATITUDE)
    destination_lng = models.FloatField(validators=LONGITUDE)
    journey = models.CharField(max_length=10, choices=Journey, default=Journey.PLANNED, editable=False)
    condition = models.CharField(max_length=10, choices=Condition, default=Condition.OK, editable=False)
    hold_reason = models.TextField(blank=True, editable=False)
    departed_at = models.DateTimeField(null=True, blank=True, editable=False)
    ended_at = models.DateTimeField(null=True, blank=True, editable=False)
    simulated = models.BooleanField(default=False, editable=False)
    simulated_now = models.DateTimeField(null=True, blank=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = ShipmentQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        default_permissions = ["add", "change", "view"]
        permissions = [
            ("run_simulator", "Can start, stop and add simulated shipments"),
            ("close_excursion", "Can close an excursion whose sensor was lost"),
        ]
        indexes = [
            models.Index(fields=["journey", "condition"], name="shipments_by_state"),
            models.Index(fields=["condition"], condition=~Q(condition=Condition.OK), name="shipments_not_ok"),
        ]
        constraints = [
            models.CheckConstraint(
                condition=Q(simulated=True, simulated_now__isnull=False) | Q(simulated=False, simulated_now=None),
                name="only_a_simulation_has_its_own_clock",
            )
        ]
        triggers = [
            pgtrigger.ReadOnly(name="real_stays_real", fields=["simulated"]),
            pgtrigger.Protect(name="never_deleted", operation=pgtrigger.Delete),
        ]

    def __str__(self) -> str:
        return self.code

    def get_absolute_url(self) -> str:
        return reverse("shipment", args=[self.code])

    @property
    def now(self) -> datetime:
        return self.simulated_now or timezone.now()

    @property
    def origin(self) -> Point:
        return Point(self.origin_lat, self.origin_lng)

    @property
    def destination(self) -> Point:
        return Point(self.destination_lat, self.destination_lng)

    @property
    def origin_place(self) -> dict[str, Any]:
        return {"name": self.origin_name, **self.origin._asdict()}

    @property
    def destination_place(self) -> dict[str, Any]:
        return {"name": self.destination_name, **self.destination._asdict()}

    @property
    def asks_first(self) -> bool:
        return self.product.ask_first if self.ask_first is None else self.ask_first

    @property
    def serials(self) -> list[str]:
        return [each.device.serial for each in self.assignments.all()]

    @property
    def diversion(self) -> "Diversion | None":
        return next((each for each in self.diversions.all() if each.status in HOLDS_CAPACITY), None)

    def exposure(self, loaded_assignments: Sequence[Any] = ()) -> Exposure:
        assignments, unwatched_s = loaded_assignments or self.assignments.all(), 0.0
        if self.departed_at:
            windows = [each.window for each in assignments if each.starts_at]
            end = self.ended_at.timestamp() if self.ended_at else max((start for start, _ in windows), default=0)
            unwatched_s = unwatched_seconds(windows, start=self.departed_at.timestamp(), end=end)
        return Exposure.of([each.tally for each in assignments], self.profile, unwatched_s=unwatched_s)

    @property
    def signature(self) -> Any:
        return next(reversed(self.signatures.all()), None)

    @property
    def readings_since_signing(self) -> int:
        if self.signature is None:
            return 0
        now, then = self.totals, self.signature.exposure
        return int(max(0, now.reading_count + now.conflicts - then.reading_count - then.conflicts))

    def clean(self) -> None:
        if self.lot and self.lot.product_id != self.product_id:
            raise ValidationError({"lot": f"Lot {self.lot} is of another product."})

    @cached_property
    def totals(self) -> Exposure:
        """For display. Code that changes tallies calls `exposure`."""
        return self.exposure()

    def route(self) -> "Route":
        return self.routes.latest("id")

    def hazard_zones(self) -> list[Zone]:
        hazards = Hazard.objects.filter(active=True, simulated__in={False, self.simulated})
        return [hazard.zone for hazard in hazards]


class Diversion(models.Model):
    """A load's claim on a store. It holds the store's capacity until it has ended."""

    shipment = models.ForeignKey(Shipment, models.PROTECT, related_name="diversions")
    warehouse = models.ForeignKey(Warehouse, models.PROTECT, related_name="diversions")
    run = models.OneToOneField("agents.Run", models.PROTECT, null=True, blank=True, related_name="+")
    emergency = models.BooleanField()
    status = models.CharField(max_length=10, choices=DiversionStatus, default=DiversionStatus.EN_ROUTE)
    reason = models.TextField()
    ordered_at = models.DateTimeField()
    since = models.DateTimeField(help_text="The time of the position that it was ordered from.")
    expected_at = models.DateTimeField()
    accepted_by = models.JSONField(default=list, blank=True, help_text="Of the store and the driver.")
    declined = models.BooleanField(default=False)
    docked_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["id"]
        default_permissions = ["view"]
        constraints = [
            models.UniqueConstraint(
                fields=["shipment"], condition=Q(status__in=HOLDS_CAPACITY), name="one_active_diversion"
            )
        ]

    def __str__(self) -> str:
        return f"{self.shipment} to {self.warehouse}"


class Route(models.Model):
    """One version of where a truck is told to go. The first is the plan, and the last is in force."""

    shipment = models.ForeignKey(Shipment, models.PROTECT, related_name="routes")
    diversion = models.OneToOneField(Diversion, models.PROTECT, null=True, blank=True, related_name="route")
    points = StructField(holds=list[Point])
    issued_at = models.DateTimeField()

    class Meta:
        ordering = ["id"]
        default_permissions = ["view"]

    def __str__(self) -> str:
        return "Diversion" if self.diversion_id else "Plan"


class LifecycleEvent(models.Model):
    """A change of journey or condition, on the shipment's own clock."""

    shipment = models.ForeignKey(Shipment, models.PROTECT, related_name="events")
    at = models.DateTimeField()
    kind = models.CharField(max_length=20)
    summary = models.TextField()
    actor = models.CharField(max_length=200)

    class Meta:
        ordering = ["id"]
        default_permissions = ["view"]

    def __str__(self) -> str:
        return self.summary
