"""Calls the web process's ASGI application inside the test process."""

import json

from asgiref.sync import async_to_sync
from channels.testing import HttpCommunicator
from django.db import connection

from audit.grouping import Lookups
from secops.intake import endpoint as alerts
from sentinel_site import routing
from shipments.telemetry import queues


def call(path, content=None, *, key=None, method="POST", headers=None):
    body = content if isinstance(content, bytes) else json.dumps(content).encode()
    headers = {"Host": "localhost"} | ({"Authorization": f"Bearer {key}"} if key else {}) | (headers or {})
    pairs = [(name.lower().encode(), value.encode()) for name, value in headers.items()]

    async def exchange():
        return await HttpCommunicator(routing.application, method, f"/api/v1/{path}", body, pairs).get_response(30)

    answer = async_to_sync(exchange)()
    disconnect()
    return answer["status"], json.loads(answer["body"])


def disconnect():
    """Or the test database could not be dropped."""
    for thread in (Lookups.thread, *queues.under_lock.threads, *alerts.commits.threads):
        thread.submit(lambda: connection.close()).result()
    for writer in queues.routine_writers:
        async_to_sync(writer.aclose)()
