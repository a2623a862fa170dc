"""From a request's body to signals. One bad event never costs the others."""

import json
import re
from collections.abc import Iterator
from typing import Any

from secops.intake.formats import PARSERS
from secops.intake.signal import Signal, Unreadable

MOST_EVENTS = 20_000
PROBLEMS_REPORTED = 20
MOST_BROKEN_LINES = 200
MOST_SCANNED_IN_VAIN = 10_000_000
_NEXT = re.compile(r"\S")


def read(body: bytes, format_name: str) -> tuple[list[Signal], list[str]]:
    """The signals in a JSON object, a list of them or one on each line, and what could not be read."""
    try:
        return _read(body.decode("utf-8-sig", errors="replace"), format_name)
    except Unreadable as error:
        return [], [str(error)]


def _read(content: str, format_name: str) -> tuple[list[Signal], list[str]]:
    signals: list[Signal] = []
    problems: list[str] = []
    for number, document in enumerate(_documents(content), start=1):
        try:
            if not isinstance(document, dict):
                raise document if isinstance(document, Unreadable) else Unreadable("it is not a JSON object")
            for signal in PARSERS[format_name](document):
                signals.append(signal)  # One by one, so that those before a fault are kept.
        except Unreadable as error:
            problems.append(f"Event {number} cannot be read as {format_name}: {error}.")
        if max(number, len(signals)) > MOST_EVENTS:
            raise Unreadable(f"A request holds at most {MOST_EVENTS:,} events.")
    return signals, problems[:PROBLEMS_REPORTED] if content.strip() else ["The body is empty."]


def _documents(content: str) -> Iterator[Any]:
    decoder, position, broken, in_vain = json.JSONDecoder(), 0, 0, 0
    while start := _NEXT.search(content, position):
        try:
            document, position = decoder.raw_decode(content, start.start())
        except (ValueError, RecursionError) as error:
            yield Unreadable(f"it is not JSON ({error})")
            # Go on at the next line that starts an event. Each failure can scan the whole body, so they are capped.
            position, broken = content.find("\n{", start.start()), broken + 1
            if broken == MOST_BROKEN_LINES:
                raise Unreadable(f"{MOST_BROKEN_LINES} lines are not JSON, so the body was not read.") from None
            if position < 0:
                return
            in_vain += getattr(error, "pos", len(content)) - start.start()
            if in_vain > MOST_SCANNED_IN_VAIN:
                raise Unreadable("Too much of the body is not JSON, so it was not read.") from None
        else:
            yield from document if isinstance(document, list) else [document]
