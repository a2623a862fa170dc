from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.utils import timezone

Handler = Callable[[HttpRequest], HttpResponse]


def own_time_zone(get_response: Handler) -> Handler:
    def in_zone(request: HttpRequest) -> HttpResponse:
        with timezone.override(getattr(request.user, "time_zone", None) or None):
            return get_response(request)

    return in_zone
