from importlib import import_module

from django.apps import AppConfig


class SecopsConfig(AppConfig):
    name = "secops"
    verbose_name = "Security"

    def ready(self) -> None:
        import_module("secops.triage.workflow")
