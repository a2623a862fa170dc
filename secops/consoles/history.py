"""Sentinel's own record of an entity. Only people's verdicts count as evidence, so the agent never echoes itself."""

from datetime import timedelta

from django.utils import timezone

from secops.consoles.base import Adapter, Hint, Observation, Reader, Stance
from secops.entities import Entity
from secops.models import Alert, Verdict

REMEMBERED = timedelta(days=90)
ALERTS_SHOWN = 10
MANY_ALERTS = 4
STANCES: dict[str, Stance] = {Verdict.FALSE_POSITIVE: "false_alarm", Verdict.BENIGN: "benign"}


class EarlierAlerts(Reader):
    kinds = ("ip", "host", "user", "container", "resource", "alert")
    tells = "Other alerts on the same entity in the last 90 days, with the verdicts that people gave."

    def look_up(self, entity: Entity, alert: Alert) -> Observation:
        others = (
            Alert.objects.filter(entities__contains=[{"kind": entity.kind, "value": entity.value}])
            .filter(received_at__gte=timezone.now() - REMEMBERED, source__is_demo=alert.source.is_demo)
            .exclude(pk=alert.pk)
            .defer("raw")
            .order_by("-id")
        )
        count, judged = others.count(), list(others.exclude(person_verdict="")[:ALERTS_SHOWN])
        hints = [hint for earlier in judged if (hint := _hint(entity, alert, earlier))][:1]
        if entity.acting and entity.is_outsider and count >= MANY_ALERTS and not hints:
            hints.append(Hint(entity, "threat", f"{entity.value} is in {count} other alerts.", weight=2))
        recent = others.values("id", "title", "status", "agent_verdict", "person_verdict", "closing_note")
        summary = f"{entity.value} is in {count} other alert(s)." if count else f"No other alert names {entity.value}."
        return Observation(summary, {"alerts": list(recent[:ALERTS_SHOWN])}, hints=hints)


def _hint(entity: Entity, alert: Alert, earlier: Alert) -> Hint | None:
    verdict = earlier.get_person_verdict_display().lower()
    text = f"{earlier.closed_by} closed {earlier}, also on {entity.value}, as {verdict}."
    if earlier.person_verdict == Verdict.TRUE_POSITIVE:
        # A host or user in a real attack is usually its victim, and says little about the next alert.
        return Hint(entity, "threat", text, weight=2) if entity.is_outsider else None
    # An acquittal carries over only to the same rule on the same entities, not to a new attacker of the same host.
    is_same = earlier.title == alert.title and set(alert.known_entities) <= set(earlier.known_entities)
    stance = STANCES.get(earlier.person_verdict)
    return Hint(entity, stance, text, weight=2) if stance and is_same else None


HISTORY = Adapter("Sentinel's own history", EarlierAlerts, schemes=())
