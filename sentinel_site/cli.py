"""The `sentinel` command: manage.py, with the database found or started first."""

import os
import signal
import sys
from contextlib import ExitStack

import django
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands
from dotenv import load_dotenv

from sentinel_site.launcher import embedded, preflight
from sentinel_site.launcher.home import default_folder

NEEDS_NO_DATABASE = {"check", "diffsettings", "findstatic", "spectacular"}
MANAGES_THE_SCHEMA = {"makemigrations", "migrate", "showmigrations", "sqlmigrate"}


def main() -> None:
    command = sys.argv[1] if sys.argv[1:] else "help"
    load_dotenv(".env")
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
                if command not in MANAGES_THE_SCHEMA:
                    preflight.migrate(upgrade=command in {"up", "demo"})
            execute_from_command_line(["sentinel", *sys.argv[1:]])
    except ImproperlyConfigured as error:
        sys.exit(f"Sentinel cannot start.\n{error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _needs_database(command: str) -> bool:
    return command in get_commands().keys() - NEEDS_NO_DATABASE and not {"-h", "--help"} & set(sys.argv)
