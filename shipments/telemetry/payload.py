"""Turns a posted body into readings, and says why each bad one is refused."""

import json
import math
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from shipments.rules.exposure import Sample
from shipments.rules.units import COLDEST_C, HOTTEST_C, is_possible

MAX_BATCH = 10_000
CLOCK_LEAD_S = 5 * 60
EARLIEST_S = datetime(2000, 1, 1, tzinfo=UTC).timestamp()


class PostedReading(Struct, gc=False):
    device: Annotated[str, Meta(max_length=100, description="The device's serial.")]
    at: Annotated[
        str,
        Meta(max_length=64, description="ISO 8601, with an offset.", extra_json_schema={"format": "date-time"}),
    ]
    temp_c: float
    ambient_c: float | None = None
    lat: float | None = None
    lng: float | None = None


class Remark(Struct):
    index: int
    reason: str


class Receipt(Struct):
    stored: int = 0
    duplicates: int = 0
    rejected: list[Remark] = []
    warnings: Annotated[list[Remark], Meta(description="Readings stored without a bad position or ambient.")] = []


class Batch(Struct):
    readings: list[tuple[int, str, Sample]] = []
    """Each with its index in the body and its device's serial."""
    rejected: list[Remark] = []
    warnings: list[Remark] = []
    faults: list[tuple[str, float, float]] = []
    """Serial, time and value of each impossible temperature."""
    simulated: bool = False
    only_devices: frozenset[str] = frozenset()
    """Those that its key is limited to, if it is."""
    stored: int = 0
    """How many are already committed, and no longer among `readings`."""

    @property
    def size(self) -> int:
        return len(self.readings) + len(self.rejected)

    def receipt(self) -> Receipt:
        return Receipt(self.stored, 0, list(self.rejected), self.warnings)

    def may_speak_for(self, serial: str) -> bool:
        return not self.only_devices or serial in self.only_devices


class Unreadable(Exception):
    status = 400


class TooMany(Unreadable):
    status = 413


_decoder: msgspec.json.Decoder = msgspec.json.Decoder(list[PostedReading] | PostedReading)


def parse(body: bytes, *, now: float) -> Batch:
    return _gather(_decode(body), now)


def from_translated(readings: Sequence[dict[str, Any] | None], *, now: float) -> Batch:
    """None stands for a message that holds no temperature, which is nothing to refuse."""
    return _gather([each and _convert(each) for each in readings], now)


def _gather(readings: Sequence[Any], now: float) -> Batch:
    batch = Batch()
    for index, posted in enumerate(readings):
        if posted is None:
            batch.warnings.append(Remark(index, "It holds no temperature, so nothing was stored."))
        elif reason := posted if isinstance(posted, str) else _admit(index, posted, batch, now):
            batch.rejected.append(Remark(index, reason))
    return batch


def _decode(body: bytes) -> Sequence[PostedReading | str]:
    try:
        return listed(_decoder.decode(body))
    except (ValueError, RecursionError):
        pass  # Something is wrong with at least one reading: go through them one by one.
    try:
        loose = json.loads(body)  # Unlike msgspec it reads the NaN that a failed sensor sends.
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"The body is not JSON: {error}") from None
    if not isinstance(loose, list | dict):
        raise Unreadable("The body must be one reading or a list of readings.")
    return [_convert(each) for each in listed(loose)]


def listed(decoded: Any) -> list[Any]:
    readings = decoded if isinstance(decoded, list) else [decoded]
    if len(readings) > MAX_BATCH:
        raise TooMany(f"A batch holds at most {MAX_BATCH:,} readings.")
    return readings


def _convert(loose: Any) -> PostedReading | str:
    for extra in ("ambient_c", "lat", "lng"):
        if isinstance(loose, dict) and type(loose.get(extra)) not in (int, float, type(None)):
            loose[extra] = math.nan  # Which is then left out with a warning, like any impossible value.
    try:
        return msgspec.convert(loose, PostedReading)
    except ValueError as error:
        return str(error)


def _admit(index: int, posted: PostedReading, batch: Batch, now: float) -> str | None:
    """Add a reading to the batch, or return why not."""
    try:
        moment = datetime.fromisoformat(posted.at.upper())
    except ValueError:
        return "`at` is not an ISO 8601 time, such as 2027-01-04T09:30:00+05:30."
    if moment.tzinfo is None:
        return "`at` has no time zone. End it with Z or an offset such as +05:30."
    at = moment.timestamp()
    if at > now + CLOCK_LEAD_S:
        return "`at` is more than five minutes in the future. Check the device's clock."
    if at < EARLIEST_S:
        return "`at` is before the year 2000. Check the device's clock."
    if not is_possible(posted.temp_c):
        batch.faults.append((posted.device, at, posted.temp_c))
        return f"`temp_c` is impossible: {posted.temp_c:g} is not between {COLDEST_C} and {HOTTEST_C}."

    # The cargo's temperature matters most, so a bad extra never costs the whole reading.
    ambient_c, lat, lng = posted.ambient_c, posted.lat, posted.lng
    if ambient_c is not None and not is_possible(ambient_c):
        batch.warnings.append(Remark(index, "`ambient_c` is impossible and was left out."))
        ambient_c = None
    if lat is not None and lng is not None and -90 <= lat <= 90 and -180 <= lng <= 180 and (lat or lng):
        pass
    elif lat is not None or lng is not None:
        batch.warnings.append(Remark(index, "`lat` and `lng` are not a position and were left out."))
        lat = lng = None
    batch.readings.append((index, posted.device, Sample(at, posted.temp_c, ambient_c, lat, lng)))
    return None
