from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from agents.api import RunSerializer
from agents.runs import runs_about
from audit import log
from audit.api import AnyAccept, EntrySerializer, paged, validated
from audit.pages import site_url
from shipments import assignments, charts, diversions, journeys, links, stores
from shipments.api import serializers
from shipments.api.catalog import CreatableViewSet
from shipments.filters import ShipmentFilter
from shipments.models import Excursion, Reading, Shipment
from shipments.quality import downloads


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
    filterset_class = ShipmentFilter
    lookup_field = "code"

    def get_queryset(self) -> QuerySet[Shipment]:
        shipments = Shipment.objects.with_time_left()
        return shipments.with_state() if self.action in ("list", "retrieve") else shipments

    def filter_queryset(self, queryset: QuerySet) -> QuerySet:
        return super().filter_queryset(queryset) if self.action == "list" else queryset

    @extend_schema(responses=serializers.ChartSerializer)
    @action(detail=True)
    def chart(self, request: Request, **_: Any) -> Response:
        return Response(charts.of_shipment(self.get_object()))

    @extend_schema(responses=serializers.HandoverSerializer)
    @action(detail=True, needs="shipments.change_shipment")
    def handover(self, request: Request, **_: Any) -> Response:
        """The stores that could take the load now, and the links for a diversion that is under way."""
        shipment = self.get_object()
        found = {"links": links.of_shipment(shipment, site=site_url(request)), "stores": stores.usable_now(shipment)}
        return Response(serializers.HandoverSerializer(found).data)

    @_listing(serializers.ExcursionSerializer)
    def excursions(self, request: Request, **_: Any) -> Response:
        return paged(
            self, Excursion.objects.filter(assignment__shipment=self.get_object()).select_related("assignment__device")
        )

    @_listing(RunSerializer)
    def runs(self, request: Request, **_: Any) -> Response:
        return paged(self, runs_about(self.get_object()).prefetch_related("steps"))

    @_listing(serializers.ReadingSerializer)
    def readings(self, request: Request, **_: Any) -> Response:
        return paged(self, Reading.objects.of(self.get_object()).select_related("device"))

    @_listing(serializers.RouteSerializer)
    def routes(self, request: Request, **_: Any) -> Response:
        return paged(self, self.get_object().routes.select_related("diversion__warehouse"))

    @_listing(serializers.LifecycleEventSerializer)
    def events(self, request: Request, **_: Any) -> Response:
        return paged(self, self.get_object().events.all())

    @_listing(serializers.AlarmSerializer)
    def alarms(self, request: Request, **_: Any) -> Response:
        return paged(self, self.get_object().alarms.all())

    @_listing(EntrySerializer)
    def audit(self, request: Request, **_: Any) -> Response:
        return paged(self, log.trail(self.get_object()))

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

    @_command(serializers.InstructionsSerializer)
    def instruct(self, request: Request, **_: Any) -> Response:
        """Say whether to ask before diverting, and how to reach the driver."""
        return self._change(diversions.instruct)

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

    def _change(self, change: Callable[..., Shipment]) -> Response:
        values = validated(self.get_serializer_class(), self.request)
        shipment = change(self.get_object(), actor=self.request.user, **values)
        return Response(serializers.ShipmentSerializer(self.get_queryset().get(pk=shipment.pk)).data)
