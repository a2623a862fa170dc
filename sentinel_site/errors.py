"""Django's handlers for requests that no view could answer."""

import sys

from django.db import OperationalError
from django.http import HttpRequest, HttpResponse

from audit.machines import UNAVAILABLE
from sentinel_site.api.errors import answer


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    detail = "The request is malformed or too large, or its host name is not in SENTINEL_ALLOWED_HOSTS."
    return answer(request, 400, "Bad request", detail)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return answer(request, 403, "Not allowed", "Your role does not allow this. An administrator can change that.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return answer(request, 404, "Not found", "There is nothing at this address.")


def server_error(request: HttpRequest) -> HttpResponse:
    if isinstance(sys.exception(), OperationalError):
        return answer(request, 503, "The database is unavailable", UNAVAILABLE)
    return answer(request, 500, "Something went wrong", "The error has been logged.")
