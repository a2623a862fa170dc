from typing import Any

from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api import RunSerializer
from agents.models import Run
from audit import log
from audit.api import AnyAccept, EntrySerializer, KeyHolderViewSet, paged, validated
from secops import investigations, remediation
from secops.api import serializers
from secops.filters import AlertFilter
from secops.models import Alert, AlertSource, Evidence, RemediationPolicy


class AlertSourceViewSet(KeyHolderViewSet):
    """Systems that post alerts. A key is shown once."""

    queryset = AlertSource.objects.all()
    serializer_class = serializers.AlertSourceSerializer


class SecurityViewSet(viewsets.GenericViewSet):
    lookup_value_regex = r"\d{1,18}"
    needs = "secops.view_alert"


class AlertViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, SecurityViewSet):
    """One alert for each episode."""

    queryset = Alert.objects.select_related("source").defer("raw")
    filterset_class = AlertFilter

    def get_serializer_class(self) -> Any:
        return serializers.AlertSerializer if self.action == "list" else serializers.AlertDetailSerializer

    @extend_schema(request=serializers.ClosingSerializer)
    @action(detail=True, methods=["post"], needs="secops.close_alert")
    def close(self, request: Request, **_: Any) -> Response:
        """Give a person's verdict. A pending proposal is withdrawn."""
        values = validated(serializers.ClosingSerializer, request)
        return Response(self.get_serializer(investigations.close(self.get_object(), actor=request.user, **values)).data)

    @extend_schema(responses=EntrySerializer(many=True))
    @action(detail=True, filter_backends=[])
    def audit(self, request: Request, **_: Any) -> Response:
        entries = self.paginate_queryset(log.trail(self.get_object()))
        return self.get_paginated_response(EntrySerializer(entries, many=True).data)


class InvestigationViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, SecurityViewSet):
    """Triage runs, with their evidence and report."""

    queryset = (
        Run.objects.filter(kind=investigations.RUN_KIND)
        .select_related("report")
        .prefetch_related("steps", Prefetch("evidence", Evidence.objects.defer("screenshot")))
    )
    serializer_class = serializers.InvestigationSerializer

    def get_permissions(self) -> Any:
        if self.action == "create":
            self.needs = "secops.investigate_alert"
        return super().get_permissions()

    @extend_schema(request=serializers.PromptSerializer)
    def create(self, request: Request) -> Response:
        run = investigations.start(validated(serializers.PromptSerializer, request)["prompt"], actor=request.user)
        return Response(self.get_serializer(run).data, status.HTTP_201_CREATED)

    @extend_schema(responses={(200, "image/png"): OpenApiTypes.BINARY})
    @action(detail=True, url_path=r"evidence/(?P<number>\d{1,4})/screenshot", content_negotiation_class=AnyAccept)
    def screenshot(self, request: Request, pk: str, number: str) -> HttpResponse:
        """The page as the agent saw it."""
        evidence = get_object_or_404(Evidence, run_id=pk, number=number, screenshot__isnull=False)
        return HttpResponse(evidence.screenshot, content_type="image/png")


class ContainmentViewSet(SecurityViewSet):
    """Actions that are, or may be, still in force."""

    queryset = remediation.actions_taken()
    serializer_class = serializers.ContainmentSerializer

    def list(self, request: Request) -> Response:
        return paged(self, remediation.standing())

    @extend_schema(request=serializers.UndoSerializer, responses={202: RunSerializer})
    @action(detail=True, methods=["post"], needs="secops.approve_action")
    def undo(self, request: Request, pk: str) -> Response:
        """Start the run that undoes an action."""
        original = get_object_or_404(self.get_queryset(), pk=pk)
        run = remediation.request_undo(original, user=request.user, **validated(serializers.UndoSerializer, request))
        return Response(RunSerializer(run).data, status.HTTP_202_ACCEPTED)


class RemediationViewSet(SecurityViewSet):
    serializer_class = serializers.RemediationPolicySerializer

    @action(detail=False)
    def policy(self, request: Request) -> Response:
        return Response(self.get_serializer(RemediationPolicy.current()).data)

    @extend_schema(request=None)
    @action(detail=False, methods=["post"], needs="secops.approve_action")
    def stop(self, request: Request) -> Response:
        """Let nothing more be approved or carried out."""
        return Response(self.get_serializer(remediation.set_stopped(True, actor=request.user)).data)

    @extend_schema(request=None)
    @action(detail=False, methods=["post"], needs="secops.approve_action")
    def resume(self, request: Request) -> Response:
        return Response(self.get_serializer(remediation.set_stopped(False, actor=request.user)).data)
