import os
import sys
import warnings
from typing import Any

import uvicorn
from celery.exceptions import SecurityWarning
from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser

from sentinel_site import health
from sentinel_site.celery import app
from sentinel_site.launcher import processes


class Command(BaseCommand):
    help = "Run one process in the foreground, for Docker or systemd."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", choices=processes.ALL)
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--check", action="store_true", help="only ask whether a worker or beat is alive")

    def handle(self, *args: Any, name: str, host: str, port: int, check: bool, **options: Any) -> None:
        if check:
            if not health.check_parts().get(name):
                raise CommandError(f"{name} has not been heard from.")
            return
        os.environ["CELERY_SKIP_CHECKS"] = "true"  # They would load every view into every worker.
        if name == "web":
            sys.setswitchinterval(0.001)  # An alarm needs the GIL dozens of times, perhaps while a map is rendered.
            uvicorn.run(
                "sentinel_site.asgi:application",
                host=host,
                port=port,
                http="sentinel_site.packets:JoiningProtocol",
                lifespan="off",
                log_config=None,
                access_log=False,
                server_header=False,
                ws_max_size=4096,
                ws_per_message_deflate=False,  # It would compress one update again for every viewer.
                timeout_graceful_shutdown=5,
            )
        elif name == "beat":
            # Every entry is a short interval, so there is no schedule worth keeping on disk.
            app.start(
                [
                    "--quiet",
                    "beat",
                    "--scheduler=celery.beat:Scheduler",
                    f"--loglevel={settings.ENV.log_level}",
                ]
            )
        else:
            # Celery's warning about root is for pickled messages; these are JSON.
            warnings.filterwarnings("ignore", category=SecurityWarning)
            app.start(
                ["--quiet", "worker", f"--queues={name}", f"--hostname={name}@%h", "--pool=threads",
                 f"--concurrency={processes.WORKER_THREADS[name]}", f"--loglevel={settings.ENV.log_level}",
                 "--without-gossip", "--without-mingle"]
            )  # fmt: skip
