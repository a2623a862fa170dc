"""JWTs that can be revoked. Every token carries the id of the login that it came from."""

from datetime import UTC, datetime
from typing import Any

from django.utils import timezone
from drf_spectacular.contrib.rest_framework_simplejwt import SimpleJWTScheme
from rest_framework import serializers
from rest_framework_simplejwt import serializers as jwt
from rest_framework_simplejwt.authentication import JWTAuthentication
from rest_framework_simplejwt.exceptions import InvalidToken
from rest_framework_simplejwt.settings import api_settings
from rest_framework_simplejwt.tokens import RefreshToken, Token

from sentinel_site.accounts.models import RevokedLogin


class RevocableJWTAuthentication(JWTAuthentication):
    def get_user(self, validated_token: Token) -> Any:
        login = validated_token.get("login")
        if login is None or RevokedLogin.objects.filter(login=login).exists():
            raise InvalidToken("This token has been revoked.")
        return super().get_user(validated_token)


class RevocableJWTScheme(SimpleJWTScheme):  # type: ignore[no-untyped-call]
    target_class = RevocableJWTAuthentication  # type: ignore[assignment]


class LoginSerializer(jwt.TokenObtainPairSerializer):
    access = serializers.CharField(read_only=True)
    refresh = serializers.CharField(read_only=True)

    @classmethod
    def get_token(cls, user: Any) -> Token:
        token = super().get_token(user)
        token["login"] = token["jti"]
        return token


class RenewalSerializer(serializers.Serializer):
    refresh = serializers.CharField(write_only=True)
    access = serializers.CharField(read_only=True)

    def validate(self, attrs: dict[str, Any]) -> dict[str, str]:
        token = RefreshToken(attrs["refresh"])
        RevocableJWTAuthentication().get_user(token)
        return {"access": str(token.access_token)}


class RevocationSerializer(serializers.Serializer):
    refresh = serializers.CharField(write_only=True)
    revoked = serializers.BooleanField(read_only=True)

    def validate(self, attrs: dict[str, Any]) -> dict[str, bool]:
        token = RefreshToken(attrs["refresh"])
        last_use = datetime.fromtimestamp(token["exp"], UTC) + api_settings.ACCESS_TOKEN_LIFETIME
        RevokedLogin.objects.filter(expires_at__lt=timezone.now()).delete()
        RevokedLogin.objects.get_or_create(login=token["jti"], defaults={"expires_at": last_use})
        return {"revoked": True}
