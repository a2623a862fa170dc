"""The one way in for readings, whoever sends them."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from django.db import transaction

from shipments import journeys
from shipments.models import Shipment
from shipments.rules.exposure import Sample
from shipments.telemetry import health, routine, storage, tracks
from shipments.telemetry.payload import Batch, Receipt, Remark
from shipments.telemetry.tracks import Track

# How many stored readings one transaction may recount. The sweep takes the rest, so that a
# late reading on a long trip does not hold up other devices.
RECOUNT_BUDGET = 5_000

Devices = dict[str, tuple[int, bool]]
Arrival = tuple[Receipt, int, Sample]


def ingest(batches: Sequence[Batch]) -> list[Receipt]:
    """One transaction: four statements, and more only for loads with news."""
    receipts = [batch.receipt() for batch in batches]
    serials = {serial for batch in batches for _, serial, _ in batch.readings}
    serials.update(serial for batch in batches for serial, _, _ in batch.faults)
    with transaction.atomic():
        devices = storage.lock_devices(serials)
        arrivals = _identify(batches, receipts, devices)
        faults = {
            devices[serial][0]: (serial, at, value)
            for batch in batches
            for serial, at, value in batch.faults
            if serial in devices and devices[serial][1] == batch.simulated and batch.may_speak_for(serial)
        }
        if not (times := [sample.at for _, _, sample in arrivals] + [at for _, at, _ in faults.values()]):
            return receipts
        # Before the insert, or a routine statement that holds a track could be waiting for one of its rows.
        locked = tracks.lock_for_devices([pk for pk, _ in devices.values()], since=min(times))
        counted = _count(locked, _store(arrivals))
        _react(counted)
        for track in locked:
            if (fault := faults.get(track.device_id)) and track.covers(fault[1]):
                shipment = Shipment.objects.lock(track.shipment_id)
                health.report_fault(shipment, device_id=track.device_id, serial=fault[0], value=fault[2])
    transaction.on_commit(lambda: routine.remember(_sole_tracks(devices, locked, counted)))
    return receipts


def _sole_tracks(devices: Devices, locked: list[Track], counted: list[Track]) -> dict[str, Track]:
    """By serial, those of real devices whose readings could count for no other load."""
    real = {pk: serial for serial, (pk, simulated) in devices.items() if not simulated}
    loads = Counter(each.device_id for each in locked)
    return {real[each.device_id]: each for each in counted if each.device_id in real and loads[each.device_id] == 1}


def _identify(batches: Sequence[Batch], receipts: list[Receipt], devices: Devices) -> list[Arrival]:
    arrivals = []
    for batch, receipt in zip(batches, receipts, strict=True):
        for index, serial, sample in batch.readings:
            device_id, simulated = devices.get(serial, (0, None))
            if not batch.may_speak_for(serial):
                receipt.rejected.append(Remark(index, "This key is limited to other devices."))
            elif simulated == batch.simulated:
                arrivals.append((receipt, device_id, sample))
            elif simulated:
                receipt.rejected.append(Remark(index, "That device belongs to the simulator."))
            else:
                receipt.rejected.append(Remark(index, "Unknown device. Name it in a shipment first."))
        receipt.rejected.sort(key=lambda remark: remark.index)
    return arrivals


def _store(arrivals: list[Arrival]) -> dict[int, list[Sample]]:
    """Insert the readings, fill in the receipts, and return the new ones by device."""
    new_keys = storage.insert([(device_id, sample) for _, device_id, sample in arrivals])
    fresh = defaultdict(list)
    for receipt, device_id, sample in arrivals:
        if new_keys is not None:
            key = (device_id, sample.at, sample.temp_c)
            if key not in new_keys:
                receipt.duplicates += 1
                continue
            new_keys.remove(key)  # A second copy in the same transaction is a duplicate too.
        receipt.stored += 1
        fresh[device_id].append(sample)
    return fresh


def _count(locked: list[Track], fresh: dict[int, list[Sample]]) -> list[Track]:
    counted, budget = [], RECOUNT_BUDGET
    for track in locked:
        if samples := [each for each in fresh.get(track.device_id, ()) if track.covers(each.at)]:
            track.add(samples)
            if track.needs_recount and (cost := track.tally.count + len(samples)) <= budget:
                budget -= cost
                track.recount()
            counted.append(track)
    tracks.save(counted)
    return counted


def _react(counted: list[Track]) -> None:
    with_news = defaultdict(list)
    for track in counted:
        if track.needs_review:
            with_news[track.shipment_id].append(track)
    if with_news:
        journeys.follow_readings({each: with_news[each.pk] for each in Shipment.objects.lock_all(with_news)})
