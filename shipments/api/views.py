from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from agents.api import RunSerializer
from agents.runs import runs_about
from audit import log
from audit.api import AnyAccept, EntrySerializer, KeyHolderViewSet, validated
from shipments import assignments, diversions, journeys
from shipments.api import serializers
from shipments.models import Device, Excursion, Hazard, IngestKey, Product, Reading, Shipment, Warehouse
from shipments.models.fields import CODE_PATTERN
from shipments.quality import downloads
from shipments.simulator import fleet


class CreatableViewSet(mixins.CreateModelMixin, viewsets.ReadOnlyModelViewSet):
    lookup_value_regex = CODE_PATTERN
    needs: str | None = None


class CatalogueViewSet(mixins.UpdateModelMixin, CreatableViewSet):
    pass


class WarehouseViewSet(CatalogueViewSet):
    """Cold stores that a load can be diverted to."""

    queryset = Warehouse.objects.all()
    serializer_class = serializers.WarehouseSerializer
    lookup_field = "code"


class HazardViewSet(CatalogueViewSet):
    """Floods, storms and other areas that slow trucks."""

    queryset = Hazard.objects.all()
    serializer_class = serializers.HazardSerializer


class DeviceViewSet(CatalogueViewSet):
    """Trackers and loggers."""

    queryset = Device.objects.all()
    serializer_class = serializers.DeviceSerializer
    lookup_field = "serial"


class ProductViewSet(viewsets.ReadOnlyModelViewSet):
    """Products and their rules."""

    queryset = Product.objects.prefetch_related("rules")
    serializer_class = serializers.ProductSerializer
    lookup_field = "slug"


class IngestKeyViewSet(KeyHolderViewSet):
    """Keys for posting telemetry. A key is shown once."""

    queryset = IngestKey.objects.all()
    serializer_class = serializers.IngestKeySerializer


def _listing(serializer: type[Serializer]) -> Callable[[Any], Any]:
    """A paged list under one shipment."""
    route = action(detail=True, serializer_class=serializer, filter_backends=[])
    return lambda method: extend_schema(responses=serializer(many=True))(route(method))


def _command(serializer: type[Serializer]) -> Callable[[Any], Any]:
    """A state change, answered with the shipment."""
    route = action(detail=True, methods=["post"], needs="shipments.change_shipment", serializer_class=serializer)
    return lambda method: extend_schema(responses=serializers.ShipmentSerializer)(route(method))


class ShipmentViewSet(CreatableViewSet):
    """Loads, with their exposure so far."""

    queryset = Shipment.objects.all()
    serializer_class = serializers.ShipmentSerializer
    filterset_fields = ["journey", "condition", "simulated"]
    lookup_field = "code"

    def get_queryset(self) -> QuerySet[Shipment]:
        return Shipment.objects.with_state() if self.action in ("list", "retrieve") else Shipment.objects.all()

    @_listing(serializers.ExcursionSerializer)
    def excursions(self, request: Request, **_: Any) -> Response:
        return self._page(
            Excursion.objects.filter(assignment__shipment=self.get_object()).select_related("assignment__device")
        )

    @_listing(RunSerializer)
    def runs(self, request: Request, **_: Any) -> Response:
        return self._page(runs_about(self.get_object()).prefetch_related("steps"))

    @_listing(serializers.ReadingSerializer)
    def readings(self, request: Request, **_: Any) -> Response:
        return self._page(Reading.objects.of(self.get_object()).select_related("device"))

    @_listing(serializers.RouteSerializer)
    def routes(self, request: Request, **_: Any) -> Response:
        return self._page(self.get_object().routes.select_related("diversion__warehouse"))

    @_listing(serializers.LifecycleEventSerializer)
    def events(self, request: Request, **_: Any) -> Response:
        return self._page(self.get_object().events.all())

    @_listing(serializers.AlarmSerializer)
    def alarms(self, request: Request, **_: Any) -> Response:
        return self._page(self.get_object().alarms.all())

    @_listing(EntrySerializer)
    def audit(self, request: Request, **_: Any) -> Response:
        return self._page(log.trail(self.get_object()))

    @_command(serializers.MomentSerializer)
    def depart(self, request: Request, **_: Any) -> Response:
        """Start a planned shipment."""
        return self._change(journeys.depart)

    @_command(serializers.MomentSerializer)
    def dock(self, request: Request, **_: Any) -> Response:
        """Record that a diverted truck has reached its store."""
        return self._change(journeys.record_docking)

    @_command(serializers.MomentSerializer)
    def deliver(self, request: Request, **_: Any) -> Response:
        """Record that the load has reached its destination."""
        return self._change(journeys.record_delivery)

    @_command(serializers.ReasonSerializer)
    def cancel(self, request: Request, **_: Any) -> Response:
        """Call a shipment off. Its records are kept."""
        return self._change(journeys.cancel)

    @_command(serializers.OverrideSerializer)
    def divert(self, request: Request, **_: Any) -> Response:
        """Send the truck to a store of your choice."""
        return self._change(diversions.override)

    @_command(serializers.ReasonSerializer)
    def recall(self, request: Request, **_: Any) -> Response:
        """Call the diversion off."""
        return self._change(diversions.call_off)

    @_command(serializers.ReasonSerializer)
    def resume(self, request: Request, **_: Any) -> Response:
        """Send a staged load on its way, which frees its room in the store."""
        return self._change(diversions.resume)

    @_command(serializers.AttachSerializer)
    def attach(self, request: Request, **_: Any) -> Response:
        """Add a device to the load."""
        return self._change(assignments.attach)

    @_command(serializers.DetachSerializer)
    def detach(self, request: Request, **_: Any) -> Response:
        """Take a device off the load."""
        return self._change(assignments.detach)

    @extend_schema(request=serializers.ReasonSerializer, responses=serializers.ShipmentSerializer)
    @action(
        detail=True,
        methods=["post"],
        url_path=r"excursions/(?P<number>\d{1,18})/close",
        needs="shipments.close_excursion",
    )
    def close_excursion(self, request: Request, number: str, **_: Any) -> Response:
        """End an excursion whose sensor was lost."""
        excursion = get_object_or_404(Excursion, pk=number, assignment__shipment=self.get_object())
        values = validated(serializers.ReasonSerializer, request)
        return Response(
            serializers.ShipmentSerializer(assignments.close_excursion(excursion, actor=request.user, **values)).data
        )

    @extend_schema(responses={(200, "*/*"): OpenApiTypes.BINARY})
    @action(detail=True, url_path="download/(?P<name>[a-z.]+)", content_negotiation_class=AnyAccept)
    def download(self, request: Request, name: str, **_: Any) -> HttpResponseBase:
        """report.pdf, readings.csv, readings.json, audit.csv or audit.json."""
        return downloads.of_shipment(self.get_object(), name)

    def _page(self, rows: QuerySet) -> Response:
        return self.get_paginated_response(self.get_serializer(self.paginate_queryset(rows), many=True).data)

    def _change(self, change: Callable[..., Shipment]) -> Response:
        values = validated(self.get_serializer_class(), self.request)
        shipment = change(self.get_object(), actor=self.request.user, **values)
        return Response(serializers.ShipmentSerializer(shipment).data)


class SimulationViewSet(viewsets.GenericViewSet):
    needs = "shipments.run_simulator"
    serializer_class = serializers.SimulationSerializer

    @extend_schema(request=None)
    @action(detail=False, methods=["post"])
    def start(self, request: Request) -> Response:
        """Set every simulated truck moving."""
        return self._switch(True)

    @extend_schema(request=None)
    @action(detail=False, methods=["post"])
    def stop(self, request: Request) -> Response:
        """Freeze every simulated truck and its clock."""
        return self._switch(False)

    @extend_schema(request=serializers.SimulatedShipmentSerializer, responses={201: serializers.ShipmentSerializer})
    @action(detail=False, methods=["post"])
    def shipments(self, request: Request) -> Response:
        """Add a simulated shipment."""
        shipment = fleet.add_truck(actor=request.user, **validated(serializers.SimulatedShipmentSerializer, request))
        return Response(serializers.ShipmentSerializer(shipment).data, status.HTTP_201_CREATED)

    def _switch(self, running: bool) -> Response:
        fleet.set_running(running, actor=self.request.user)
        return Response({"running": fleet.is_running(), "trucks": fleet.on_the_road().count()})
