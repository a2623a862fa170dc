"""Stores signals as alerts, one for each episode however often it is reported."""

import hashlib
import uuid
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import msgspec
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from audit import log
from audit.canonical import canonical_json, storable
from secops import investigations
from secops.entities import distinct
from secops.intake import payload
from secops.intake.signal import Signal
from secops.models import Alert, AlertSource, AlertStatus, Delivery
from secops.redaction import clean, redact

QUIET_FOR = timedelta(hours=1)
RETRIES_END_AFTER = timedelta(minutes=1)
EVENTS_REMEMBERED = 500
MOST_EVENTS_COUNTED = 10**9


class Receipt(msgspec.Struct):
    created: int = 0
    repeated: int = 0
    problems: list[str] = []


class Arrival(NamedTuple):
    delivery: Delivery
    signal: Signal
    receipt: Receipt


def receive(source: AlertSource, body: bytes) -> Receipt:
    return receive_all([(source, body)])[0]


def receive_all(posted: Sequence[tuple[AlertSource, bytes]]) -> list[Receipt]:
    """Store several requests in one transaction, as if one after the other."""
    deliveries, arrivals, receipts = [], [], []
    for source, body in posted:
        signals, problems = payload.read(body, source.format)
        deliveries.append(Delivery(source=source, body=body, problem=redact("\n".join(problems))))
        receipts.append(Receipt(problems=list(map(storable, problems))))
        arrivals += [Arrival(deliveries[-1], signal, receipts[-1]) for signal in signals]
    with transaction.atomic():
        # One transaction at a time for each source, or two could each begin the same episode.
        sources = AlertSource.objects.filter(pk__in={source.pk for source, _ in posted}).order_by("pk")
        list(sources.select_for_update(no_key=True).values_list("pk"))
        Delivery.objects.bulk_create(deliveries)
        if severities := {alert.severity for alert in _store(arrivals) if alert.awaits_triage}:
            investigations.start_unasked(severities)
    return receipts


def _store(arrivals: list[Arrival]) -> list[Alert]:
    keys = [_episode_key(each.delivery.source, each.signal) for each in arrivals]
    times = [each.signal.at or each.delivery.received_at for each in arrivals]
    episodes = _candidates(
        keys, [each.signal for each in arrivals], since=min(times, default=timezone.now()) - QUIET_FOR
    )
    created: list[Alert] = []
    repeated: dict[int, Alert] = {}
    for (delivery, signal, receipt), key, at in zip(arrivals, keys, times, strict=True):
        if alert := next((each for each in reversed(episodes[key]) if _continues(each, signal, at)), None):
            alert.source = delivery.source
            _repeat(alert, signal, at)
            receipt.repeated += 1
            if alert.pk:
                repeated[alert.pk] = alert
        else:
            created.append(_new_alert(delivery, signal, key, at))
            episodes[key].append(created[-1])
            receipt.created += 1

    Alert.objects.bulk_create(created, batch_size=500)
    log.begin_chains(
        log.Fact(
            alert,
            "alert.received",
            f"Received from {alert.source}: {alert.title}",
            {"entities": alert.entities, "status": alert.status},
        )
        for alert in created
    )
    for alert in repeated.values():
        alert.save(
            update_fields=[
                "status",
                "severity",
                "entities",
                "events",
                "first_at",
                "last_at",
                "awaits_triage",
                "resolved_at",
                "seen",
            ]
        )
    return created


def _episode_key(source: AlertSource, signal: Signal) -> str:
    identity = signal.own_id or [signal.title, sorted({entity.key for entity in signal.entities})]
    return hashlib.sha256(canonical_json([source.pk, identity]).encode()).hexdigest()


def _candidates(keys: list[str], signals: list[Signal], *, since: datetime) -> dict[str, list[Alert]]:
    by_own_id = {key for key, signal in zip(keys, signals, strict=True) if signal.own_id}
    wanted = Q(episode__in=by_own_id) | Q(episode__in=set(keys) - by_own_id, last_at__gte=since)
    episodes = defaultdict(list)
    # Sorted here: asked to sort, the planner walks the whole table in id order while its statistics are stale.
    found = Alert.objects.filter(wanted).order_by().defer("raw").select_for_update(no_key=True)
    for alert in sorted(found, key=lambda each: each.pk):
        episodes[alert.episode].append(alert)
    return episodes


def _continues(alert: Alert, signal: Signal, at: datetime) -> bool:
    if (
        alert.status != AlertStatus.OPEN
        and not signal.resolved
        and _digest(signal) not in alert.seen
        and at > alert.last_at
    ):
        return alert.status == AlertStatus.CLOSED and bool(signal.own_id) and signal.at is not None  # A mere update.
    return bool(signal.own_id) or alert.first_at - QUIET_FOR <= at <= alert.last_at + QUIET_FOR


def _digest(signal: Signal) -> str:
    """Tells a sender's retry from a new event. A message with no time of its own is always new."""
    return hashlib.sha256(repr([signal.raw, signal.at or uuid.uuid4()]).encode()).hexdigest()[:12]


def _repeat(alert: Alert, signal: Signal, at: datetime) -> None:
    if signal.resolved and alert.status == AlertStatus.OPEN and at >= alert.last_at:
        alert.status, alert.awaits_triage, alert.resolved_at = AlertStatus.RESOLVED, False, timezone.now()
        if alert.pk:
            log.record(alert, "alert.resolved", "Its source reports that it is over.")
    elif not signal.resolved and signal.own_id and alert.status == AlertStatus.RESOLVED and _is_past_retries(alert):
        alert.status, alert.awaits_triage = AlertStatus.OPEN, alert.severity >= alert.source.severity_floor
        log.record(alert, "alert.reopened", "Its source reports that it is firing again.")
    if not signal.own_id and (digest := _digest(signal)) not in alert.seen:
        alert.events = min(alert.events + max(1, signal.events), MOST_EVENTS_COUNTED)
        alert.seen = [*alert.seen[-EVENTS_REMEMBERED:], digest]
    if signal.severity > alert.severity:
        crosses_floor = alert.severity < alert.source.severity_floor <= signal.severity
        alert.awaits_triage |= crosses_floor and alert.status == AlertStatus.OPEN
        alert.severity = signal.severity
    alert.entities = msgspec.to_builtins(distinct([*alert.known_entities, *signal.entities]))
    alert.first_at, alert.last_at = min(alert.first_at, at), max(alert.last_at, at)


def _is_past_retries(alert: Alert) -> bool:
    return alert.resolved_at is not None and timezone.now() - alert.resolved_at > RETRIES_END_AFTER


def _new_alert(delivery: Delivery, signal: Signal, key: str, at: datetime) -> Alert:
    return Alert(
        source=delivery.source,
        delivery=delivery,
        episode=key,
        title=redact(signal.title[:1000])[:500],
        description=redact(signal.description[:6000])[:5000],
        severity=signal.severity,
        status=AlertStatus.RESOLVED if signal.resolved else AlertStatus.OPEN,
        entities=msgspec.to_builtins(distinct(signal.entities)),
        labels=clean(signal.labels),
        raw=clean(signal.raw),
        events=min(max(1, signal.events), MOST_EVENTS_COUNTED),
        seen=[_digest(signal)],
        resolved_at=timezone.now() if signal.resolved else None,
        first_at=at,
        last_at=at,
        received_at=timezone.now(),
        awaits_triage=not signal.resolved and signal.severity >= delivery.source.severity_floor,
    )
