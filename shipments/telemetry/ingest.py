"""The one way in for readings, whoever sends them."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from django.db import transaction

from shipments import journeys
from shipments.models import Shipment
from shipments.rules.exposure import Sample
from shipments.telemetry import health, storage, tracks
from shipments.telemetry.payload import Batch, Receipt, Remark
from shipments.telemetry.tracks import Track

# How many stored readings one transaction may recount. The sweep takes the rest, so that a
# late reading on a long trip does not hold up other devices.
RECOUNT_BUDGET = 5_000

Devices = dict[str, tuple[int, bool]]
Arrival = tuple[Receipt, int, Sample]


def ingest(batches: Sequence[Batch]) -> list[Receipt]:
    """Store batches in one transaction: four statements, and more only for loads with news."""
    serials = {serial for batch in batches for _, serial, _ in batch.readings}
    serials.update(serial for batch in batches for serial, _, _ in batch.faults)
    with transaction.atomic():
        devices = storage.lock_devices(serials)
        receipts, arrivals = _identify(batches, devices)
        fresh = _store(arrivals)
        faults = {
            devices[serial][0]: (serial, at, value)
            for batch in batches
            for serial, at, value in batch.faults
            if serial in devices and devices[serial][1] == batch.simulated and batch.may_speak_for(serial)
        }
        if fresh or faults:
            times = [each.at for samples in fresh.values() for each in samples] + [at for _, at, _ in faults.values()]
            locked = tracks.lock_for_devices(fresh.keys() | faults.keys(), since=min(times))
            _react(_count(locked, fresh))
            for track in locked:
                if (fault := faults.get(track.device_id)) and track.covers(fault[1]):
                    health.report_fault(
                        Shipment.objects.lock(track.shipment_id),
                        device_id=track.device_id,
                        serial=fault[0],
                        value=fault[2],
                    )
    return receipts


def _identify(batches: Sequence[Batch], devices: Devices) -> tuple[list[Receipt], list[Arrival]]:
    receipts, arrivals = [], []
    for batch in batches:
        receipt = Receipt(rejected=list(batch.rejected), warnings=batch.warnings)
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
        receipts.append(receipt)
    return receipts, arrivals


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
    with_news = (track for track in counted if track.needs_review)
    for shipment_id, its_tracks in groupby(with_news, key=lambda track: track.shipment_id):
        journeys.follow_readings(Shipment.objects.lock(shipment_id), list(its_tracks))
