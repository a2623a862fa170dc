"""Stores, hazards, devices, products, places and keys."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from audit import changes
from audit.api import (
    KeyHolderSerializer,
    KeyHolderViewSet,
    paged,
    validated,
)
from shipments import gazetteer, stores
from shipments.filters import DeviceFilter, WarehouseFilter
from shipments.models import (
    Device,
    Hazard,
    IngestKey,
    Product,
    Rule,
    Warehouse,
)
from shipments.models.fields import CODE_PATTERN, validate_code


class AuditedSerializer(serializers.ModelSerializer):
    def create(self, validated_data: dict[str, Any]) -> Any:
        model: Any = self.Meta.model
        return self.update(model(), validated_data)

    def update(self, instance: Any, validated_data: dict[str, Any]) -> Any:
        for name, value in validated_data.items():
            setattr(instance, name, value)
        changes.save(instance, actor=self.context["request"].user)
        return instance


class WarehouseSerializer(AuditedSerializer):
    free_units = serializers.IntegerField(read_only=True)

    class Meta:
        model = Warehouse
        exclude = ["id"]

    def update(self, instance: Any, validated_data: dict[str, Any]) -> Any:
        return stores.with_free_units(Warehouse.objects.all()).get(pk=super().update(instance, validated_data).pk)


class HazardSerializer(AuditedSerializer):
    class Meta:
        model = Hazard
        fields = "__all__"


class DeviceSerializer(AuditedSerializer):
    class Meta:
        model = Device
        exclude = ["id"]


class RuleSerializer(serializers.ModelSerializer):
    class Meta:
        model = Rule
        exclude = ["id", "product"]


class ProductSerializer(serializers.ModelSerializer):
    rules = RuleSerializer(many=True)

    class Meta:
        model = Product
        exclude = ["id"]


class IngestKeySerializer(KeyHolderSerializer):
    devices = serializers.ListField(
        source="serials", child=serializers.CharField(max_length=100, validators=[validate_code]), required=False
    )

    class Meta:
        model = IngestKey
        fields = ["id", "name", "devices", "key", "key_prefix", "active", "created_at"]
        read_only_fields = ["active"]


class CreatableViewSet(mixins.CreateModelMixin, viewsets.ReadOnlyModelViewSet):
    lookup_value_regex = CODE_PATTERN
    needs: str | None = None


class CatalogueViewSet(mixins.UpdateModelMixin, CreatableViewSet):
    pass


class WarehouseViewSet(CatalogueViewSet):
    """Cold stores that a load can be diverted to."""

    queryset = stores.with_free_units(Warehouse.objects.all())
    filterset_class = WarehouseFilter
    serializer_class = WarehouseSerializer
    lookup_field = "code"


class HazardViewSet(CatalogueViewSet):
    """Floods, storms and other areas that slow trucks."""

    queryset = Hazard.objects.all()
    serializer_class = HazardSerializer
    filterset_fields = ["active", "kind"]
    lookup_value_regex = r"\d{1,18}"


class DeviceViewSet(CatalogueViewSet):
    """Trackers and loggers."""

    queryset = Device.objects.all()
    serializer_class = DeviceSerializer
    filterset_class = DeviceFilter
    lookup_field = "serial"


class ProductViewSet(viewsets.ReadOnlyModelViewSet):
    """Products and their rules."""

    queryset = Product.objects.prefetch_related("rules")
    serializer_class = ProductSerializer
    lookup_field = "slug"


class IngestKeyViewSet(KeyHolderViewSet):
    """Keys for posting telemetry. A key is shown once."""

    queryset = IngestKey.objects.all()
    serializer_class = IngestKeySerializer


class NamedPlaceSerializer(serializers.Serializer):
    name = serializers.CharField()
    lat = serializers.FloatField()
    lng = serializers.FloatField()
    note = serializers.CharField()


class PlaceQuerySerializer(serializers.Serializer):
    q = serializers.CharField(max_length=100, help_text="The beginning of a name.")


class PlaceViewSet(viewsets.GenericViewSet):
    """Your own stores and destinations, and the world's towns, by name."""

    needs = "shipments.view_shipment"
    serializer_class = NamedPlaceSerializer
    filter_backends = []

    @extend_schema(parameters=[PlaceQuerySerializer])
    def list(self, request: Request) -> Response:
        return paged(self, gazetteer.suggest(validated(PlaceQuerySerializer, request)["q"]))
