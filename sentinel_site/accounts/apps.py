from django.apps import AppConfig
from django.db.models.signals import post_migrate

from sentinel_site.accounts.roles import create_roles


class AccountsConfig(AppConfig):
    name = "sentinel_site.accounts"

    def ready(self) -> None:
        post_migrate.connect(create_roles, sender=self)
