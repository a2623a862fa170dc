"""The web process's front door: limits first, then the machines' routes, the sockets, and Django for the rest."""

from functools import partial
from typing import Any

import msgspec
from a2wsgi import WSGIMiddleware
from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.handlers.wsgi import WSGIHandler

from audit import machines
from audit.grouping import DATABASE_IS_DOWN
from audit.machines import Call, Reply
from secops.intake import endpoint as alerts
from sentinel_site import limits
from sentinel_site.live.consumers import socket_urls
from shipments.telemetry import endpoint as telemetry

# Every view is synchronous. One hop to a bounded thread pool is several times quicker than
# Django's ASGI handler, which hops for each middleware and starts a thread per request.
django_app: Any = WSGIMiddleware(WSGIHandler(), workers=12)  # type: ignore[arg-type]
sockets: Any = URLRouter(socket_urls)


async def serve_http(scope: Any, receive: Any, send: Any) -> None:
    try:
        if route := telemetry.ROUTES.fullmatch(scope["path"]):
            await _answer(send, await _serve_machine(telemetry.serve, route, scope, receive))
        elif route := alerts.ROUTES.fullmatch(scope["path"]):
            await _answer(send, await _serve_machine(alerts.serve, route, scope, receive))
        else:
            await _serve_django(scope, receive, send)
    except limits.Exceeded as refusal:
        await _answer(send, refusal.reply)
    except DATABASE_IS_DOWN:
        await _answer(send, machines.NOT_STORED)
    except ConnectionError:
        pass


async def _serve_machine(serve: Any, route: Any, scope: Any, receive: Any) -> Reply:
    """A valid key is limited only by how much may wait for its commit."""
    headers, query = dict(scope["headers"]), scope["query_string"].decode("latin-1")
    with limits.Body(scope, headers) as body:
        call = Call(scope["method"], headers, query, await body.read(receive), partial(limits.is_over_rate, scope))
        reply: Reply = await serve(call, route)
    if reply.status in (401, 405):
        limits.count_request(scope)
    return reply


async def _serve_django(scope: Any, receive: Any, send: Any) -> None:
    limits.count_request(scope)
    with limits.Body(scope, dict(scope["headers"])) as body:
        content = await body.read(receive)

        async def replay() -> dict[str, Any]:
            return {"type": "http.request", "body": content}

        # WSGI needs a length, which a chunked request does not bring.
        sized = [each for each in scope["headers"] if each[0] not in (b"content-length", b"transfer-encoding")]
        await django_app({**scope, "headers": [*sized, (b"content-length", b"%d" % len(content))]}, replay, send)


async def serve_socket(scope: Any, receive: Any, send: Any) -> None:
    try:
        limits.count_request(scope)
    except limits.Exceeded:
        await send({"type": "websocket.close"})
    else:
        await sockets(scope, receive, send)


async def _answer(send: Any, reply: Reply) -> None:
    body = msgspec.json.encode(reply.content)
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body)), *reply.headers]
    await send({"type": "http.response.start", "status": reply.status, "headers": headers})
    await send({"type": "http.response.body", "body": body})


application = ProtocolTypeRouter({"http": serve_http, "websocket": serve_socket})
