from typing import Any

from rest_framework import serializers

from agents.api import ActionSerializer, RunSerializer
from audit.api import KeyHolderSerializer
from secops.models import NEVER, Alert, AlertSource, Evidence, RemediationPolicy, Report, Verdict
from secops.severity import Severity

SEVERITY_WORDS = {level.name.lower(): level.value for level in Severity}


class WordField(serializers.ChoiceField):
    """A level that is stored as a number, so that it sorts, and spoken as a word."""

    def __init__(self, levels: dict[str, int], **options: Any) -> None:
        self.levels = levels
        super().__init__(list(levels), **options)

    def to_internal_value(self, data: Any) -> int:  # type: ignore[override]
        return self.levels[super().to_internal_value(data)]

    def to_representation(self, value: Any) -> str:
        return next(word for word, level in self.levels.items() if level == value)


class AlertSourceSerializer(KeyHolderSerializer):
    severity_floor = WordField(SEVERITY_WORDS | {"never": NEVER}, required=False)

    class Meta:
        model = AlertSource
        fields = ["id", "name", "format", "severity_floor", "secret", "key", "key_prefix", "active", "created_at"]
        read_only_fields = ["active"]
        extra_kwargs = {"secret": {"write_only": True}}


class EntitySerializer(serializers.Serializer):
    kind = serializers.CharField()
    value = serializers.CharField()


class AlertSerializer(serializers.ModelSerializer):
    source: Any = serializers.SlugRelatedField("name", read_only=True)
    severity = WordField(SEVERITY_WORDS)
    entities = EntitySerializer(many=True)

    class Meta:
        model = Alert
        exclude = ["delivery", "episode", "seen", "raw"]


class AlertDetailSerializer(AlertSerializer):
    class Meta:
        model = Alert
        exclude = ["delivery", "episode", "seen"]


class ClosingSerializer(serializers.Serializer):
    verdict = serializers.ChoiceField(Verdict.choices)
    note = serializers.CharField(max_length=2000, allow_blank=True, default="")


class PromptSerializer(serializers.Serializer):
    prompt = serializers.CharField(max_length=2000)


class EvidenceSerializer(serializers.ModelSerializer):
    class Meta:
        model = Evidence
        exclude = ["id", "run", "screenshot"]


class ReportSerializer(serializers.ModelSerializer):
    class Meta:
        model = Report
        exclude = ["id", "run"]


class InvestigationSerializer(RunSerializer):
    alert = serializers.IntegerField(source="input.alert_id")
    report = ReportSerializer(allow_null=True)
    evidence = EvidenceSerializer(many=True)

    class Meta(RunSerializer.Meta):
        fields = [*RunSerializer.Meta.fields, "alert", "report", "evidence"]


class ContainmentSerializer(ActionSerializer):
    system = serializers.CharField(source="approval.system")
    ends_at = serializers.DateTimeField(read_only=True, allow_null=True)

    class Meta(ActionSerializer.Meta):
        fields = [*ActionSerializer.Meta.fields, "system", "ends_at"]


class UndoSerializer(serializers.Serializer):
    reason = serializers.CharField(max_length=2000)


class RemediationPolicySerializer(serializers.ModelSerializer):
    class Meta:
        model = RemediationPolicy
        fields = ["stopped", "second_approver"]
