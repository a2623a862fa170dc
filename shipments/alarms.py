"""Raising and clearing alarms. The caller holds the shipment's lock."""

from audit import log
from shipments.models import AlarmKind, Shipment

RESCUE_ALARMS = [AlarmKind.NO_STORE, AlarmKind.NO_POSITION, AlarmKind.AGENT_FAILED]


def raise_alarm(shipment: Shipment, kind: AlarmKind, message: str, *, device_id: int | None = None) -> None:
    now = shipment.now
    cause = {"message": message, "device_id": device_id, "seen_at": now}
    if not shipment.alarms.filter(kind=kind, cleared_at=None).update(**cause):
        shipment.alarms.create(kind=kind, raised_at=now, **cause)
        log.record(shipment, "alarm.raised", f"{kind.label}. {message}", kind=kind)


def clear_alarms(shipment: Shipment, kinds: list[AlarmKind]) -> None:
    for alarm in shipment.alarms.filter(kind__in=kinds, cleared_at=None):
        alarm.cleared_at = shipment.now
        alarm.save(update_fields=["cleared_at"])
        log.record(shipment, "alarm.cleared", f"Cleared: {alarm.get_kind_display().lower()}.", kind=alarm.kind)
