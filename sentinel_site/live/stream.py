"""What the JSON feed carries."""

import time
from typing import Any

from django.db.models import Max, Q

from audit import visibility
from audit.models import Entry
from sentinel_site.live.feeds import Parts, Topic
from sentinel_site.live.topics import CARGO, SECURITY
from shipments import live_state
from shipments.models import WATCHED, Shipment

LONGEST_TRANSACTION_SECONDS = 120
MOST_AT_ONCE = 5000
STATE_FIELDS = ["journey", "condition", "alarmed", "temp_c", "last_reading_at"]


def topics_for(user: Any) -> list[Topic]:
    kinds = [kind for kind, permission in [("shipment", CARGO), ("alert", SECURITY)] if user.has_perm(permission)]
    events = [Topic(f"{kind} events", NewEvents(kind), [kind]) for kind in kinds]
    return [*events, Topic("states", States(), rest=12)] if "shipment" in kinds else events


class States:
    """Every watched load's state, and once more that of each load whose watch has just ended."""

    def __init__(self) -> None:
        self._watched: set[int] = set()

    def __call__(self) -> Parts:
        loads = live_state.of(Shipment.objects.filter(journey__in=WATCHED))
        before, self._watched = self._watched, {load.id for load in loads}
        if ended := before - self._watched:
            loads += live_state.of(Shipment.objects.filter(pk__in=ended))
        return {
            ("state", load.code): {
                "type": "state",
                "shipment": load.code,
                **{name: getattr(load, name) for name in STATE_FIELDS},
                "position": load.position and load.position._asdict(),
            }
            for load in loads
        }


class NewEvents:
    """Each call gives the audit entries of one kind of subject that were committed since the last."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self._newest: int = Entry.objects.aggregate(newest=Max("id", default=0))["newest"]
        # Ids are not committed in order, so one that was skipped may yet appear.
        self._skipped_at: dict[int, float] = {}

    def __call__(self) -> Parts:
        now = time.monotonic()
        awaited = {pk: at for pk, at in self._skipped_at.items() if now - at < LONGEST_TRANSACTION_SECONDS}
        unseen = Entry.objects.filter(Q(id__gt=self._newest) | Q(id__in=awaited)).order_by("id")
        found = {
            row["id"]: row for row in unseen.values("id", "subject", "at", "actor", "action", "summary")[:MOST_AT_ONCE]
        }
        ours = {pk: row for pk, row in found.items() if row["subject"].startswith(f"{self.kind}:")}
        records = visibility.records_named([row["subject"] for row in ours.values()])

        newest = max([self._newest, *found])
        awaited |= dict.fromkeys(range(self._newest + 1, newest), now)
        self._newest, self._skipped_at = newest, {pk: at for pk, at in awaited.items() if pk not in found}
        return {
            pk: {"type": "event", "shipment": getattr(records.get(row["subject"]), "code", None), **row}
            for pk, row in ours.items()
        }
