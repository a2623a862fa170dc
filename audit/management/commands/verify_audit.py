from typing import Any

from django.core.management import BaseCommand, CommandError

from audit.models import Entry
from audit.verify import verify


class Command(BaseCommand):
    help = "Check every audit chain, and name the first bad entry."

    def handle(self, *args: Any, **options: Any) -> None:
        result = verify(Entry.objects.order_by("subject", "sequence").iterator())
        if result.fault:
            raise CommandError(result.fault)
        self.stdout.write(f"{result.entries:,} entries in {result.chains:,} chains are whole.")
