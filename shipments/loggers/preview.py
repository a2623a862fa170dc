"""What a file would add to a shipment, read with the answers given so far."""

import hashlib
import re
from datetime import UTC, datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.timezone import now

from shipments.clock import instant, spoken, zone_named
from shipments.loggers import reader
from shipments.loggers.log import Ambiguous, Answers, Log, Unreadable
from shipments.models import LoggerFile, Shipment
from shipments.rules.exposure import Sample
from shipments.telemetry.payload import CLOCK_LEAD_S

CHART_BUCKETS = 300


def read(file: LoggerFile) -> Log:
    return reader.read(bytes(file.content), Answers(file.unit, file.date_order, file.column))


def of(file: LoggerFile) -> dict[str, Any]:
    """Also fills in the serial and the zone where the file states them. Raises if it can never be read."""
    try:
        log = read(file)
    except Ambiguous as question:
        return {"question": str(question), "asks": question.answer, "choices": question.choices}
    except Unreadable as error:
        raise ValidationError(str(error)) from None

    file.serial = file.serial or re.sub(r"[^A-Za-z0-9.:-]", "-", log.serial) or _made_up_serial(log)
    file.time_zone = "UTC" if log.rows and log.rows[0][0].tzinfo else file.time_zone or log.stated_zone
    preview = log.summary() | {"unit": log.unit, "date_order": log.date_order, "column": log.column}
    if not file.time_zone:  # Never the server's: a logger's clock is whatever someone set it to.
        return preview | {"question": "Which time zone was the logger's clock set to?", "asks": "time_zone"}
    if not log.rows:
        return (
            preview if days_of_trip(file, log) else preview | {"problem": "No day of the file falls within the trip."}
        )
    samples = in_utc(log, file.time_zone)
    band = [file.shipment.profile.min_c, file.shipment.profile.max_c]
    series = [_thinned(file.serial, samples)]
    preview["chart"] = {"band": band, "series": series, "marks": _marks(file.shipment)}
    try:
        return preview | {"in_trip": len(within_trip(file.shipment, samples))}
    except Unreadable as error:
        return preview | {"problem": str(error)}


def _made_up_serial(log: Log) -> str:
    """From how the readings begin, so that the same export saved another way, or later, is the same logger."""
    opening = [(at.isoformat(), round(temp_c, 1)) for at, temp_c in log.rows[:3]] or log.days
    return f"logger-{hashlib.sha256(repr(opening).encode()).hexdigest()[:8]}"


def days_of_trip(file: LoggerFile, log: Log) -> list[tuple[str, float, float]]:
    first, last = (at.astimezone(zone_named(file.time_zone)).date().isoformat() for at in trip(file.shipment))
    return [each for each in log.days if first <= each[0] <= last]


def in_utc(log: Log, zone_name: str) -> list[Sample]:
    zone = zone_named(zone_name)
    pairs = [((at if at.tzinfo else at.replace(tzinfo=zone)).timestamp(), temp_c) for at, temp_c in log.rows]
    return [Sample(*each) for each in dict.fromkeys(sorted(pairs))]


def trip(shipment: Shipment) -> tuple[datetime, datetime]:
    return shipment.departed_at or now(), shipment.ended_at or now()


def within_trip(shipment: Shipment, samples: list[Sample]) -> list[Sample]:
    (start, end), last = trip(shipment), instant(samples[-1].at)
    advice = "Check the time zone and the order of day and month."
    if samples[-1].at > datetime.now(UTC).timestamp() + CLOCK_LEAD_S:
        raise Unreadable(f"The last reading would be at {spoken(last)}, which is in the future. {advice}")
    first_s, last_s = start.timestamp(), end.timestamp()
    if inside := [each for each in samples if first_s <= each.at <= last_s]:
        return inside
    raise Unreadable(f"No reading falls within the trip, {spoken(start)} to {spoken(end)}. {advice}")


def _marks(shipment: Shipment) -> list[tuple[str, float]]:
    return [
        (label, at.timestamp()) for label, at in [("Left", shipment.departed_at), ("Ended", shipment.ended_at)] if at
    ]


def _thinned(serial: str, samples: list[Sample]) -> dict[str, Any]:
    size = len(samples) // CHART_BUCKETS + 1
    buckets = [samples[first : first + size] for first in range(0, len(samples), size)]
    extremes = (pick(bucket, key=lambda each: each.temp_c) for bucket in buckets for pick in (min, max))
    points = dict(sorted((each.at, each.temp_c) for each in extremes))
    return {"device": serial, "at": list(points), "temp_c": list(points.values())}
