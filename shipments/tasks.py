from celery import shared_task

from shipments import incidents, journeys, stores
from shipments.simulator import fleet
from shipments.telemetry import health


@shared_task
def sweep() -> None:
    incidents.start_due_runs()
    journeys.recount_overdue()


@shared_task
def patrol() -> None:
    stores.call_off_doomed_diversions()
    health.review_trackers()


@shared_task
def tick_simulator() -> None:
    fleet.tick()
