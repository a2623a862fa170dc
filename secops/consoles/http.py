"""HTTP to a target: no redirects, no proxy, and a bounded wait and size."""

import json
import ssl
import time
from functools import cache
from typing import Any

import httpx

from agents.actions import TargetError
from audit.refusals import Refused

SECONDS = 15
MOST_BYTES = 5_000_000


@cache
def _system_trust() -> ssl.SSLContext:
    return ssl.create_default_context()


def connect(headers: dict[str, str] | None = None, auth: tuple[str, str] | None = None) -> httpx.Client:
    # CrowdSec reports a wrong password unless the agent has the form name/version.
    headers = {"User-Agent": "sentinel/1", **(headers or {})}
    return httpx.Client(headers=headers, auth=auth, timeout=SECONDS, verify=_system_trust(), trust_env=False)


def fetch(client: httpx.Client, method: str, url: str, **request: Any) -> tuple[httpx.Response, bytes]:
    deadline, body = time.monotonic() + SECONDS, bytearray()
    try:
        with client.stream(method, url, **request) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MOST_BYTES or time.monotonic() > deadline:
                    raise TargetError("The answer was too long or too slow.")
    except (httpx.ConnectError, httpx.ConnectTimeout, httpx.InvalidURL) as error:
        raise Refused(f"Could not connect ({error}).") from None
    except httpx.HTTPError as error:  # Its text can quote a header, and so a credential.
        raise TargetError(f"No complete answer ({type(error).__name__}).") from None
    return response, bytes(body)


def call(
    method: str, url: str, *, headers: dict[str, str] | None = None, absent_ok: bool = False, **request: Any
) -> Any:
    """The decoded JSON answer, or None for an empty one."""
    with connect(headers) as client:
        response, body = fetch(client, method, url, **request)
    if absent_ok and response.status_code == httpx.codes.NOT_FOUND:
        return None
    if not response.is_success:
        failure = TargetError if response.is_server_error else Refused
        raise failure(f"The system answered HTTP {response.status_code} {response.reason_phrase}.")
    try:
        return json.loads(body or b"null")
    except (ValueError, RecursionError):
        raise TargetError("The answer was not JSON.") from None


def bearer(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"} if token else {}
