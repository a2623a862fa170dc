from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from audit import exports
from audit.models import Entry


class Command(BaseCommand):
    help = "Write the whole audit log to a .json or .csv file. Keep it elsewhere, for `verify_audit --against`."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        kind = "csv" if file.suffix.lower() == ".csv" else "json"
        try:
            with file.open("xb") as output:  # An earlier export is evidence, and is never overwritten.
                output.writelines(exports.encoded(kind, exports.ENTRY_FIELDS, exports.entry_rows(Entry.objects.all())))
        except OSError as error:
            raise CommandError(f"Cannot write {file}: {error.strerror}.") from None
