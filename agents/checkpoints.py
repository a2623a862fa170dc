from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from django.db import connection
from langgraph.checkpoint.postgres import PostgresSaver
from psycopg.rows import DictRow, dict_row


@contextmanager
def connect() -> Iterator[psycopg.Connection[DictRow]]:
    """A connection of its own for each use: a saver never recovers from a dropped one."""
    parameters = {
        name: value
        for name, value in connection.get_connection_params().items()
        if name not in {"context", "cursor_factory"}  # Django's adapters would leave JSON undecoded.
    }
    with psycopg.connect(**parameters, autocommit=True, row_factory=dict_row) as link:
        yield link


def create_tables() -> None:
    with connect() as link:
        PostgresSaver(link).setup()
