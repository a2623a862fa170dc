from importlib import import_module

from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "sentinel_site"

    def ready(self) -> None:
        # Every process sends tasks through the one configured Celery app.
        import_module("sentinel_site.celery")
