from importlib import import_module

from django.apps import AppConfig


class ShipmentsConfig(AppConfig):
    name = "shipments"
    verbose_name = "Cold chain"

    def ready(self) -> None:
        import_module("shipments.reroute.workflow")
