"""Runs PostgreSQL's own pg_dump and pg_restore against Sentinel's database."""

import os
import shutil
import subprocess
from typing import IO, Any

from django.conf import settings
from django.core.management import CommandError
from django.db import connection
from psycopg.conninfo import make_conninfo
from psycopg.pq import Conninfo

from sentinel_site.launcher import embedded


def dump(file: str) -> None:
    # A session is as good as a password, so none is written out.
    _run("pg_dump", "--format=custom", "--exclude-table-data=django_session", f"--file={file}")


def restore(source: IO[bytes]) -> None:
    _run("pg_restore", "--no-owner", "--no-privileges", "--single-transaction", stdin=source)


def _run(name: str, *options: str, **streams: Any) -> None:
    # Those of another version write statements that this server may not know.
    program = shutil.which(name, path=None if settings.ENV.database_url else embedded.install())
    if program is None:
        raise CommandError(f"{name} is not on PATH. Install the PostgreSQL client of your server's version.")
    libpq_knows = {each.keyword.decode() for each in Conninfo.get_defaults()}
    parameters = {key: value for key, value in connection.get_connection_params().items() if key in libpq_knows}
    password = {"PGPASSWORD": str(parameters.pop("password"))} if "password" in parameters else {}  # Kept out of `ps`.
    command = [program, *options, f"--dbname={make_conninfo('', **parameters)}"]
    done = subprocess.run(command, env=os.environ | password, stderr=subprocess.PIPE, text=True, **streams)
    if done.returncode:
        raise CommandError(done.stderr.strip())
