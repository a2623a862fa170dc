"""Every error has one shape: a sentence in `detail`, and `fields` when the input was at fault."""

from collections.abc import Iterator
from typing import Any

from django.core.exceptions import ValidationError as ModelValidationError
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from rest_framework import exceptions, status
from rest_framework.response import Response
from rest_framework.serializers import as_serializer_error
from rest_framework.settings import api_settings
from rest_framework.views import exception_handler

from audit.machines import UNAVAILABLE
from audit.refusals import Refused

SCHEMA = {
    "type": "object",
    "required": ["detail"],
    "properties": {
        "detail": {"type": "string"},
        "fields": {
            "description": "What is wrong with each field, by a path such as `origin.lat`.",
            "type": "object",
            "additionalProperties": {"type": "array", "items": {"type": "string"}},
        },
    },
}
MEANINGS = {
    "400": "Bad input.",
    "401": "No valid token or key.",
    "403": "No permission.",
    "404": "There is no such record or page.",
    "409": "The record's state does not allow it.",
    "413": "Too large.",
    "415": "Not a content type that this route takes.",
    "429": "Too many requests or wrong passwords.",
    "503": "Nothing was acknowledged; send it again.",
}


def in_one_shape(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refused):
        return Response({"detail": str(error)}, status.HTTP_409_CONFLICT)
    if isinstance(error, OperationalError):
        return Response({"detail": UNAVAILABLE}, status.HTTP_503_SERVICE_UNAVAILABLE, headers={"Retry-After": "2"})
    if isinstance(error, ModelValidationError | exceptions.ValidationError):
        fields = dict(_by_path(as_serializer_error(error)))
        detail = " ".join(f"{path}: {texts[0]}" if path else texts[0] for path, texts in list(fields.items())[:10])
        fields.pop("", None)
        return Response({"detail": detail, "fields": fields}, status.HTTP_400_BAD_REQUEST)
    if response := exception_handler(error, context):
        response.data = {"detail": response.data["detail"]}
    return response


def _by_path(errors: Any, path: str = "") -> Iterator[tuple[str, list[str]]]:
    if isinstance(errors, str):
        yield path, [errors]
    elif errors and isinstance(errors, list) and all(isinstance(each, str) for each in errors):
        yield path, errors
    else:
        for name, inner in errors.items() if isinstance(errors, dict) else enumerate(errors):
            is_of_whole = name in (api_settings.NON_FIELD_ERRORS_KEY, "__all__")
            yield from _by_path(inner, path if is_of_whole else f"{path}.{name}".lstrip("."))


def answer(request: HttpRequest, status: int, title: str, detail: str) -> HttpResponse:
    """For errors that arise outside any view: JSON for a program, and a page for a person."""
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": detail}, status=status)
    # A server error's page must not need the session, because the database may be what has failed.
    return render(request if status < 500 else None, "error.html", {"title": title, "detail": detail}, status=status)


def describe(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    result["components"]["schemas"]["Error"] = SCHEMA
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    result["components"]["responses"] = {
        code: {"description": meaning, "content": content} for code, meaning in MEANINGS.items()
    }
    for operations in result["paths"].values():
        for operation in operations.values():
            operation["responses"] |= {code: {"$ref": f"#/components/responses/{code}"} for code in MEANINGS}
    return result
