from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandParser

from secops.models import Integration
from sentinel_site.accounts.models import User
from sentinel_site.launcher import stack


class Command(BaseCommand):
    help = "Run the web server, the workers and the scheduler until Ctrl-C."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        with stack.sole_use_of_home():
            lines = [f"Data folder: {settings.HOME.path}", *self.prepare(f"http://{stack.name_in_urls(host)}:{port}")]
            if host in stack.EVERY_INTERFACE and not settings.ENV.allowed_hosts:
                lines.append("Set SENTINEL_ALLOWED_HOSTS to the name by which other machines reach this one.")
            stack.serve(host=host, port=port, greeting="\n".join(lines))

    def prepare(self, url: str) -> list[str]:
        """Get the data ready, and return what to tell the user."""
        Integration.objects.filter(kind="demo").update(enabled=False)  # Its console is not served here.
        if User.objects.filter(is_superuser=True).exists():
            return []
        return ["There is no administrator yet. Make one in another terminal with: sentinel createsuperuser"]
