import json
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from shipments.loggers import reader
from shipments.loggers.log import Ambiguous, Answers, Unreadable


class Command(BaseCommand):
    help = "Read a logger's exported file and print what it holds, as JSON. Needs no database."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--date-order", choices=["dmy", "mdy", "ymd"], default="")
        parser.add_argument("--unit", choices=["c", "f"], type=str.lower)
        parser.add_argument("--column", default="", help="the temperature's column, by name or number")

    def handle(self, *args: Any, file: Path, date_order: str, unit: str | None, column: str, **options: Any) -> None:
        try:
            with file.open("rb") as source:
                log = reader.read(source.read(reader.MOST_BYTES + 1), Answers(unit or "", date_order, column))
        except Ambiguous as question:
            raise CommandError(f"{question} Answer with --{question.answer.replace('_', '-')}.") from None
        except (Unreadable, OSError) as error:
            raise CommandError(str(error)) from None
        self.stdout.write(json.dumps(log.summary()))
