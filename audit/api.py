from typing import Any

from rest_framework import serializers

from audit.models import Entry


class EntrySerializer(serializers.ModelSerializer):
    details = serializers.JSONField()

    class Meta:
        model = Entry
        fields = ["sequence", "at", "actor", "action", "summary", "details", "previous_hash", "hash"]


class KeyHolderSerializer(serializers.ModelSerializer):
    key = serializers.CharField(read_only=True, required=False, help_text="Only in the answer that makes it.")

    def create(self, validated_data: dict[str, Any]) -> Any:
        model: Any = self.Meta.model
        holder = model(**validated_data)
        holder.key = holder.issue_key(actor=self.context["request"].user)
        return holder
