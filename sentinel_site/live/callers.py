"""Who is at the other end of a socket or an upload, before Django has seen the request."""

from importlib import import_module
from types import SimpleNamespace
from typing import Any

from django.conf import settings
from django.contrib import auth
from django.http import parse_cookie
from rest_framework.exceptions import AuthenticationFailed

from sentinel_site.accounts.tokens import RevocableJWTAuthentication

BEARER = "bearer"
"""A browser cannot set a header on a socket, so it offers two subprotocols: this word, and then the token."""


def identify(scope: Any) -> Any:
    """The active user, or None. A session counts only from this site's own pages; a token also from listed origins."""
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
    origin = headers.get("origin")
    is_own = origin is None or origin.partition("://")[2] == headers.get("host")
    if token := _token(headers, scope.get("subprotocols", [])):
        return _holder_of(token) if is_own or origin in settings.CORS_ALLOWED_ORIGINS else None
    if not is_own:
        return None
    cookies = parse_cookie(headers.get("cookie", ""))
    session = import_module(settings.SESSION_ENGINE).SessionStore(cookies.get(settings.SESSION_COOKIE_NAME))
    user = auth.get_user(SimpleNamespace(session=session))  # type: ignore[arg-type]
    return user if user.is_authenticated else None


def _token(headers: dict[str, str], subprotocols: list[str]) -> str | None:
    words = subprotocols if subprotocols[:1] == [BEARER] else headers.get("authorization", "").split()
    return words[1] if len(words) == 2 and words[0].lower() == BEARER else None


def _holder_of(token: str) -> Any:
    checker = RevocableJWTAuthentication()
    try:
        return checker.get_user(checker.get_validated_token(token.encode()))
    except AuthenticationFailed:
        return None
