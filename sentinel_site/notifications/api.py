from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from audit.api import validated
from sentinel_site.notifications import notices
from sentinel_site.notifications.models import Message, Notice
from sentinel_site.notifications.views import ACKNOWLEDGE, NoticeFilter


class MessageSerializer(serializers.ModelSerializer):
    channel = serializers.CharField(source="channel.name")

    class Meta:
        model = Message
        fields = ["channel", "party", "after_minutes", "status", "attempts", "sent_at"]


class NoticeSerializer(serializers.ModelSerializer):
    messages = MessageSerializer(many=True)

    class Meta:
        model = Notice
        exclude = ["subject", "cause", "told_until_minutes"]


class CommentSerializer(serializers.Serializer):
    comment = serializers.CharField(max_length=2000)


class NoticeViewSet(viewsets.ReadOnlyModelViewSet):
    """What people have been told, and whether it got through."""

    queryset = Notice.objects.prefetch_related("messages__channel")
    serializer_class = NoticeSerializer
    permission_classes = [IsAuthenticated]
    filterset_class = NoticeFilter
    lookup_value_regex = r"\d{1,18}"

    def get_queryset(self) -> QuerySet:
        return self.queryset.visible_to(self.request.user)

    @extend_schema(request=CommentSerializer)
    @action(detail=True, methods=["post"])
    def acknowledge(self, request: Request, **_: Any) -> Response:
        if not request.user.has_perm(ACKNOWLEDGE):
            raise PermissionDenied
        notice = notices.acknowledge(self.get_object(), actor=request.user, **validated(CommentSerializer, request))
        return Response(self.get_serializer(notice).data)
