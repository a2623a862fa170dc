from celery import shared_task

from agents.tasks import one_at_a_time
from sentinel_site.notifications import delivery


@shared_task
@one_at_a_time
def notify() -> None:
    delivery.escalate()
    delivery.deliver()
