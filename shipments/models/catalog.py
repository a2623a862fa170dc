"""What is carried, where it can be kept, and what is in the way."""

from datetime import datetime

from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from shipments.clock import validate_zone, zone_named
from shipments.models.fields import LATITUDE, LONGITUDE, TEMPERATURE, validate_code, validate_contact, within
from shipments.rules.geometry import Point
from shipments.rules.profile import Budget, Limit, Profile
from shipments.rules.travel import Zone

MINUTES = within(0, 1_000_000)


def _band_is_ordered(name: str) -> models.CheckConstraint:
    return models.CheckConstraint(
        condition=Q(min_temp_c__lte=F("max_temp_c")),
        name=name,
        violation_error_message="The lowest temperature must not be above the highest.",
    )


class Product(models.Model):
    slug = models.SlugField(unique=True)
    name = models.CharField(max_length=100)
    min_temp_c = models.FloatField("lowest (°C)", validators=TEMPERATURE)
    max_temp_c = models.FloatField("highest (°C)", validators=TEMPERATURE)
    ask_first = models.BooleanField(default=False, help_text="A dispatcher has to approve each diversion.")
    tolerated_unknown_minutes = models.FloatField(
        default=60, validators=MINUTES, help_text="A load with more unknown time is held on delivery."
    )
    tolerated_excursion_minutes = models.FloatField(
        default=0, validators=MINUTES, help_text="A load with more time outside its band is held on delivery."
    )

    class Meta:
        ordering = ["slug"]
        constraints = [_band_is_ordered("product_band_is_ordered")]

    def __str__(self) -> str:
        return self.name

    def profile(self, lot: "Lot | None" = None) -> Profile:
        return Profile(
            self.min_temp_c,
            self.max_temp_c,
            tuple(rule.limit for rule in self.rules.all()),
            self.tolerated_unknown_minutes,
            self.tolerated_excursion_minutes,
            tuple(each.budget for each in lot.budgets.all()) if lot else (),
        )


class Rule(models.Model):
    product = models.ForeignKey(Product, models.CASCADE, related_name="rules")
    side = models.CharField(max_length=5, choices={"above": "Above", "below": "Below"})
    limit_c = models.FloatField("limit (°C)", validators=TEMPERATURE)
    inclusive = models.BooleanField(default=False, help_text="A reading exactly at the limit counts.")
    continuous = models.BooleanField(default=True, help_text="Untick to add up separate spells.")
    minutes = models.FloatField(validators=MINUTES)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.limit.label

    @property
    def limit(self) -> Limit:
        return Limit(self.side, self.limit_c, self.minutes, self.inclusive, self.continuous)  # type: ignore[arg-type]


class Lot(models.Model):
    """A batch of a product, whose stability budget is spent over all its shipments."""

    code = models.CharField(max_length=50, unique=True, validators=[validate_code])
    product = models.ForeignKey(Product, models.PROTECT, related_name="lots")
    needs_review = models.BooleanField(default=False, editable=False)

    class Meta:
        ordering = ["code"]

    def __str__(self) -> str:
        return self.code


class StabilityBudget(models.Model):
    lot = models.ForeignKey(Lot, models.CASCADE, related_name="budgets")
    from_c = models.FloatField("above (°C)", validators=TEMPERATURE)
    to_c = models.FloatField("up to (°C)", validators=TEMPERATURE)
    hours = models.FloatField(validators=within(0.01, 100_000))

    class Meta:
        ordering = ["from_c", "to_c"]
        constraints = [
            models.UniqueConstraint(fields=["lot", "from_c", "to_c"], name="a_band_has_one_budget"),
            models.CheckConstraint(
                condition=Q(from_c__lt=F("to_c")),
                name="budget_band_is_ordered",
                violation_error_message="A band must end above where it starts.",
            ),
        ]

    def __str__(self) -> str:
        return self.budget.label

    @property
    def budget(self) -> Budget:
        return Budget(self.from_c, self.to_c, self.hours)


class Place(models.Model):
    name = models.CharField(max_length=100)
    lat = models.FloatField("latitude", validators=LATITUDE)
    lng = models.FloatField("longitude", validators=LONGITUDE)
    simulated = models.BooleanField(default=False, editable=False, help_text="Real loads ignore it.")

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name

    @property
    def point(self) -> Point:
        return Point(self.lat, self.lng)


class Warehouse(Place):
    code = models.CharField(max_length=50, unique=True, validators=[validate_code])
    min_temp_c = models.FloatField("lowest (°C)", validators=TEMPERATURE)
    max_temp_c = models.FloatField("highest (°C)", validators=TEMPERATURE)
    capacity_units = models.PositiveIntegerField(help_text="The room that diverted loads may take.")
    handling_fee = models.FloatField(default=0, validators=within(0, 1e9), help_text="For each load taken in.")
    opens_at = models.TimeField(null=True, blank=True, help_text="Leave both times empty for all hours.")
    closes_at = models.TimeField(null=True, blank=True)
    time_zone = models.CharField(
        max_length=64,
        blank=True,
        validators=[validate_zone],
        help_text="Of the opening hours; needed with them.",
    )
    contact = models.CharField(
        max_length=254,
        blank=True,
        validators=[validate_contact],
        help_text="The mail address or phone number that is asked to accept a diverted load.",
    )
    active = models.BooleanField(default=True, help_text="Untick to send no more loads here.")
    notes = models.TextField(blank=True, max_length=2000, help_text="A model reads these when it picks a store.")

    class Meta:
        ordering = ["code"]
        constraints = [
            _band_is_ordered("warehouse_band_is_ordered"),
            models.CheckConstraint(
                condition=Q(opens_at=None, closes_at=None)
                | (Q(opens_at__isnull=False, closes_at__isnull=False) & ~Q(time_zone="")),
                name="opening_hours_are_whole",
                violation_error_message="Opening hours need an opening time, a closing time and a time zone.",
            ),
        ]

    def is_open(self, at: datetime) -> bool:
        if self.opens_at is None or self.closes_at is None:
            return True
        local = timezone.localtime(at, zone_named(self.time_zone)).time()
        if self.opens_at < self.closes_at:
            return self.opens_at <= local < self.closes_at
        return local >= self.opens_at or local < self.closes_at


class Hazard(Place):
    kind = models.CharField(
        max_length=10, choices={"flood": "Flood", "storm": "Storm", "heat": "Heat wave", "other": "Other"}
    )
    closes_roads = models.BooleanField(default=False, help_text="No truck is sent into it.")
    radius_km = models.FloatField(validators=within(0.1, 2000))
    severity = models.FloatField(validators=within(0, 1), help_text="From 0 to 1. At 1, trucks move at half speed.")
    active = models.BooleanField(default=True)

    class Meta:
        ordering = ["id"]

    @property
    def zone(self) -> Zone:
        return Zone(self.name, self.kind, self.point, self.radius_km, self.severity, self.closes_roads)
