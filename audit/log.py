"""Writing and reading the audit log."""

from collections.abc import Iterable
from typing import Any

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


def subject_of(thing: models.Model | str) -> str:
    return thing if isinstance(thing, str) else f"{thing._meta.model_name}:{thing.pk}"


def record(about: models.Model | str, action: str, summary: str, /, *, actor: Actor = SYSTEM, **details: Any) -> Entry:
    """Append to a subject's chain. Call it inside the transaction that makes the change, after its row locks."""
    subject = subject_of(about)
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [f"audit:{subject}"])
        sequence, previous_hash = trail(subject).values_list("sequence", "hash").last() or (0, "")
        entry = _sealed(
            Entry(subject=subject, sequence=sequence + 1, previous_hash=previous_hash), actor, action, summary, details
        )
        entry.save()
        recorded.send(Entry, entry=entry)
    return entry


def begin_chains(facts: Iterable[tuple[models.Model, str, str, dict[str, Any]]]) -> None:
    """The first entries of many subjects that this transaction has created, so that nobody else can know them yet."""
    entries = [_sealed(Entry(subject=subject_of(about), sequence=1), SYSTEM, *fact) for about, *fact in facts]  # type: ignore[arg-type]
    if Entry.objects.bulk_create(entries, batch_size=500):
        recorded.send(Entry, entry=entries[-1])


def _sealed(entry: Entry, actor: Actor, action: str, summary: str, details: dict[str, Any]) -> Entry:
    entry.at, entry.actor, entry.action, entry.summary = timezone.now(), str(actor), action, summary
    entry.details_json = canonical_json(details)
    entry.hash = entry.compute_hash()
    return entry


def trail(about: models.Model | str) -> models.QuerySet[Entry]:
    return Entry.objects.filter(subject=subject_of(about)).order_by("sequence")
