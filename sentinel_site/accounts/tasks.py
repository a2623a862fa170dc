from celery import shared_task

from sentinel_site.accounts import staff


@shared_task
def mail_reset_links(email: str, site: str) -> None:
    """In a worker, so that the time that the page takes does not tell who has an account."""
    staff.mail_reset_links(email, site)
