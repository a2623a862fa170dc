"""From a request's body to signals. One bad event never costs the others."""

import json
import re
from collections.abc import Iterator
from typing import Any

from secops.intake.formats import PARSERS
from secops.intake.signal import Signal, Unreadable

MOST_EVENTS = 20_000
PROBLEMS_REPORTED = 20
_NEXT = re.compile(r"\S")


def read(body: bytes, format_name: str) -> tuple[list[Signal], list[str]]:
    """The signals in a JSON object, a list of them or one on each line, and what could not be read."""
    signals: list[Signal] = []
    problems: list[str] = []
    content = body.decode("utf-8-sig", errors="replace")
    for number, document in enumerate(_documents(content), start=1):
        try:
            if not isinstance(document, dict):
                raise document if isinstance(document, Unreadable) else Unreadable("it is not a JSON object")
            signals += PARSERS[format_name](document)
        except Unreadable as error:
            problems.append(f"Event {number} cannot be read as {format_name}: {error}.")
        if max(number, len(signals)) > MOST_EVENTS:
            return [], [f"A request holds at most {MOST_EVENTS:,} events."]
    return signals, problems[:PROBLEMS_REPORTED] if content.strip() else ["The body is empty."]


def _documents(content: str) -> Iterator[Any]:
    decoder, position, broken = json.JSONDecoder(), 0, 0
    while start := _NEXT.search(content, position):
        try:
            document, position = decoder.raw_decode(content, start.start())
        except (ValueError, RecursionError) as error:
            yield Unreadable(f"it is not JSON ({error})")
            # Go on at the next line that starts an event. Each failure can scan the whole body, so they are capped.
            position, broken = content.find("\n{", start.start()), broken + 1
            if position < 0 or broken == PROBLEMS_REPORTED:
                return
        else:
            yield from document if isinstance(document, list) else [document]
