from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.generics import GenericAPIView
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.permissions import SAFE_METHODS, IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from audit import changes, visibility
from audit.filters import EntryFilter
from audit.models import Entry


class AnyAccept(DefaultContentNegotiation):
    """For a route whose answer does not depend on the Accept header."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


class NameField(serializers.SlugRelatedField):
    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value(serializers.CharField().run_validation(data))  # A NUL would fail the query.


class EntrySerializer(serializers.ModelSerializer):
    details = serializers.JSONField()

    class Meta:
        model = Entry
        fields = ["subject", "sequence", "at", "actor", "action", "summary", "details", "previous_hash", "hash"]


class EntryViewSet(mixins.ListModelMixin, viewsets.GenericViewSet):
    """The audit log, as far as you may see its subjects."""

    queryset = Entry.objects.none()
    serializer_class = EntrySerializer
    filterset_class = EntryFilter
    permission_classes = [IsAuthenticated]

    def get_queryset(self) -> QuerySet[Entry]:
        return visibility.entries_for(self.request.user).order_by("id")


class KeyHolderSerializer(serializers.ModelSerializer):
    key = serializers.CharField(read_only=True, allow_null=True, help_text="Null, except in the answer that makes it.")

    def create(self, validated_data: dict[str, Any]) -> Any:
        model: Any = self.Meta.model
        holder = model(**validated_data)
        holder.key = holder.issue_key(actor=self.context["request"].user)
        return holder


class KeyHolderViewSet(mixins.CreateModelMixin, viewsets.ReadOnlyModelViewSet):
    lookup_value_regex = r"\d{1,18}"

    @property
    def needs(self) -> str | None:
        options = self.get_queryset().model._meta
        return f"{options.app_label}.change_{options.model_name}" if self.action == "revoke" else None

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def revoke(self, request: Request, **_: Any) -> Response:
        holder = self.get_object()
        holder.active = False
        changes.save(holder, actor=request.user)
        return Response(self.get_serializer(holder).data)


def validated(serializer: type[serializers.BaseSerializer], request: Request) -> Any:
    """What the caller sent: the query of a GET, and otherwise the body."""
    form = serializer(data=request.query_params if request.method in SAFE_METHODS else request.data)
    form.is_valid(raise_exception=True)
    return form.validated_data


def paged(view: GenericAPIView, rows: Any) -> Response:
    return view.get_paginated_response(view.get_serializer(view.paginate_queryset(rows), many=True).data)
