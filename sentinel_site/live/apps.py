from django.apps import AppConfig
from django.utils.module_loading import import_string


class LiveConfig(AppConfig):
    name = "sentinel_site.live"

    def ready(self) -> None:
        import_string("audit.log.recorded").connect(import_string("sentinel_site.live.announcements.announce"))
