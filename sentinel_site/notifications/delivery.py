"""Escalation and delivery. Both work from rows with due times, so a crash delays a message but never loses it."""

import logging
import time
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from sentinel_site.accounts.models import User
from sentinel_site.notifications.models import (
    COMES_IN_FLOODS,
    EACH_MEMBER,
    Channel,
    Message,
    MessageStatus,
    Notice,
    Route,
)
from shipments import links
from shipments.models import Diversion

MAX_ATTEMPTS = 10
FIRST_RETRY = timedelta(seconds=30)
WORK_SECONDS = 5  # After which new notices get their turn.
SEND_SECONDS = 25  # Apprise would wait for 60, by when the retry is due and another worker may take it.

logging.getLogger("apprise").propagate = False  # Its messages can quote a URL, and so a token.


def escalate() -> None:
    now = timezone.now()
    with transaction.atomic():
        due = Notice.objects.ringing().filter(due_at__lte=now).floods_last("id")
        for notice in due.select_for_update(skip_locked=True, no_key=True)[:200]:
            _take_step(notice, minutes=int((now - notice.raised_at).total_seconds() // 60))


def _take_step(notice: Notice, *, minutes: int) -> None:
    routes = list(Route.objects.filter(event=notice.event))
    reached = [each for each in routes if each.after_minutes <= minutes]
    # After the last step, everyone is reminded until someone answers.
    due = [each for each in reached if each.after_minutes > notice.told_until_minutes] or reached
    for channel in Channel.objects.filter(active=True, role__in=[each.role_id for each in due]):
        members = User.objects.filter(groups=channel.role_id, is_active=True).exclude(email="")
        for email in set(members.values_list("email", flat=True)) if EACH_MEMBER in channel.url else [""]:
            notice.messages.get_or_create(
                channel=channel, recipient=email, status=MessageStatus.PENDING, defaults={"after_minutes": minutes}
            )
    next_step = min(
        (each.after_minutes for each in routes if each.after_minutes > minutes),
        default=minutes + settings.ENV.remind_minutes,
    )
    notice.told_until_minutes, notice.due_at = minutes, notice.raised_at + timedelta(minutes=next_step)
    notice.save(update_fields=["told_until_minutes", "due_at"])


def deliver() -> None:
    deadline = time.monotonic() + WORK_SECONDS
    while time.monotonic() < deadline and (message := _claim()):
        if _send(message):
            Message.objects.filter(pk=message.pk).update(status=MessageStatus.SENT, sent_at=timezone.now())
            continue
        if message.attempts >= MAX_ATTEMPTS:
            Message.objects.filter(pk=message.pk).update(status=MessageStatus.FAILED)
        # A channel that hangs would otherwise cost every other channel one timeout for each of its messages.
        waiting = Message.objects.filter(
            channel=message.channel_id, recipient=message.recipient, status=MessageStatus.PENDING
        )
        waiting.filter(due_at__lte=timezone.now()).update(due_at=timezone.now() + FIRST_RETRY)


def _claim() -> Message | None:
    """The retry is booked before the attempt, so one that is cut off is made again."""
    with transaction.atomic():
        due = Message.objects.filter(status=MessageStatus.PENDING, due_at__lte=timezone.now())
        due = due.alias(is_flood=Q(notice__event__in=COMES_IN_FLOODS)).order_by("is_flood", "due_at")
        if message := due.select_for_update(skip_locked=True, no_key=True, of=["self"]).first():
            message.due_at = timezone.now() + FIRST_RETRY * 2 ** min(message.attempts, 6)
            message.attempts += 1
            message.save(update_fields=["due_at", "attempts"])
    return message


def _send(message: Message) -> bool:
    title, body = _with_link(message.diversion, message.party) if message.diversion else _for_staff(message)
    return message.channel.active and send(message.channel.url_for(message.recipient), title=title, body=body)


def _for_staff(message: Message) -> tuple[str, str]:
    notice = message.notice
    waited = f"Not acknowledged after {message.after_minutes} min. " * bool(message.after_minutes)
    link = settings.ENV.public_url and f"\n\n{settings.ENV.public_url}{notice.link}"
    return notice.title, f"{waited}{notice.body}{link}"


def _with_link(diversion: Diversion, party: str) -> tuple[str, str]:
    """The page behind the link tells if the diversion has since ended."""
    load, link = diversion.shipment, settings.ENV.public_url + links.path_for(diversion, party)
    ask = f"Can you take {load.units:,} units?" if party == "store" else f"Please drive to {diversion.warehouse}."
    return f"Load {load} is diverted to {diversion.warehouse}", f"{ask} Accept or decline here: {link}"


def send(url: str, *, title: str, body: str) -> bool:
    import apprise  # noqa: PLC0415 - slow to import, and seldom needed outside the worker

    sender = apprise.Apprise()
    return bool(
        sender.add(url)
        and sender.notify(
            title=" ".join(title.split()), body=body, body_format=apprise.NotifyFormat.TEXT, timeout=SEND_SECONDS
        )
    )
