"""The `sentinel` command: manage.py, with the database found or started first."""

import gc
import os
import signal
import sys
from contextlib import ExitStack

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands
from dotenv import load_dotenv

from sentinel_site.launcher import embedded, preflight, processes
from sentinel_site.launcher.home import default_folder

NEEDS_NO_DATABASE = {"check", "diffsettings", "findstatic", "graphs", "read_log", "spectacular"}
TAKES_ANY_SCHEMA = {"backup", "makemigrations", "migrate", "restore", "showmigrations", "sqlmigrate"}


def main() -> None:
    # A collection stops every thread: for 20 ms if it is of young objects, and ten times as long if it is of all.
    gc.set_threshold(50_000, 1, 300)
    command = sys.argv[1] if sys.argv[1:] else "help"
    _load_environment(may_write=command in {"up", "demo"} or sys.argv[1:3] == ["process", processes.WRITER])
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # The forecast's matrices are small, and runs are already parallel.
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sentinel_site.settings")
    if command == "demo" and not os.environ.get("SENTINEL_HOME"):
        os.environ["SENTINEL_HOME"] = str(default_folder("demo"))
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) != signal.SIG_IGN:  # nohup asks for that
            signal.signal(stop, signal.default_int_handler)  # Unwinds, so that what was started is stopped.
    try:
        django.setup()
        with ExitStack() as stack:
            if _needs_database(command):
                stack.enter_context(embedded.servers(settings.HOME, settings.ENV))
                preflight.check_database()
                stack.callback(preflight.disconnect)
                if command not in TAKES_ANY_SCHEMA:
                    preflight.migrate(upgrade=command in {"up", "demo"})
            execute_from_command_line(["sentinel", *sys.argv[1:]])
    except ImproperlyConfigured as error:
        sys.exit(f"Sentinel cannot start.\n{error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _load_environment(*, may_write: bool) -> None:
    """Write credentials are kept only by the remediation worker and the launcher that hands them to it."""
    load_dotenv(".env")
    for name in list(os.environ):
        if name.startswith(processes.WRITE_CREDENTIALS) and not may_write:
            del os.environ[name]


def _needs_database(command: str) -> bool:
    return command in get_commands().keys() - NEEDS_NO_DATABASE and not {"-h", "--help"} & set(sys.argv)
