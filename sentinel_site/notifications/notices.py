"""Raises and ends notices from audit entries, in the transaction that wrote the entry."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.dispatch import receiver
from django.utils import timezone

from audit import log, visibility
from audit.models import Entry
from audit.refusals import Refused
from sentinel_site.notifications.models import Channel, Event, Notice
from shipments.models import AlarmKind, Diversion

FLAPPING_WITHIN = timedelta(hours=1)
SECOND_LOOK_AFTER = timedelta(minutes=10)
CAN_FLAP = [Event.EXCURSION, Event.SILENT, Event.SENSOR_FAULT, Event.HAZARD]
ALARM_EVENTS = {
    AlarmKind.NO_STORE: Event.NO_STORE,
    AlarmKind.SILENT: Event.SILENT,
    AlarmKind.UNMONITORED: Event.SILENT,
    AlarmKind.SENSOR_FAULT: Event.SENSOR_FAULT,
    AlarmKind.HAZARD_AHEAD: Event.HAZARD,
}
RAISED_BY = {
    "excursion.opened": Event.EXCURSION,
    "shipment.rerouted": Event.DIVERSION,
    "shipment.called_off": Event.DIVERSION,
    "shipment.held": Event.HOLD,
    "approval.requested": Event.APPROVAL,
    "action.unknown": Event.UNKNOWN_ACTION,
}
ENDED_BY = {
    "signature.made": Event.HOLD,
    "action.undone": Event.UNKNOWN_ACTION,
    **{f"approval.{status}": Event.APPROVAL for status in ("approved", "rejected", "expired", "withdrawn")},
}


@receiver(log.recorded)
def follow_entry(entry: Entry, **_: Any) -> None:
    if entry.action in ("alarm.raised", "alarm.cleared"):
        event = ALARM_EVENTS.get(entry.details["kind"], Event.RESCUE_STUCK)
        (_raise if entry.action == "alarm.raised" else _end)(entry, event)
    elif entry.action.startswith("approval.") and entry.subject.startswith("shipment:"):
        (_raise if entry.action == "approval.requested" else _end)(entry, Event.DIVERSION_REQUEST)
    elif entry.action in RAISED_BY:
        _raise(entry, RAISED_BY[entry.action])
    elif entry.action in ENDED_BY:
        _end(entry, ENDED_BY[entry.action])


def _about(entry: Entry, event: Event) -> Any:
    cause = (
        str(entry.details.get("approval") or entry.details.get("kind") or "")
        + f" {entry.details.get('device_id') or ''}"
    )
    return {"subject": entry.subject, "event": event, "cause": cause}


def _raise(entry: Entry, event: Event) -> None:
    tell_at = entry.at
    if event in CAN_FLAP and (last := Notice.objects.filter(**_about(entry, event)).last()):
        if last.acknowledged_at is None and (last.over_at is None or entry.at - last.over_at < FLAPPING_WITHIN):
            # The same alarm goes on from the step that it had reached.
            Notice.objects.filter(pk=last.pk).update(over_at=None)
            return
        # Someone has only just answered the last one, so this one waits to see whether it lasts.
        if last.acknowledged_at and entry.at - last.acknowledged_at < FLAPPING_WITHIN:
            tell_at += SECOND_LOOK_AFTER
    if not (about := visibility.records_named([entry.subject]).get(entry.subject)):
        return
    notice = Notice.objects.create(
        **_about(entry, event),
        title=f"{AlarmKind(entry.details['kind']).label if entry.action == 'alarm.raised' else event.label}: {about}",
        body=entry.summary,
        link=about.get_absolute_url(),
        simulated=about.simulated,
        raised_at=entry.at,
        due_at=None if about.simulated else tell_at,  # A simulation tells nobody outside the app.
    )
    if entry.action == "shipment.rerouted" and not about.simulated:
        _send_links(notice, about.diversions.select_related("warehouse").latest("id"))


def _send_links(notice: Notice, diversion: Diversion) -> None:
    contacts = {"store": diversion.warehouse.contact, "driver": diversion.shipment.driver_contact}
    for channel in Channel.objects.filter(active=True, role=None) if any(contacts.values()) else ():
        for party, recipient in contacts.items():
            if recipient and channel.reaches(recipient):
                notice.messages.create(
                    channel=channel, recipient=recipient, diversion=diversion, party=party, after_minutes=0
                )


def _end(entry: Entry, event: Event) -> None:
    Notice.objects.filter(**_about(entry, event), over_at=None).update(over_at=entry.at)


def acknowledge(notice: Notice, *, comment: str, actor: log.Actor) -> Notice:
    with transaction.atomic():
        # The chain's lock first, in the order that `follow_entry` takes them.
        log.record(
            notice.subject, "alarm.acknowledged", f"Acknowledged “{notice}”: {comment}", actor=actor, notice=notice.pk
        )
        unanswered = Notice.objects.filter(pk=notice.pk, acknowledged_at=None)
        if not unanswered.update(acknowledged_at=timezone.now(), acknowledged_by=str(actor), comment=comment):
            raise Refused("Someone has already acknowledged it.")
    notice.refresh_from_db()
    return notice
