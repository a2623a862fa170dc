"""The web process's front door: sockets, the telemetry route, and Django for the rest."""

import re
from typing import Any

import msgspec
from a2wsgi import WSGIMiddleware
from channels.routing import ProtocolTypeRouter, URLRouter
from channels.sessions import CookieMiddleware
from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler

from sentinel_site.live.consumers import socket_urls
from shipments.loggers import reader
from shipments.telemetry import endpoint

# Every view is synchronous. One hop to a bounded thread pool is several times quicker than
# Django's ASGI handler, which hops for each middleware and starts a thread per request.
django_app: Any = WSGIMiddleware(WSGIHandler(), workers=12)  # type: ignore[arg-type]
telemetry = endpoint.TelemetryEndpoint()

UPLOADS = re.compile(r"(/api/v1)?/shipments/[^/]+/files/")
UPLOAD_BYTES = reader.MOST_BYTES + 100_000  # With room for the form around the file.


class TooLarge(Exception):
    pass


async def serve_http(scope: Any, receive: Any, send: Any) -> None:
    headers = dict(scope["headers"])
    limit = UPLOAD_BYTES if UPLOADS.fullmatch(scope["path"]) else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    try:
        body = await _read_body(headers, receive, limit)
    except TooLarge:
        await _answer(send, endpoint.Reply(413, {"detail": f"The body is larger than {limit:,} bytes."}))
        return
    except ConnectionError:
        return
    if route := endpoint.ROUTES.fullmatch(scope["path"]):
        authorization, query = (
            headers.get(b"authorization", b"").decode("latin-1"),
            scope["query_string"].decode("latin-1"),
        )
        await _answer(
            send, await telemetry(route, method=scope["method"], authorization=authorization, query=query, body=body)
        )
        return

    async def replay() -> dict[str, Any]:
        return {"type": "http.request", "body": body}

    # WSGI needs a length, which a chunked request does not bring.
    sized = [each for each in scope["headers"] if each[0] not in (b"content-length", b"transfer-encoding")]
    await django_app({**scope, "headers": [*sized, (b"content-length", b"%d" % len(body))]}, replay, send)


async def _read_body(headers: dict[bytes, bytes], receive: Any, limit: int) -> bytes:
    if int(headers.get(b"content-length", 0)) > limit:
        raise TooLarge
    body = bytearray()
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ConnectionError
        body += message.get("body", b"")
        if len(body) > limit:
            raise TooLarge
        if not message.get("more_body"):
            return bytes(body)


async def _answer(send: Any, reply: endpoint.Reply) -> None:
    body = msgspec.json.encode(reply.content)
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body)), *reply.headers]
    await send({"type": "http.response.start", "status": reply.status, "headers": headers})
    await send({"type": "http.response.body", "body": body})


application = ProtocolTypeRouter({"http": serve_http, "websocket": CookieMiddleware(URLRouter(socket_urls))})
