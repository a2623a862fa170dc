"""An assignment as the ingest path handles it: loaded under lock, counted in memory, saved in bulk."""

from collections.abc import Collection
from functools import lru_cache
from typing import Any

import msgspec
from django.conf import settings

from shipments.rules.exposure import Findings, Sample, Tally, Terms, one_per_instant
from shipments.rules.geometry import Point, distance_km
from shipments.rules.position import JUMP_KMH, Dock
from shipments.rules.profile import Profile
from shipments.telemetry import storage

TAIL_READINGS = 1000

_encode_lines = msgspec.json.Encoder().encode_lines
_decode_tally = msgspec.json.Decoder(Tally).decode
_decode_profile = lru_cache(maxsize=256)(msgspec.json.Decoder(Profile).decode)

# The shipment is locked first, and whoever holds it may change its assignments.
_SELECT = """
    SELECT a.id, a.shipment_id, a.device_id, date_part('epoch', a.ends_at), a.tally, a.needs_recount, a.version,
           s.journey = 'rerouted', s.profile, a.max_gap_minutes, date_part('epoch', a.starts_at),
           s.origin_lat, s.origin_lng, s.destination_lat, s.destination_lng, w.lat, w.lng, date_part('epoch', d.since)
    FROM shipments_assignment a
    JOIN shipments_shipment s ON s.id = a.shipment_id
    LEFT JOIN shipments_diversion d ON d.shipment_id = s.id AND d.status = 'en_route'
    LEFT JOIN shipments_warehouse w ON w.id = d.warehouse_id
    WHERE a.starts_at IS NOT NULL AND {}
    ORDER BY s.id, a.id"""
_LOCK = " FOR NO KEY UPDATE OF s, a"

SAVE = """
    UPDATE shipments_assignment a
    SET tally = new.tally, heard_at = to_timestamp(new.heard_at), needs_recount = new.needs_recount,
        version = a.version + 1
    FROM unnest(%s::int8[], %s::int8[], string_to_array(%s, chr(10)), %s::float8[], %s::bool[])
         AS new (id, version, tally, heard_at, needs_recount)
    WHERE a.id = new.id"""


class Head(msgspec.Struct):
    """A count up to some time. Readings are only ever added, so it holds while as many are stored."""

    terms: Terms
    until: float
    stored: int
    tally: Tally
    findings: Findings


class Track(msgspec.Struct, gc=False):
    id: int
    shipment_id: int
    device_id: int
    ends_at: float | None
    tally: Tally
    needs_recount: bool
    version: int
    is_diverted: bool
    terms: Terms
    findings: Findings | None = None
    recounted: bool = False
    was_troubled: bool = False

    def covers(self, at: float) -> bool:
        return self.terms.starts_at <= at and (self.ends_at is None or at <= self.ends_at)

    def add(self, samples: list[Sample]) -> None:
        """Count what follows the newest reading. Anything earlier calls for a recount."""
        newest = self.tally.newest
        if len(samples) > 1:
            samples = self._distinct(samples)
        if self.ends_at is not None:
            self.needs_recount, samples = True, []
        elif newest and samples[0].at <= newest.at:
            self.needs_recount, samples = True, [each for each in samples if each.at > newest.at]
        self.was_troubled = self.tally.needs_watching
        self.findings = self.tally.add(samples, self.terms)

    def recount(self, head: Head | None = None) -> None:
        """Count every stored reading again, or only those after a head that still holds."""
        if (
            head
            and head.terms == self.terms
            and self.covers(head.until)
            and head.stored == self._count_until(head.until)
        ):
            self.tally, found = head.tally, head.findings
            rest = [each for each in self._stored(head.until, self.ends_at) if each.at > head.until]
        else:
            self.tally, found = Tally.empty(self.terms.profile), Findings()
            rest = self._stored(self.terms.starts_at, self.ends_at)
        closed = [each for each in found.episodes if each is not self.tally.episode]
        more = self.tally.add(self._distinct(rest), self.terms)
        self.findings = Findings(closed + more.episodes, found.docked + more.docked)
        if self.ends_at is not None:
            self.tally.close(self.ends_at, self.terms)
        self.needs_recount, self.recounted = False, True

    def count_head(self) -> Head | None:
        """All but the newest readings, among which more late ones are likeliest. It needs no lock."""
        stored = self._stored(self.terms.starts_at, self.ends_at)
        if len(stored) <= TAIL_READINGS:
            return None
        until = stored[-TAIL_READINGS - 1].at
        stored = [each for each in stored if each.at <= until]
        self.tally = Tally.empty(self.terms.profile)
        return Head(self.terms, until, len(stored), self.tally, self.tally.add(self._distinct(stored), self.terms))

    def _stored(self, start: float, end: float | None) -> list[Sample]:
        return storage.samples_between(self.device_id, start, end)

    def _count_until(self, until: float) -> int:
        return storage.count_between(self.device_id, self.terms.starts_at, until)

    def _distinct(self, samples: list[Sample]) -> list[Sample]:
        distinct = one_per_instant(samples, self.terms.profile)
        self.tally.conflicts += len(samples) - len(distinct)
        return distinct

    @property
    def needs_review(self) -> bool:
        """False for a steady load on its way, which therefore costs no further query."""
        findings = self.findings
        eventful = findings is not None and (findings.episodes or findings.docked or findings.allowance_spent)
        return bool(eventful or self.recounted or self.was_troubled or self.tally.needs_watching)


def lock_for_devices(device_ids: Collection[int], *, since: float) -> list[Track]:
    where = "a.device_id = ANY(%s::int8[]) AND (a.ends_at IS NULL OR a.ends_at >= to_timestamp(%s))"
    return _load(_SELECT.format(where) + _LOCK, [storage.array(list(device_ids)), since])


def lock_for_shipment(shipment_id: int) -> list[Track]:
    return _load(_SELECT.format("s.id = %s") + _LOCK, [shipment_id])


def count_heads(shipment_id: int) -> dict[int, Head]:
    """Most of a recount's work, done before its lock is taken: a wait for that lock would stall all ingest."""
    found = _load(_SELECT.format("s.id = %s"), [shipment_id])
    return {track.id: head for track in found if (head := track.count_head())}


def _load(query: str, parameters: list[Any]) -> list[Track]:
    with storage.prepared_cursor() as cursor:
        cursor.execute(query, parameters)
        return [Track(*row[:4], _decode_tally(row[4]), *row[5:8], _terms(row[8:])) for row in cursor.fetchall()]  # type: ignore[call-arg]


@lru_cache(maxsize=50_000)
def _terms(row: tuple[Any, ...]) -> Terms:
    (
        profile,
        max_gap_minutes,
        starts_at,
        from_lat,
        from_lng,
        to_lat,
        to_lng,
        store_lat,
        store_lng,
        diverted_at,
    ) = row
    radius_km, docks = settings.ENV.arrival_radius_km, []
    # On a round trip the first reading would count as the arrival, so a person records it.
    if (trip_km := distance_km(Point(from_lat, from_lng), Point(to_lat, to_lng))) > 2 * radius_km:
        # A reused tracker may begin by repeating where it was last delivered.
        docks.append(Dock(to_lat, to_lng, radius_km, since=starts_at + trip_km / JUMP_KMH * 3600))
    if diverted_at is not None:
        docks.append(Dock(store_lat, store_lng, radius_km, diverted_at, is_store=True))
    return Terms(_decode_profile(profile), max_gap_minutes * 60, starts_at, settings.ENV.trigger_margin_c, tuple(docks))


def as_columns(tracks: Collection[Track]) -> list[str]:
    """The parameters of SAVE."""
    return [
        storage.array([each.id for each in tracks]),
        storage.array([each.version for each in tracks]),
        _encode_lines([each.tally for each in tracks])[:-1].decode(),
        storage.array([each.tally.newest and each.tally.newest.at for each in tracks]),
        storage.array([each.needs_recount for each in tracks]),
    ]


def save(tracks: Collection[Track]) -> None:
    if tracks:
        with storage.prepared_cursor() as cursor:
            columns = as_columns(tracks)
            cursor.execute(f"{SAVE} AND a.id = ANY(%s::int8[])", [*columns, columns[0]])  # Which lets it use the index.
        for each in tracks:
            each.version += 1
