from typing import Any

from django.contrib.auth import authenticate, password_validation
from django.contrib.auth.models import Group
from django.db import transaction
from drf_spectacular.utils import extend_schema
from rest_framework import generics, mixins, serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request
from rest_framework.response import Response

from audit.api import NameField, validated
from audit.pages import site_url
from sentinel_site.accounts import staff
from sentinel_site.accounts.models import User


class MeSerializer(serializers.ModelSerializer):
    roles: Any = serializers.SlugRelatedField("name", source="groups", many=True, read_only=True)
    permissions = serializers.SerializerMethodField()

    class Meta:
        model = User
        fields = ["username", "email", "first_name", "last_name", "time_zone", "roles", "permissions"]
        read_only_fields = ["username", "email", "first_name", "last_name"]

    def get_permissions(self, user: User) -> list[str]:
        return sorted(user.get_all_permissions())


class MeView(generics.RetrieveUpdateAPIView):
    """The current user."""

    serializer_class = MeSerializer
    permission_classes = [IsAuthenticated]
    http_method_names = ["get", "patch", "options"]

    def get_object(self) -> Any:
        return self.request.user


class PasswordSerializer(serializers.Serializer):
    old_password = serializers.CharField(trim_whitespace=False)
    new_password = serializers.CharField(trim_whitespace=False)


class PasswordView(generics.GenericAPIView):
    """Change your password. Every token and session of yours then ends."""

    permission_classes = [IsAuthenticated]

    @extend_schema(request=PasswordSerializer, responses={204: None})
    def post(self, request: Request) -> Response:
        user: Any = request.user
        values = validated(PasswordSerializer, request)
        if authenticate(request._request, username=user.username, password=values["old_password"]) != user:
            raise serializers.ValidationError({"old_password": "That is not your password."})
        password_validation.validate_password(values["new_password"], user)
        with transaction.atomic():
            user.set_password(values["new_password"])
            user.save()
            staff.log_new_password(user, actor=user)
        return Response(status=status.HTTP_204_NO_CONTENT)


class UserSerializer(serializers.ModelSerializer):
    roles = NameField("name", source="groups", many=True, queryset=Group.objects.all())

    class Meta:
        model = User
        fields = ["id", "username", "email", "first_name", "last_name", "roles", "is_active", "last_login"]
        read_only_fields = ["last_login"]

    def create(self, validated_data: dict[str, Any]) -> User:
        return self.update(User(username=validated_data["username"]), validated_data)

    def update(self, user: User, validated_data: dict[str, Any]) -> User:
        if validated_data.get("username", user.username) != user.username:
            raise serializers.ValidationError({"username": "It is in the audit log, so it cannot be changed."})
        roles = validated_data.pop("groups") if "groups" in validated_data else user.groups.all()
        for name, value in validated_data.items():
            setattr(user, name, value)
        return staff.save(user, roles=roles, actor=self.context["request"].user)


class LinkSerializer(serializers.Serializer):
    link = serializers.CharField()
    mailed = serializers.BooleanField()


class UserViewSet(mixins.CreateModelMixin, mixins.UpdateModelMixin, viewsets.ReadOnlyModelViewSet):
    """Staff. A new account has no password: ask for its `link`."""

    queryset = User.objects.prefetch_related("groups").order_by("id")
    serializer_class = UserSerializer
    filterset_fields = ["is_active"]
    lookup_value_regex = r"\d{1,9}"
    needs = "accounts.change_user"

    @extend_schema(request=None, responses=LinkSerializer)
    @action(detail=True, methods=["post"])
    def link(self, request: Request, **_: Any) -> Response:
        """Issue a link with which this person sets a password. It is also mailed, if mail is set up."""
        link, mailed = staff.issue_link(self.get_object(), site=site_url(request), actor=request.user)
        return Response({"link": link, "mailed": mailed})
