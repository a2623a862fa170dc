"""Raising and clearing alarms. The caller holds the shipment's lock."""

from typing import Any

from audit import log
from shipments.models import AlarmKind, Shipment

RESCUE_ALARMS = [AlarmKind.NO_STORE, AlarmKind.NO_POSITION, AlarmKind.AGENT_FAILED]


def raise_alarm(shipment: Shipment, kind: AlarmKind, message: str, *, device_id: int | None = None) -> None:
    which: dict[str, Any] = {"kind": kind, "device_id": device_id}
    if not shipment.alarms.filter(**which, cleared_at=None).update(message=message, seen_at=shipment.now):
        shipment.alarms.create(**which, message=message, raised_at=shipment.now, seen_at=shipment.now)
        log.record(shipment, "alarm.raised", f"{kind.label}. {message}", **which)


def clear_alarms(shipment: Shipment, kinds: list[AlarmKind], **only: Any) -> None:
    for alarm in shipment.alarms.filter(kind__in=kinds, cleared_at=None, **only):
        alarm.cleared_at = shipment.now
        alarm.save(update_fields=["cleared_at"])
        summary = f"Cleared: {alarm.get_kind_display().lower()}."
        log.record(shipment, "alarm.cleared", summary, kind=alarm.kind, device_id=alarm.device_id)
