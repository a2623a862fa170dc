from celery import shared_task

from shipments import incidents, journeys
from shipments.simulator import fleet
from shipments.telemetry import health


@shared_task
def sweep() -> None:
    incidents.start_due_runs()
    journeys.recount_overdue()


@shared_task
def listen_for_silence() -> None:
    health.review_trackers()


@shared_task
def tick_simulator() -> None:
    fleet.tick()
