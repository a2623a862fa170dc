"""What is checked and prepared before a command runs."""

import socket
import sys

import psycopg
from django.conf import settings
from django.core.cache import cache
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from redis import RedisError


def check_database() -> None:
    try:
        # The pool would hide the cause behind a timeout.
        psycopg.connect(**connection.get_connection_params()).close()
    except (psycopg.Error, ImproperlyConfigured) as error:
        raise ImproperlyConfigured(
            "DATABASE_URL: cannot connect. Start that server or correct the URL, "
            f"or unset it to use the embedded one.\n{error}"
        ) from None


def check_broker() -> None:
    try:
        cache.get("preflight")
    except RedisError as error:
        raise ImproperlyConfigured(
            "REDIS_URL: cannot connect. Start that server or correct the URL, "
            f"or unset it to use the embedded one.\n{error}"
        ) from None


def check_address(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, OverflowError) as error:
        raise ImproperlyConfigured(
            f"Cannot listen on {host}:{port}. Choose another --port or --host.\n{error}"
        ) from None


def migrate(*, upgrade: bool) -> None:
    """Set up an empty database. One that holds data is changed only when `upgrade` says so."""
    with settings.HOME.lock("migrate"):
        executor = MigrationExecutor(connection)
        if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
            return
        if executor.loader.applied_migrations and not upgrade:
            raise ImproperlyConfigured("The database is behind this version. Run `sentinel migrate` first.")
        print("Preparing the database...", file=sys.stderr)
        call_command("migrate", verbosity=0, skip_checks=True)


def disconnect() -> None:
    connection.close()
    connection.close_pool()  # type: ignore[attr-defined]
