"""Runs every process until told to stop: the body of `up` and `demo`."""

import http.client
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import IO

from django.conf import settings
from django.core.management import CommandError
from filelock import Timeout

from sentinel_site.launcher import preflight, processes
from sentinel_site.launcher.supervisor import Program, Supervisor

ROUTINE_OUTPUT = re.compile(rb"^$|Warm shutdown|indicating exit request")
EVERY_INTERFACE = {"0.0.0.0": "127.0.0.1", "::": "::1"}  # noqa: S104


@contextmanager
def sole_use_of_home() -> Iterator[None]:
    try:
        held = settings.HOME.lock("stack").acquire(blocking=False)
    except Timeout:
        raise CommandError(
            f"Sentinel is already running from {settings.HOME.path}. Stop it, or set another SENTINEL_HOME."
        ) from None
    with held:
        yield


def name_in_urls(host: str) -> str:
    reachable = EVERY_INTERFACE.get(host, host)
    return f"[{reachable}]" if ":" in reachable else reachable


def serve(*, host: str, port: int, greeting: str) -> None:
    supervisor = Supervisor(settings.HOME.run / "stack.conf")
    supervisor.stop()  # A killed launcher's web server may still hold the port.
    preflight.check_broker()
    preflight.check_address(host, port)
    preflight.disconnect()

    reachable, name = EVERY_INTERFACE.get(host, host), name_in_urls(host)
    os.environ["SENTINEL_ALLOWED_HOSTS"] = f"{settings.ENV.allowed_hosts},{name}"
    # -X does nothing but mark the command line as this data folder's.
    python = [sys.executable, "-P", "-X", f"sentinel_home={settings.HOME.path}", "-m", "sentinel_site"]
    address = ["--host", host, "--port", str(port)]
    programs = {
        each: Program([*python, "process", each, *address], may_write=each == processes.WRITER)
        for each in processes.ALL
    }
    try:
        group = supervisor.start(programs, output=subprocess.PIPE)
        threading.Thread(target=_relay, args=[group.stdout], daemon=True).start()
        while group.poll() is None and not _is_healthy(reachable, port):
            time.sleep(0.2)
        if group.poll() is None:
            print(
                f"\nSentinel is running at http://{name}:{port}/\n\n{greeting}\n\nCtrl-C stops it.",
                flush=True,
            )
        raise CommandError(f"The process supervisor stopped with status {group.wait()}.")
    except KeyboardInterrupt:
        pass
    finally:
        supervisor.stop()


def _relay(output: IO[bytes]) -> None:
    """supervisord cannot be given the terminal itself: it reopens its output, which fails on a socket."""
    for line in output:
        if not ROUTINE_OUTPUT.search(line):
            with suppress(OSError):  # Keep draining after the terminal has gone, or the processes would block.
                os.write(sys.stderr.fileno(), line)


def _is_healthy(host: str, port: int) -> bool:
    with (
        suppress(OSError, http.client.HTTPException),
        closing(http.client.HTTPConnection(host, port, timeout=10)) as web,
    ):
        web.request("GET", "/health/")
        return web.getresponse().status == 200
    return False
