from contextlib import asynccontextmanager

from channels.testing import WebsocketCommunicator
from django.test import Client

from sentinel_site.accounts.tokens import LoginSerializer
from sentinel_site.routing import application

FEED = "/api/v1/feed/"
CLOSED_OUT = {"type": "websocket.close", "code": 1008}


def cookie(user):
    client = Client()
    client.force_login(user)
    return b"cookie", f"sessionid={client.cookies['sessionid'].value}".encode()


def bearer(user):
    return b"authorization", f"Bearer {LoginSerializer.get_token(user).access_token}".encode()


@asynccontextmanager
async def listening(path, *headers, origin=b"http://localhost", subprotocols=None):
    socket = WebsocketCommunicator(
        application, path, [(b"host", b"localhost"), (b"origin", origin), *headers], subprotocols
    )
    await socket.connect(10)
    try:
        yield socket
    finally:
        await socket.disconnect()


async def until(socket, **wanted):
    """Every message up to the first that has these values."""
    heard = [await socket.receive_json_from(10)]
    while any(heard[-1].get(name) != value for name, value in wanted.items()):
        heard.append(await socket.receive_json_from(10))
    return heard
