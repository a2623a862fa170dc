"""Checkpoints only let an open run go on. What a run did is in its steps, which are kept."""

from datetime import timedelta

from django.db import connection
from django.utils import timezone

KEPT_FOR = timedelta(hours=1)


def prune_checkpoints() -> None:
    with connection.cursor() as cursor:
        # Plain SQL, because LangGraph's own way is a thread at a time, and would load it into this worker.
        for table in ("checkpoint_writes", "checkpoint_blobs", "checkpoints"):
            cursor.execute(
                f"DELETE FROM {table} USING agents_run run WHERE run.id = thread_id::int8 AND run.ended_at < %s",  # noqa: S608
                [timezone.now() - KEPT_FOR],
            )
