from contextlib import suppress
from typing import Any

from celery import current_app, shared_task
from celery.signals import heartbeat_sent, worker_init
from django.contrib.sessions.models import Session
from django.utils import timezone
from redis import RedisError

from agents import pruning, workflows
from sentinel_site import health


@shared_task
def note_beat() -> None:
    health.note_alive("beat")


@shared_task
def prune() -> None:
    pruning.prune_checkpoints()
    Session.objects.filter(expire_date__lt=timezone.now()).delete()


@heartbeat_sent.connect
def note_worker(**_: Any) -> None:
    with suppress(RedisError):  # The health check reports a missing broker by itself.
        for queue in current_app.amqp.queues.consume_from:
            health.note_alive(queue)


@worker_init.connect
def load_graphs(**_: Any) -> None:
    """Pay for the heavy imports at start, not while the first truck waits."""
    for workflow in workflows.served_by(current_app.amqp.queues.consume_from):
        workflow.build_graph()
