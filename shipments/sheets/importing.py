"""An import is all or nothing. Its preview is the same work, rolled back."""

from dataclasses import dataclass, field

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db import transaction

from audit import log
from audit.refusals import Refused
from shipments.sheets import reading
from shipments.sheets.kinds import Sheet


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
    result, first_seen = Result([], ignored), dict[str, int]()
    with transaction.atomic():
        for number, row in rows.items():
            line = Line(number, row["code"])
            result.lines.append(line)
            if first_seen.setdefault(line.code.lower(), number) != number and line.code:
                line.notes = [f"Row {first_seen[line.code.lower()]} has the same code."]
                continue
            try:
                line.outcome, line.notes = sheet.take(row, actor=actor)
            except ValidationError as error:
                line.notes = _by_column(error)
            except Refused as refusal:
                line.notes = [str(refusal)]
        transaction.set_rollback(bool(result.errors) or not commit)
    return result


def _by_column(error: ValidationError) -> list[str]:
    problems = error.update_error_dict({})
    return [
        text if name == NON_FIELD_ERRORS else f"{name}: {text}"
        for name, errors in problems.items()
        for text in ValidationError(errors).messages
    ]
