import tempfile
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import connection

from sentinel_site.launcher import dumps


class Command(BaseCommand):
    help = "Write everything, uploads included, to one file. Sentinel may be running."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        if file.exists():
            raise CommandError(f"{file} exists, and a backup is never overwritten.")
        if not connection.introspection.table_names():
            raise CommandError("This database is empty. Is SENTINEL_HOME or DATABASE_URL the one that you meant?")
        try:
            # Readable by its owner only, and given its name only when it is whole.
            with tempfile.NamedTemporaryFile(dir=file.parent, prefix=f".{file.name}.", delete=False) as draft:
                try:
                    dumps.dump(draft.name)
                    Path(draft.name).rename(file)
                finally:
                    Path(draft.name).unlink(missing_ok=True)
        except OSError as error:
            raise CommandError(f"Cannot write {file}: {error.strerror}.") from None
        self.stdout.write(f"Wrote {file}, {file.stat().st_size:,} bytes.")
