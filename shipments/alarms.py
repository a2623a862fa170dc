"""Raising and clearing alarms. The caller holds the shipment's lock."""

from audit import log
from shipments.models import AlarmKind, Shipment

RESCUE_ALARMS = [AlarmKind.NO_STORE, AlarmKind.NO_POSITION, AlarmKind.AGENT_FAILED]


def raise_alarm(shipment: Shipment, kind: AlarmKind, message: str) -> None:
    now = shipment.now
    if not shipment.alarms.filter(kind=kind, cleared_at=None).update(message=message, seen_at=now):
        shipment.alarms.create(kind=kind, message=message, raised_at=now, seen_at=now)
        log.record(shipment, "alarm.raised", f"{kind.label}. {message}", kind=kind)


def clear_alarms(shipment: Shipment, kinds: list[AlarmKind]) -> None:
    for alarm in shipment.alarms.filter(kind__in=kinds, cleared_at=None):
        alarm.cleared_at = shipment.now
        alarm.save(update_fields=["cleared_at"])
        log.record(shipment, "alarm.cleared", f"Cleared: {alarm.get_kind_display().lower()}.", kind=alarm.kind)
