from celery import shared_task

from secops import investigations


@shared_task
def sweep() -> None:
    investigations.start_unasked()
