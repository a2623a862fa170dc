from datetime import datetime
from typing import Any

from audit import log
from shipments.models import Shipment


def advance(
    shipment: Shipment,
    kind: str,
    summary: str,
    *,
    at: datetime,
    actor: log.Actor = log.SYSTEM,
    **changes: Any,
) -> None:
    """Change a locked shipment, and leave both a lifecycle event and an audit entry."""
    before = {name: getattr(shipment, name) for name in changes}
    for name, value in changes.items():
        setattr(shipment, name, value)
    shipment.save(update_fields=changes)
    shipment.events.create(at=at, kind=kind, summary=summary, actor=str(actor))
    log.record(
        shipment,
        f"shipment.{kind}",
        summary,
        actor=actor,
        code=shipment.code,
        as_of=at,
        old=before,
        new=changes,
    )
