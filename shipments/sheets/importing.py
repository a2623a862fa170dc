"""An import is all or nothing. Its preview is the same work, rolled back."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db import IntegrityError, transaction

from audit import log
from audit.refusals import Refused
from shipments.loggers.log import Unreadable
from shipments.sheets import reading
from shipments.sheets.sheet import Sheet


@dataclass
class Line:
    number: int
    code: str
    outcome: str = "error"
    notes: list[str] = field(default_factory=list)


@dataclass
class Result:
    lines: list[Line]
    ignored_columns: list[str]

    @property
    def errors(self) -> list[Line]:
        return [line for line in self.lines if line.outcome == "error"]


def run(sheet: Sheet, content: bytes, *, commit: bool, actor: log.Actor) -> Result:
    rows, ignored = reading.read(content, names=sheet.names(), key="code")
    result, by_code = Result([Line(number, row["code"]) for number, row in rows.items()], ignored), dict[str, Line]()
    sheet.load_stored([line.code for line in result.lines])
    for line in result.lines:
        with _noting_problems(line):
            if (first := by_code.setdefault(line.code.lower(), line)) is not line and line.code:
                raise Refused(f"Row {first.number} has the same code.")
            line.outcome, line.notes = sheet.take(rows[line.number])
    try:
        with transaction.atomic():
            for code, step in sheet.save(actor=actor):
                with _noting_problems(by_code[code.lower()]):
                    step()
            transaction.set_rollback(bool(result.errors) or not commit)
    except (IntegrityError, Refused, ValidationError) as error:  # Every row was in order when it was checked.
        raise Unreadable(
            "Some of these records changed during the import. Nothing was imported, so try again."
        ) from error
    return result


@contextmanager
def _noting_problems(line: Line) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        line.outcome, line.notes = "error", _by_column(error)
    except Refused as refusal:
        line.outcome, line.notes = "error", [str(refusal)]


def _by_column(error: ValidationError) -> list[str]:
    problems = error.update_error_dict({})
    return [
        text if name == NON_FIELD_ERRORS else f"{name}: {text}"
        for name, errors in problems.items()
        for text in ValidationError(errors).messages
    ]
