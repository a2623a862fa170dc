"""What the home page shows."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from audit.api import paged
from secops import panels as security
from sentinel_site.live.topics import CARGO, SECURITY
from sentinel_site.notifications.models import Notice
from shipments import dashboard, live_state
from shipments.api.serializers import LifecycleEventSerializer, PointSerializer, ShipmentSerializer
from shipments.models import WATCHED, LifecycleEvent, Shipment


class SummarySerializer(serializers.Serializer):
    cold_chain = serializers.DictField(child=serializers.IntegerField(), allow_null=True)
    security = serializers.DictField(child=serializers.IntegerField(), allow_null=True)
    unacknowledged_alarms = serializers.IntegerField()


class LiveStateSerializer(serializers.Serializer):
    code = serializers.CharField()
    journey = serializers.CharField()
    condition = serializers.CharField()
    alarmed = serializers.BooleanField()
    temp_c = serializers.FloatField(allow_null=True)
    last_reading_at = serializers.DateTimeField(allow_null=True)
    position = PointSerializer(allow_null=True)


class FleetEventSerializer(LifecycleEventSerializer):
    shipment = serializers.CharField(source="shipment.code")

    class Meta(LifecycleEventSerializer.Meta):
        fields = ["id", "shipment", *LifecycleEventSerializer.Meta.fields]


class DashboardViewSet(viewsets.GenericViewSet):
    needs = CARGO
    filter_backends = []

    @action(detail=False, permission_classes=[IsAuthenticated], serializer_class=SummarySerializer)
    def summary(self, request: Request) -> Response:
        """The headline counts. A half that you may not see is null."""
        return Response(
            {
                "cold_chain": dashboard.counts() if request.user.has_perm(CARGO) else None,
                "security": security.counts() if request.user.has_perm(SECURITY) else None,
                "unacknowledged_alarms": Notice.objects.visible_to(request.user).ringing().count(),
            }
        )

    @extend_schema(responses=ShipmentSerializer(many=True))
    @action(detail=False, serializer_class=ShipmentSerializer)
    def urgent(self, request: Request) -> Response:
        """Loads in trouble, the one with the least time left first."""
        return paged(self, dashboard.urgent())

    @extend_schema(responses=LiveStateSerializer(many=True))
    @action(detail=False, serializer_class=LiveStateSerializer)
    def live(self, request: Request) -> Response:
        """The position and temperature of every load that is being watched."""
        ids: Any = self.paginate_queryset(Shipment.objects.filter(journey__in=WATCHED).values_list("pk", flat=True))
        states = live_state.of(Shipment.objects.filter(pk__in=ids))
        return self.get_paginated_response(self.get_serializer(states, many=True).data)

    @extend_schema(responses=FleetEventSerializer(many=True))
    @action(detail=False, serializer_class=FleetEventSerializer)
    def events(self, request: Request) -> Response:
        """Changes of journey and condition, newest first."""
        return paged(self, LifecycleEvent.objects.select_related("shipment").order_by("-id"))
