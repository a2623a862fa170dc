from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from agents import approvals, statistics, usage, workflows
from agents.filters import ActionFilter, ApprovalFilter, RunFilter
from agents.models import Action, Approval, Run, Step
from audit.api import paged, validated


class StepSerializer(serializers.ModelSerializer):
    class Meta:
        model = Step
        exclude = ["id", "run"]


class UsageSerializer(serializers.Serializer):
    tokens_in = serializers.IntegerField()
    tokens_out = serializers.IntegerField()
    cost_usd = serializers.FloatField()
    seconds = serializers.FloatField()
    turns = serializers.IntegerField()
    model_turns = serializers.IntegerField()

    def get_attribute(self, run: Run) -> usage.Usage:
        return usage.of_run(run)


class RunSerializer(serializers.ModelSerializer):
    decision = serializers.SerializerMethodField()
    usage = UsageSerializer(read_only=True)
    steps = StepSerializer(many=True)

    class Meta:
        model = Run
        fields = [
            "id",
            "kind",
            "status",
            "decision",
            "summary",
            "started_by",
            "created_at",
            "ended_at",
            "usage",
            "steps",
        ]

    def get_decision(self, run: Run) -> str | None:
        return run.decision or None


class ApprovalSerializer(serializers.ModelSerializer):
    class Meta:
        model = Approval
        exclude = ["system_digest"]


class DecisionSerializer(serializers.Serializer):
    decision = serializers.ChoiceField(["approve", "reject"])
    digest = serializers.CharField()
    reason = serializers.CharField(max_length=2000, allow_blank=True, default="")


class ActionSerializer(serializers.ModelSerializer):
    run = serializers.IntegerField(source="approval.run_id")
    action = serializers.CharField(source="approval.action")
    target = serializers.CharField(source="approval.target")

    class Meta:
        model = Action
        fields = ["id", "run", "approval", "action", "target", "status", "detail", "created_at", "ended_at"]


class PeriodSerializer(serializers.Serializer):
    days = serializers.IntegerField(min_value=1, max_value=3660, default=7)


class StatisticsSerializer(serializers.Serializer):
    kind = serializers.CharField()
    runs = serializers.IntegerField()
    failed_runs = serializers.IntegerField()
    decisions = serializers.DictField(child=serializers.IntegerField())
    mean_seconds = serializers.FloatField(allow_null=True)
    model_calls = serializers.IntegerField()
    overruled_calls = serializers.IntegerField()
    failed_calls = serializers.IntegerField()
    tokens_in = serializers.IntegerField()
    tokens_out = serializers.IntegerField()
    cost_usd = serializers.FloatField()
    model_seconds = serializers.FloatField()


class VisibleRunsViewSet(viewsets.ReadOnlyModelViewSet):
    """Shows only what belongs to the kinds of run that the user may see."""

    permission_classes = [IsAuthenticated]
    lookup_value_regex = r"\d{1,18}"
    kind_field: str

    def get_queryset(self) -> QuerySet:
        kinds = workflows.kinds_visible_to(self.request.user)
        return super().get_queryset().filter(**{f"{self.kind_field}__in": kinds})


class RunViewSet(VisibleRunsViewSet):
    """Agent runs, with their steps."""

    queryset = Run.objects.prefetch_related("steps")
    serializer_class = RunSerializer
    filterset_class = RunFilter
    kind_field = "kind"

    @extend_schema(parameters=[PeriodSerializer], responses=StatisticsSerializer(many=True))
    @action(detail=False, filter_backends=[], serializer_class=StatisticsSerializer)
    def statistics(self, request: Request) -> Response:
        """Runs, decisions, model calls, tokens, cost and time, for each kind of run."""
        period = validated(PeriodSerializer, request)
        return paged(self, [statistics.of_kind(kind, **period) for kind in workflows.kinds_visible_to(request.user)])


class ApprovalViewSet(VisibleRunsViewSet):
    """Proposed actions and what people decided."""

    queryset = Approval.objects.select_related("run")
    serializer_class = ApprovalSerializer
    filterset_class = ApprovalFilter
    kind_field = "run__kind"

    @extend_schema(request=DecisionSerializer, responses=ApprovalSerializer)
    @action(detail=True, methods=["post"])
    def decision(self, request: Request, **_: Any) -> Response:
        """Approve or reject. A late decision or a wrong digest gets 409."""
        approval = self.get_object()
        approvals.check_may_decide(approval, request.user)
        values = validated(DecisionSerializer, request)
        approve = values.pop("decision") == "approve"
        decided = approvals.decide(approval, approve=approve, user=request.user, **values)
        return Response(ApprovalSerializer(decided).data)


class ActionViewSet(VisibleRunsViewSet):
    """What was done after an approval."""

    queryset = Action.objects.select_related("approval")
    serializer_class = ActionSerializer
    filterset_class = ActionFilter
    kind_field = "approval__run__kind"
