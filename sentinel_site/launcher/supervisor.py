"""A group of processes kept alive by supervisord."""

import configparser
import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import psutil

from sentinel_site.launcher.processes import WRITE_CREDENTIALS

STOP_SECONDS = 15


@dataclass(frozen=True)
class Program:
    command: list[str]
    """Must be unique to the data folder: leftovers are found by it."""
    options: Mapping[str, str] = field(default_factory=dict)
    may_write: bool = False


class Supervisor:
    def __init__(self, config_file: Path) -> None:
        self.config_file = config_file
        self.arguments = ["-m", "supervisor.supervisord", "-c", str(config_file)]

    def start(self, programs: Mapping[str, Program], *, output: IO | int) -> subprocess.Popen[bytes]:
        self.stop()  # Whatever a killed launcher left behind.
        config = configparser.RawConfigParser()
        config["supervisord"] = {
            "nodaemon": "true",
            "loglevel": "warn",
            "logfile": "/dev/null",
            "logfile_maxbytes": "0",
            "pidfile": _escape(str(self.config_file.with_suffix(".pid"))),
            "user": str(psutil.Process().uids().effective),
        }
        blanked = ",".join(f'{name}=""' for name in os.environ if name.startswith(WRITE_CREDENTIALS))
        for name, program in programs.items():
            config[f"program:{name}"] = {
                "command": _escape(shlex.join(program.command)),
                "autorestart": "true",
                "startretries": "1000000",
                "stopwaitsecs": str(STOP_SECONDS),
                "killasgroup": "true",
                "redirect_stderr": "true",
                "stdout_logfile": "/dev/stdout",
                "stdout_logfile_maxbytes": "0",
                "environment": "" if program.may_write else blanked,
                **program.options,
            }
        # One group stops together; separate ones would stop in turn.
        config["group:sentinel"] = {"programs": ",".join(programs)}
        with self.config_file.open("w") as file:
            config.write(file)
        # Its own session keeps Ctrl-C from reaching the processes out of order.
        return subprocess.Popen(
            [sys.executable, *self.arguments],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def is_running(self) -> bool:
        return bool(_find([self.arguments]))

    def stop(self) -> None:
        config = configparser.RawConfigParser()
        config.read(self.config_file)
        commands = [part["command"].replace("%%", "%") for part in config.values() if "command" in part]
        with _uninterrupted():
            _end(_find([self.arguments]), signal.SIGTERM)
            # Orphans of a killed supervisord. SIGINT is PostgreSQL's prompt, clean shutdown.
            _end(_find([shlex.split(command)[1:] for command in commands]), signal.SIGINT)


def _escape(text: str) -> str:
    return text.replace("%", "%%")


def _find(argument_lists: list[list[str]]) -> list[psutil.Process]:
    return [
        process for process in psutil.process_iter(["cmdline"]) if (process.info["cmdline"] or [])[1:] in argument_lists
    ]


def _end(processes: list[psutil.Process], request: signal.Signals) -> None:
    for step in (request, signal.SIGKILL):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(step)
        for _ in range((STOP_SECONDS + 5) * 10):
            # In a container nothing may reap an orphan, so a zombie counts as gone.
            processes = [each for each in psutil.wait_procs(processes, timeout=0.1)[1] if _is_alive(each)]
            if not processes:
                return


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """A second Ctrl-C must not leave a shutdown half done."""
    handlers = {each: signal.signal(each, signal.SIG_IGN) for each in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for each, handler in handlers.items():
            signal.signal(each, handler)
