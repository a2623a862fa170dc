"""Whether the database, the broker and each background process work."""

from django.contrib.auth.decorators import login_not_required
from django.core.cache import cache
from django.db import DatabaseError, connection
from django.http import HttpRequest, JsonResponse
from redis import RedisError

from sentinel_site.launcher.processes import BACKGROUND

ALIVE_SECONDS = 10


def note_alive(process: str) -> None:
    cache.set(f"alive:{process}", True, ALIVE_SECONDS)


def check_parts() -> dict[str, bool]:
    try:
        alive = cache.get_many([f"alive:{process}" for process in BACKGROUND])
    except RedisError:
        alive = None
    return {
        "database": _database_answers(),
        "broker": alive is not None,
        **{process: f"alive:{process}" in (alive or {}) for process in BACKGROUND},
    }


def _database_answers() -> bool:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return False
    return True


@login_not_required
def health(request: HttpRequest) -> JsonResponse:
    parts = check_parts()
    failing = [name for name, works in parts.items() if not works]
    response = JsonResponse({"parts": parts, "failing": failing}, status=503 if failing else 200)
    # Django would log every poll during a start as a server error.
    response._has_been_logged = True  # type: ignore[attr-defined]
    return response
