from importlib import import_module

from django.apps import AppConfig


class NotificationsConfig(AppConfig):
    name = "sentinel_site.notifications"

    def ready(self) -> None:
        import_module("sentinel_site.notifications.notices")
