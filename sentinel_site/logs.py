"""Log lines, as text or JSON, with secrets taken out."""

import logging
import os
import re
from datetime import UTC, datetime

import msgspec

from secops.redaction import MARK, redact

SECRET_VARIABLE = re.compile(r"_KEY$|_TOKEN$|^SENTINEL_(READ|WRITE)_")
SHORTEST_SECRET = 6
TOKEN_IN_PATH = re.compile(r"(/handover/|/password/set/)[^\s'\"]+")


def _cleaned(text: str) -> str:
    known = [
        value for name, value in os.environ.items() if SECRET_VARIABLE.search(name) and len(value) >= SHORTEST_SECRET
    ]
    return redact(TOKEN_IN_PATH.sub(rf"\1{MARK}", text), known)


class PlainFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("{asctime} {levelname} {name}: {message}", style="{")

    def format(self, record: logging.LogRecord) -> str:
        # Indented, so that text with a line break in it cannot pass for an entry of its own.
        return "\n  ".join(_cleaned(super().format(record)).splitlines())


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "at": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname,
            "logger": record.name,
            "pid": record.process,
            "message": _cleaned(record.getMessage()),
        }
        if record.exc_info:
            entry["exception"] = _cleaned(self.formatException(record.exc_info))
        return msgspec.json.encode(entry).decode()
