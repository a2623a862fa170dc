"""Puts the demo's console, alerts and integration in place, and back as they were."""

import hashlib
import secrets
from datetime import timedelta

import msgspec
from django.db import connection, transaction
from django.utils import timezone

from agents import actions
from agents.models import ActionStatus
from audit import log
from secops import investigations, remediation
from secops.demo_console import world
from secops.models import NEVER, Alert, AlertSource, AlertStatus, ConsoleRecord, Integration, ProtectedTarget

SLUG = "demo"


def environment(url: str) -> dict[str, str]:
    """Fresh credentials for one start. The console is given only a digest of the one that can write."""
    write = secrets.token_urlsafe()
    return {
        "SENTINEL_DEMO_URL": url,
        "SENTINEL_READ_DEMO": secrets.token_urlsafe(),
        "SENTINEL_WRITE_DEMO": write,
        "SENTINEL_DEMO_WRITE_DIGEST": hashlib.sha256(write.encode()).hexdigest(),
    }


@transaction.atomic
def install() -> None:
    """What is already there is kept, so a restart loses nothing."""
    console = {"name": "Mock SOC console", "kind": "demo", "may_act": True}
    Integration.objects.update_or_create(slug=SLUG, defaults={"enabled": True}, create_defaults=console)
    if AlertSource.objects.filter(is_demo=True).exists():
        return
    ProtectedTarget.objects.create(kind="host", pattern="dc-*", reason="every login depends on the domain controllers")
    source = AlertSource(name="Demo SOC", format="ocsf", severity_floor=NEVER, is_demo=True, active=False)
    source.issue_key(actor=log.SYSTEM)
    for number, (title, severity, minutes_ago, entities) in world.ALERTS.items():
        at = timezone.now() - timedelta(minutes=minutes_ago)
        particulars = {"title": title, "severity": severity, "entities": msgspec.to_builtins(entities)}
        alert = source.alerts.create(pk=number, episode=str(number), first_at=at, last_at=at, **particulars)
        log.record(alert, "alert.received", f"Received from {source}: {title}")
    with connection.cursor() as cursor:
        cursor.execute("SELECT setval(pg_get_serial_sequence('secops_alert', 'id'), max(id)) FROM secops_alert")
    _fill_console()


@transaction.atomic
def reset(*, actor: log.Actor) -> None:
    """Reseed the console and reopen its alerts. Past runs stay on the record."""
    why = "The demo was reset."
    for alert in Alert.objects.filter(pk__in=AlertSource.objects.get(is_demo=True).alerts.all()).select_for_update(
        no_key=True
    ):
        investigations.withdraw_proposals(alert, why, actor=actor)
        alert.status = AlertStatus.OPEN
        alert.agent_verdict = alert.person_verdict = alert.closed_by = alert.closing_note = ""
        alert.save()
        log.record(alert, "demo.reset", why, actor=actor)
    for action in remediation.standing():
        if action.approval.system == SLUG:
            actions.settle(action, ActionStatus.UNDONE, why, actor=actor)
    _fill_console()


def _fill_console() -> None:
    now = timezone.now()
    for (kind, name), (facts, lines) in world.RECORDS.items():
        logs = [
            {"at": (now - timedelta(minutes=line["minutes_ago"])).strftime("%Y-%m-%d %H:%M UTC")}
            | {field: value for field, value in line.items() if field != "minutes_ago"}
            for line in lines
        ]
        fresh = {"facts": facts, "logs": logs, "contained_by": "", "writes": 0}
        ConsoleRecord.objects.update_or_create(kind=kind, name=name, defaults=fresh)
