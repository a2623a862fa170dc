from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser, call_command
from django.db import connection

from agents.models import OPEN, Approval, ApprovalStatus
from secops import investigations, remediation
from sentinel_site.launcher import dumps, preflight


class Command(BaseCommand):
    help = "Load a backup into an empty database, bring it up to this version, and verify its audit chains."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        if connection.introspection.table_names():
            raise CommandError(
                "This database is in use, and is never overwritten. Set a new SENTINEL_HOME or DATABASE_URL."
            )
        try:
            with file.open("rb") as source:
                dumps.restore(source)
        except OSError as error:
            raise CommandError(f"Cannot read {file}: {error.strerror}.") from None
        preflight.migrate(upgrade=True)
        under_way = Approval.objects.filter(run__kind=investigations.RUN_KIND, run__status__in=OPEN)
        if under_way.filter(status=ApprovalStatus.APPROVED, attempt=None).exists():
            remediation.set_stopped(True, actor="Sentinel (restore)")
            self.stdout.write("Remediation is stopped: an approved action may have been carried out since the backup.")
        for proposal in under_way.filter(status=ApprovalStatus.PENDING):
            self.stdout.write(f"Waiting for approval again, though it may have been decided since: {proposal}.")
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")  # A dump carries no statistics for the planner.
        call_command("verify_audit", stdout=self.stdout)
