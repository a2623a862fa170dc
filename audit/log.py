"""Writing and reading the audit log."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from django.contrib.auth.base_user import AbstractBaseUser
from django.contrib.auth.models import AnonymousUser
from django.db import connection, models, transaction
from django.dispatch import Signal
from django.utils import timezone

from audit.canonical import canonical_json
from audit.models import Entry

SYSTEM = "Sentinel (automatic)"  # No user name can contain a space.
Actor = AbstractBaseUser | AnonymousUser | str

# Sent with `entry` inside its transaction, so that what a listener stores commits with it.
recorded = Signal()

_LOCK_CHAINS = "SELECT pg_advisory_xact_lock(hashtextextended('audit:' || name, 0)) FROM unnest(%s::text[]) AS name"
_NEWEST_LINKS = """
    SELECT name, sequence, hash FROM unnest(%s::text[]) AS name,
    LATERAL (SELECT sequence, hash FROM audit_entry WHERE subject = name ORDER BY sequence DESC LIMIT 1) AS newest"""


def subject_of(thing: models.Model | str) -> str:
    return thing if isinstance(thing, str) else f"{thing._meta.model_name}:{thing.pk}"


class Fact(NamedTuple):
    about: models.Model | str
    action: str
    summary: str
    details: dict[str, Any]


def record(about: models.Model | str, action: str, summary: str, /, *, actor: Actor = SYSTEM, **details: Any) -> Entry:
    """Append to a subject's chain. Call it inside the transaction that makes the change, after its row locks."""
    return record_all([Fact(about, action, summary, details)], actor=actor)[0]


def record_all(facts: Sequence[Fact], *, actor: Actor = SYSTEM) -> list[Entry]:
    """One fact for each of several subjects."""
    if not facts:
        return []
    subjects = sorted(subject_of(each.about) for each in facts)
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        cursor.execute(_LOCK_CHAINS, [subjects])
        cursor.execute(_NEWEST_LINKS, [subjects])
        entries = _append(facts, actor, {subject: link for subject, *link in cursor.fetchall()})
        for entry in entries:
            recorded.send(Entry, entry=entry)
    return entries


def begin_chains(facts: Iterable[Fact], *, actor: Actor = SYSTEM) -> None:
    """The first entries of many subjects that this transaction has created, so that nobody else can know them yet.

    `recorded` is sent for the last alone, which is enough to refresh the lists of their kind.
    """
    if entries := _append(facts, actor, {}):
        recorded.send(Entry, entry=entries[-1])


def _append(facts: Iterable[Fact], actor: Actor, newest: Mapping[str, Sequence[Any]]) -> list[Entry]:
    entries = []
    for about, action, summary, details in facts:
        entry = Entry(subject=subject_of(about), at=timezone.now(), actor=str(actor), action=action, summary=summary)
        last_sequence, entry.previous_hash = newest.get(entry.subject, (0, ""))
        entry.sequence, entry.details_json = last_sequence + 1, canonical_json(details)
        entry.hash = entry.compute_hash()
        entries.append(entry)
    return Entry.objects.bulk_create(entries, batch_size=500)


def trail(about: models.Model | str) -> models.QuerySet[Entry]:
    return Entry.objects.filter(subject=subject_of(about)).order_by("sequence")
