"""A logger's file, from upload through preview to the readings that it adds."""

import hashlib
from datetime import timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils.timezone import now

from audit import log as audit
from audit.canonical import storable
from audit.refusals import Refused
from shipments import journeys, monitoring
from shipments.clock import instant
from shipments.loggers import preview
from shipments.loggers.log import Log, Unreadable
from shipments.models import Assignment, Device, FileStatus, LoggerFile, Shipment
from shipments.rules.exposure import Tally
from shipments.telemetry import storage, tracks

CHUNK = 25_000
MAX_ATTEMPTS = 3
LEASE = timedelta(minutes=2)


def upload(shipment: Shipment, *, name: str, content: bytes, actor: audit.Actor) -> LoggerFile:
    """Keep the original bytes. The same bytes again are the same file."""
    if shipment.simulated or not shipment.departed_at:
        raise Refused("Only a real shipment that has departed takes a logger's file.")
    digest = hashlib.sha256(content).hexdigest()
    if known := shipment.logger_files.filter(sha256=digest).first():
        return known
    file = LoggerFile(
        shipment=shipment, name=storable(name)[:255], content=content, sha256=digest, uploaded_by=str(actor)
    )
    file.preview = preview.of(file)
    with transaction.atomic():
        Shipment.objects.lock(shipment.pk)
        if known := shipment.logger_files.filter(sha256=digest).first():
            return known
        file.save()
        audit.record(shipment, "file.uploaded", f"Uploaded {file}.", actor=actor, sha256=digest, bytes=len(content))
    return file


def answer(file: LoggerFile, **answers: str) -> LoggerFile:
    """Preview the file again with a person's answers: unit, date_order, column, time_zone, serial."""
    changed = {name: value for name, value in answers.items() if getattr(file, name) != value}
    if not changed:
        return file
    for name, value in changed.items():
        setattr(file, name, value)
    file.full_clean(exclude=["content", "preview"], validate_unique=False, validate_constraints=False)
    file.preview = preview.of(file)
    fields = {name: getattr(file, name) for name in (*LoggerFile.ANSWERS, "preview")}
    if not _unconfirmed(file).update(**fields):
        raise Refused("This file has already been confirmed.")
    return file


def confirm(file: LoggerFile, *, actor: audit.Actor) -> LoggerFile:
    if obstacle := file.preview.get("question") or file.preview.get("problem"):
        raise ValidationError(obstacle)
    answers = {name: getattr(file, name) for name in LoggerFile.ANSWERS}
    with transaction.atomic():
        # Only with the answers that were previewed, whatever someone else has chosen meanwhile.
        if _unconfirmed(file).filter(**answers).update(status=FileStatus.IMPORTING, due_at=now(), attempts=0, error=""):
            audit.record(
                file.shipment, "file.confirmed", f"Confirmed {file}.", actor=actor, sha256=file.sha256, **answers
            )
    file.refresh_from_db(fields=["status", "error"])
    return file


def import_next() -> None:
    """Import one confirmed file. Every part can be repeated, so after a crash its lease just runs out."""
    with transaction.atomic():
        due = LoggerFile.objects.filter(status=FileStatus.IMPORTING, due_at__lte=now())
        if (file := due.select_for_update(skip_locked=True, no_key=True).first()) is None:
            return
        _note(file, attempts=F("attempts") + 1)
    try:
        if file.attempts >= MAX_ATTEMPTS:
            raise Unreadable("The import was interrupted several times. Confirm it again to retry.")
        _import(file)
    except (Unreadable, ValidationError) as error:
        if file.added:  # An interrupted attempt left readings behind, and they count.
            _recount_later(Assignment.objects.filter(device__serial=file.serial, starts_at__isnull=False))
        _note(file, status=FileStatus.FAILED, error=" ".join(getattr(error, "messages", [str(error)])))


def _import(file: LoggerFile) -> None:
    log = preview.read(file)
    if not log.rows:
        _import_daily_summaries(file, log)
        return
    samples = preview.within_trip(file.shipment, preview.in_utc(log, file.time_zone))
    with transaction.atomic():
        [device] = journeys.claim_devices([file.serial], simulated=False)
        _assign(Shipment.objects.lock(file.shipment_id), device, log, last_at=samples[-1].at)
    added = 0
    for first in range(0, len(samples), CHUNK):
        chunk = samples[first : first + CHUNK]
        with transaction.atomic():
            storage.lock_devices([file.serial])
            new_keys = storage.insert([(device.pk, sample) for sample in chunk])
            added += len(chunk) if new_keys is None else len(new_keys)
            _note(file, progress=round(90 * (first + len(chunk)) / len(samples)), added=file.added + added)
    # The same device may have ridden with another load in that time.
    since = Q(ends_at=None) | Q(ends_at__gte=instant(samples[0].at))
    _recount_later(
        device.assignments.exclude(shipment=file.shipment_id).filter(since, starts_at__lte=instant(samples[-1].at))
    )
    heads = tracks.count_heads(file.shipment_id)
    with transaction.atomic():
        storage.lock_devices([file.serial])
        shipment = Shipment.objects.lock(file.shipment_id)
        _finish(file, f"Imported {file}: {file.added + added:,} new readings of {len(samples):,} in the trip.")
        monitoring.review({shipment: journeys.recount(shipment, heads)}, may_divert=False)


def _recount_later(assignments: QuerySet[Assignment]) -> None:
    for each in assignments:
        with transaction.atomic():
            Shipment.objects.lock(each.shipment_id).assignments.filter(pk=each.pk).update(needs_recount=True)


def _assign(shipment: Shipment, device: Device, log: Log, *, last_at: float) -> None:
    assignments = shipment.assignments.filter(device=device)
    whole_trip = Q(starts_at=shipment.departed_at) & (Q(ends_at=None) | Q(ends_at=shipment.ended_at))
    if assignments.filter(whole_trip, from_file=False).exists():
        return  # A tracker's own memory fills the gaps in what it sent.
    assignments = assignments.filter(from_file=True)
    # While the trip goes on, a file speaks only up to its last reading.
    ends_at = max([shipment.ended_at or instant(last_at), *filter(None, assignments.values_list("ends_at", flat=True))])
    new = {
        "starts_at": shipment.departed_at,
        "max_gap_minutes": 2 * log.spacing_s / 60,
        "tally": Tally.empty(shipment.profile),
    }
    assignments.update_or_create(
        shipment=shipment,
        device=device,
        defaults={"ends_at": ends_at},
        create_defaults={"ends_at": ends_at, "from_file": True, "calibration_due": device.calibration_due, **new},
    )


def _import_daily_summaries(file: LoggerFile, log: Log) -> None:
    """No series is invented. A day outside the band is for a person to judge."""
    with transaction.atomic():
        shipment = Shipment.objects.lock(file.shipment_id)
        _finish(file, f"Kept {file}, which holds daily summaries and no readings.")
        for day, lowest, highest in preview.days_of_trip(file, log):
            if shipment.profile.side_of(lowest) or shipment.profile.side_of(highest):
                monitoring.place_on_hold(
                    shipment, f"{file} shows {lowest:g} to {highest:g} °C on {day}, a day of the trip."
                )
                break


def _finish(file: LoggerFile, summary: str) -> None:
    _note(file, status=FileStatus.IMPORTED, progress=100)
    audit.record(file.shipment, "file.imported", summary, sha256=file.sha256, device=file.serial)


def _note(file: LoggerFile, **changes: Any) -> None:
    LoggerFile.objects.filter(pk=file.pk).update(due_at=now() + LEASE, **changes)


def _unconfirmed(file: LoggerFile) -> Any:
    return LoggerFile.objects.filter(pk=file.pk, status__in=[FileStatus.PREVIEW, FileStatus.FAILED])
