from celery import shared_task

from agents.tasks import one_at_a_time
from shipments import diversions, hazards, incidents, journeys, monitoring
from shipments.loggers import importing
from shipments.simulator import fleet
from shipments.telemetry import health


@shared_task
def sweep() -> None:
    incidents.start_due_runs()


@shared_task
@one_at_a_time
def recount() -> None:
    journeys.recount_overdue()


@shared_task
@one_at_a_time
def patrol() -> None:
    diversions.call_off_doomed_diversions()
    monitoring.review_lots()


@shared_task
@one_at_a_time
def warn() -> None:
    """Apart from `patrol`, because one outage or storm can raise thousands of alarms."""
    health.review_trackers()
    hazards.warn_trucks()


@shared_task
def recheck_lots() -> None:
    monitoring.ask_for_review_of_lots_in_use()


@shared_task
@one_at_a_time
def import_files() -> None:
    importing.import_next()


@shared_task
def tick_simulator() -> None:
    fleet.tick()
