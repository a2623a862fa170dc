from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from audit.api import validated
from shipments.api.serializers import ShipmentSerializer
from shipments.models import Shipment, SimulatedTruck, Speed
from shipments.simulator import fleet
from shipments.simulator.scenarios import SCENARIOS


class TruckSerializer(serializers.ModelSerializer):
    shipment = serializers.CharField(source="shipment.code")

    class Meta:
        model = SimulatedTruck
        fields = ["shipment", "scenario", "seed", "speed", "running", "finished", "minute"]


class NewTruckSerializer(serializers.Serializer):
    scenario = serializers.ChoiceField(list(SCENARIOS))
    seed = serializers.IntegerField(min_value=0, max_value=10**9, required=False)
    speed = serializers.ChoiceField(Speed.choices, required=False)


class ReplaySerializer(serializers.Serializer):
    shipment = serializers.CharField(max_length=50)


class SwitchSerializer(serializers.Serializer):
    shipment = serializers.CharField(max_length=50, required=False, help_text="Every truck, if left out.")


class SimulatorSerializer(serializers.Serializer):
    running = serializers.BooleanField()
    trucks = serializers.IntegerField()


class SimulationViewSet(mixins.ListModelMixin, viewsets.GenericViewSet):
    """Simulated trucks."""

    needs = "shipments.run_simulator"
    queryset = SimulatedTruck.objects.select_related("shipment").order_by("id")
    serializer_class = TruckSerializer
    filterset_fields = ["running", "finished"]

    @extend_schema(request=SwitchSerializer, responses=SimulatorSerializer)
    @action(detail=False, methods=["post"])
    def start(self, request: Request) -> Response:
        """Set trucks moving."""
        return self._switch(True)

    @extend_schema(request=SwitchSerializer, responses=SimulatorSerializer)
    @action(detail=False, methods=["post"])
    def stop(self, request: Request) -> Response:
        """Freeze trucks and their clocks."""
        return self._switch(False)

    @extend_schema(request=NewTruckSerializer, responses={201: ShipmentSerializer})
    @action(detail=False, methods=["post"])
    def shipments(self, request: Request) -> Response:
        """Add a simulated shipment."""
        return _created(fleet.add_truck(actor=request.user, **validated(NewTruckSerializer, request)))

    @extend_schema(request=ReplaySerializer, responses={201: ShipmentSerializer})
    @action(detail=False, methods=["post"])
    def replay(self, request: Request) -> Response:
        """Play a simulated trip again, as a new shipment."""
        return _created(fleet.replay(_truck(validated(ReplaySerializer, request)), actor=request.user))

    def _switch(self, running: bool) -> Response:
        values = validated(SwitchSerializer, self.request)
        fleet.set_running(running, only=_truck(values).shipment.code if values else None, actor=self.request.user)
        return Response({"running": fleet.is_running(), "trucks": fleet.on_the_road().count()})


def _truck(values: dict[str, Any]) -> SimulatedTruck:
    return get_object_or_404(SimulatedTruck, shipment__code=values["shipment"])


def _created(shipment: Shipment) -> Response:
    return Response(ShipmentSerializer(shipment).data, status.HTTP_201_CREATED)
