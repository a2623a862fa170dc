from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from audit import exports
from audit.models import Entry
from audit.verify import verify


class Command(BaseCommand):
    help = "Check every audit chain, and name the first bad entry."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--against", type=Path, help="an earlier export, to catch a rewritten or shortened chain")

    def handle(self, *args: Any, against: Path | None, **options: Any) -> None:
        try:
            earlier = exports.read_hashes(against.read_text("utf-8-sig", errors="replace")) if against else {}
        except (OSError, ValueError) as error:
            raise CommandError(f"{against} is not an audit export: {error}") from None
        result = verify(Entry.objects.order_by("subject", "sequence").iterator(), earlier)
        if result.fault:
            raise CommandError(result.fault)
        matched = f" All {len(earlier):,} exported entries are unchanged." if against else ""
        self.stdout.write(f"{result.entries:,} entries in {result.chains:,} chains are whole.{matched}")
