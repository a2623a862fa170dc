"""Trackers that have gone quiet or are sending nonsense. Neither may look healthy."""

from datetime import timedelta

from django.db import transaction
from django.db.models import DurationField, ExpressionWrapper, F, Q, QuerySet
from django.db.models.functions import Coalesce, Now

from shipments.alarms import clear_alarms, raise_alarm
from shipments.clock import spoken
from shipments.models import WATCHED, Alarm, AlarmKind, Assignment, Shipment

FAULT_FORGOTTEN_AFTER = timedelta(minutes=30)


def report_fault(shipment: Shipment, *, device_id: int, serial: str, value: float) -> None:
    if shipment.journey in WATCHED:
        raise_alarm(
            shipment,
            AlarmKind.SENSOR_FAULT,
            f"{serial} sent {value:.10g}, which is no temperature.",
            device_id=device_id,
        )


def review_trackers() -> None:
    ringing = Alarm.objects.filter(cleared_at=None)
    silent = set(_silent().values_list("shipment_id", "device_id"))
    alarmed = set(ringing.filter(kind=AlarmKind.SILENT).values_list("shipment_id", "device_id"))
    for shipment_id, device_id in silent ^ alarmed:
        with transaction.atomic():
            shipment = Shipment.objects.lock(shipment_id)
            if quiet := _silent().filter(shipment=shipment, device=device_id).first():
                since = spoken(quiet.heard_at or quiet.starts_at or shipment.now)
                raise_alarm(
                    shipment, AlarmKind.SILENT, f"Nothing from {quiet.device} since {since}.", device_id=device_id
                )
            else:
                clear_alarms(shipment, [AlarmKind.SILENT], device=device_id)

    mended = Q(
        kind=AlarmKind.SENSOR_FAULT,
        shipment__assignments__device=F("device"),
        shipment__assignments__heard_at__gte=F("seen_at") + FAULT_FORGOTTEN_AFTER,
    )
    for shipment_id, device_id in set(ringing.filter(mended).values_list("shipment_id", "device_id")):
        with transaction.atomic():
            clear_alarms(Shipment.objects.lock(shipment_id), [AlarmKind.SENSOR_FAULT], device=device_id)


def _silent() -> QuerySet[Assignment]:
    allowed = ExpressionWrapper(F("max_gap_minutes") * timedelta(minutes=1), DurationField())
    return Assignment.objects.alias(due_at=Coalesce("heard_at", "starts_at") + allowed).filter(
        shipment__journey__in=WATCHED, ends_at=None, due_at__lt=Coalesce("shipment__simulated_now", Now())
    )
