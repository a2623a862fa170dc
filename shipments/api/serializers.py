from datetime import datetime
from typing import Any

from django.utils.dateparse import parse_datetime
from rest_framework import serializers

from audit.api import NameField
from shipments import planning
from shipments.clock import instant
from shipments.forms import MOST_DEVICES
from shipments.models import (
    Alarm,
    Excursion,
    LifecycleEvent,
    Lot,
    Product,
    Reading,
    Route,
    Shipment,
)
from shipments.models.fields import validate_code
from shipments.rules.geometry import Point

MOST_WAYPOINTS = 2000


class InstantField(serializers.DateTimeField):
    """Refuses a time without an offset, which would otherwise be read in the server's zone."""

    def to_internal_value(self, value: Any) -> datetime:
        moment = super().to_internal_value(value)
        if (parse_datetime(value) or moment).tzinfo is None:
            raise serializers.ValidationError("Add a time zone: Z or an offset such as +05:30.")
        return moment


class PointSerializer(serializers.Serializer):
    lat = serializers.FloatField(min_value=-90, max_value=90)
    lng = serializers.FloatField(min_value=-180, max_value=180)


class PlaceSerializer(PointSerializer):
    name = serializers.CharField(max_length=100)


class ShipmentSerializer(serializers.ModelSerializer):
    product = NameField("slug", queryset=Product.objects.all())
    lot = NameField("code", queryset=Lot.objects.all(), required=False, allow_null=True)
    conflicts = serializers.IntegerField(source="totals.conflicts", read_only=True)
    readings_since_signing = serializers.IntegerField(read_only=True)
    origin = PlaceSerializer(source="origin_place")
    destination = PlaceSerializer(source="destination_place")
    devices = serializers.ListField(
        source="serials",
        child=serializers.CharField(max_length=100, validators=[validate_code]),
        max_length=MOST_DEVICES,
    )
    waypoints = serializers.ListField(child=PointSerializer(), max_length=MOST_WAYPOINTS, write_only=True, default=list)
    departed_at = InstantField(required=False, allow_null=True)
    diverted_to = serializers.CharField(source="diversion.warehouse.code", read_only=True, allow_null=True)
    reading_count = serializers.IntegerField(source="totals.reading_count", read_only=True)
    minutes_above = serializers.FloatField(source="totals.minutes_above", read_only=True)
    minutes_below = serializers.FloatField(source="totals.minutes_below", read_only=True)
    minutes_unknown = serializers.FloatField(source="totals.minutes_unknown", read_only=True)
    mkt_c = serializers.FloatField(source="totals.mkt_c", read_only=True, allow_null=True)
    temp_c = serializers.FloatField(source="totals.newest.temp_c", read_only=True, allow_null=True)
    position = PointSerializer(source="totals.fix", read_only=True, allow_null=True)
    trips_at = serializers.DateTimeField(
        read_only=True, allow_null=True, help_text="When a rule is forecast to trip, by the shipment's own clock."
    )
    last_reading_at = serializers.SerializerMethodField()

    class Meta:
        model = Shipment
        fields = [
            "lot", "ask_first", "driver_contact", "trips_at", "conflicts", "readings_since_signing",
            "code", "product", "units", "origin", "destination", "waypoints", "devices", "departed_at", "ended_at",
            "journey", "condition", "hold_reason", "diverted_to", "simulated", "reading_count", "minutes_above",
            "minutes_below", "minutes_unknown", "mkt_c", "temp_c", "position", "last_reading_at",
        ]  # fmt: skip

    def get_last_reading_at(self, shipment: Shipment) -> datetime | None:
        return instant(shipment.totals.newest.at) if shipment.totals.newest else None

    def create(self, validated_data: dict[str, Any]) -> Shipment:
        places = {
            f"{end}_{name}": value
            for end in ("origin", "destination")
            for name, value in validated_data[f"{end}_place"].items()
        }
        return planning.plan(
            Shipment(
                code=validated_data["code"],
                product=validated_data["product"],
                lot=validated_data.get("lot"),
                ask_first=validated_data.get("ask_first"),
                driver_contact=validated_data.get("driver_contact", ""),
                units=validated_data["units"],
                **places,
            ),
            serials=validated_data["serials"],
            waypoints=[Point(**each) for each in validated_data["waypoints"]],
            departed_at=validated_data.get("departed_at"),
            actor=self.context["request"].user,
        )


class MomentSerializer(serializers.Serializer):
    at = InstantField(required=False, help_text="Now, if left out.")


class ReasonSerializer(serializers.Serializer):
    reason = serializers.CharField(max_length=2000)


class OverrideSerializer(ReasonSerializer):
    store = serializers.CharField(max_length=50)


class AttachSerializer(MomentSerializer):
    serial = serializers.CharField(max_length=100, validators=[validate_code])


class DetachSerializer(AttachSerializer, ReasonSerializer):
    pass


class ExcursionSerializer(serializers.ModelSerializer):
    device = serializers.CharField(source="assignment.device.serial")

    class Meta:
        model = Excursion
        fields = ["id", "device", "kind", "started_at", "ended_at", "peak_c"]


class ReadingSerializer(serializers.ModelSerializer):
    device = serializers.CharField(source="device.serial")

    class Meta:
        model = Reading
        fields = ["device", "at", "temp_c", "ambient_c", "lat", "lng"]


class RouteSerializer(serializers.ModelSerializer):
    store = serializers.CharField(source="diversion.warehouse.code", allow_null=True)
    points = PointSerializer(many=True)

    class Meta:
        model = Route
        fields = ["issued_at", "store", "points"]


class LifecycleEventSerializer(serializers.ModelSerializer):
    class Meta:
        model = LifecycleEvent
        fields = ["at", "kind", "summary", "actor"]


class AlarmSerializer(serializers.ModelSerializer):
    class Meta:
        model = Alarm
        fields = ["kind", "message", "raised_at", "cleared_at"]


class InstructionsSerializer(serializers.ModelSerializer):
    class Meta:
        model = Shipment
        fields = ["ask_first", "driver_contact"]


class UsableStoreSerializer(serializers.Serializer):
    code = serializers.CharField()
    name = serializers.CharField()
    km = serializers.FloatField()
    minutes = serializers.FloatField()


class HandoverSerializer(serializers.Serializer):
    links = serializers.DictField(child=serializers.CharField(), help_text="For the store and the driver.")
    stores = UsableStoreSerializer(many=True)


class ChartSerializer(serializers.Serializer):
    band = serializers.ListField(child=serializers.FloatField())
    marks = serializers.ListField(help_text="Labels with their Unix times.")
    forecast = serializers.ListField(help_text="Unix time, and the likely, lowest and highest temperature.")
    series = serializers.ListField(help_text="Each device's readings, thinned without losing a peak.")
