from typing import Any, Self
from urllib.parse import quote

from django.conf import settings
from django.contrib.auth.models import Group
from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.encoding import punycode

EACH_MEMBER = "{email}"
EACH_PHONE = "{phone}"


class Event(models.TextChoices):
    EXCURSION = "excursion"
    DIVERSION = "diversion"
    DIVERSION_REQUEST = "diversion_request", "A diversion needs approval"
    NO_STORE = "no_store", "No usable store"
    RESCUE_STUCK = "rescue_stuck", "A rescue needs a person"
    HOLD = "hold", "Cargo on hold"
    SILENT = "silent", "Silent tracker"
    SENSOR_FAULT = "sensor_fault", "Sensor fault"
    HAZARD = "hazard", "Hazard ahead"
    APPROVAL = "approval", "Pending approval"
    UNKNOWN_ACTION = "unknown_action", "Action of unknown outcome"


SECURITY_EVENTS = [Event.APPROVAL, Event.UNKNOWN_ACTION]
# One outage or storm can raise thousands of these, and a warming load must not queue behind them.
COMES_IN_FLOODS = [Event.SILENT, Event.HAZARD]


def events_visible_to(user: Any) -> list[Event]:
    sees_cargo, sees_security = user.has_perm("shipments.view_shipment"), user.has_perm("secops.view_alert")
    return [each for each in Event if (sees_security if each in SECURITY_EVENTS else sees_cargo)]


class Channel(models.Model):
    """A way to reach the people who have a role or, without one, stores and drivers."""

    secret_fields = ["url"]

    name = models.CharField(max_length=100)
    role = models.ForeignKey(
        Group,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="+",
        help_text="Leave it empty for a channel that sends stores and drivers their links for a diversion.",
    )
    url = models.CharField(max_length=2000)
    active = models.BooleanField(default=True)

    class Meta:
        ordering = ["id"]
        default_permissions = ["add", "change", "view"]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        import apprise  # noqa: PLC0415 - slow to import, and seldom needed outside the worker

        if not apprise.Apprise().add(
            self.url_for("someone@example.org" if EACH_MEMBER in self.url else "+15555550100")
        ):
            raise ValidationError({"url": "Apprise does not understand this URL."})
        if self.role_id and EACH_PHONE in self.url:
            raise ValidationError({"url": f"{EACH_PHONE} is for stores and drivers. Write staff's numbers out."})
        if not self.role_id and (EACH_MEMBER in self.url) == (EACH_PHONE in self.url):
            raise ValidationError({"url": f"With no role, it needs either {EACH_MEMBER} or {EACH_PHONE} in it."})
        if not self.role_id and not settings.ENV.public_url:
            raise ValidationError("Set SENTINEL_PUBLIC_URL first: the links begin with it.")

    def reaches(self, recipient: str) -> bool:
        return (EACH_MEMBER if "@" in recipient else EACH_PHONE) in self.url

    def url_for(self, recipient: str) -> str:
        name, at, domain = recipient.partition("@")
        address = quote(name + at + punycode(domain), safe="")  # Apprise drops an address that is not ASCII.
        return self.url.replace(EACH_MEMBER, address).replace(EACH_PHONE, address)


class Route(models.Model):
    """Who is told of an event, and after how long without an acknowledgement."""

    event = models.CharField(max_length=20, choices=Event)
    role = models.ForeignKey(Group, models.CASCADE, related_name="+")
    after_minutes = models.PositiveSmallIntegerField(default=0)

    class Meta:
        ordering = ["event", "after_minutes", "id"]
        constraints = [
            models.UniqueConstraint(fields=["event", "role", "after_minutes"], name="a_route_is_listed_once")
        ]

    def __str__(self) -> str:
        return f"{self.get_event_display()} to {self.role} after {self.after_minutes} min"


class NoticeQuerySet(models.QuerySet["Notice"]):
    def ringing(self) -> Self:
        return self.filter(acknowledged_at=None, over_at=None)

    def floods_last(self, *then_by: str) -> Self:
        return self.alias(is_flood=Q(event__in=COMES_IN_FLOODS)).order_by("simulated", "is_flood", *then_by)

    def visible_to(self, user: Any) -> Self:
        return self.filter(event__in=events_visible_to(user))


class Notice(models.Model):
    """Something that a person has to know. It rings until it is acknowledged or its cause is over."""

    event = models.CharField(max_length=20, choices=Event)
    subject = models.CharField(max_length=120)
    cause = models.CharField(max_length=60, blank=True, help_text="Tells apart notices of one event and subject.")
    title = models.CharField(max_length=300)
    body = models.TextField()
    link = models.CharField(max_length=200)
    simulated = models.BooleanField()
    raised_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(null=True, blank=True, help_text="When its next step is taken.")
    told_until_minutes = models.IntegerField(default=-1)
    acknowledged_at = models.DateTimeField(null=True, blank=True)
    acknowledged_by = models.CharField(max_length=200, blank=True)
    comment = models.TextField(blank=True)
    over_at = models.DateTimeField(null=True, blank=True)

    objects = NoticeQuerySet.as_manager()

    class Meta:
        verbose_name = "alarm"
        ordering = ["id"]
        default_permissions = ()
        permissions = [("acknowledge_notice", "Can acknowledge an alarm")]
        indexes = [
            models.Index(fields=["subject", "event"], name="notices_of_subject"),
            models.Index(fields=["due_at"], condition=Q(acknowledged_at=None, over_at=None), name="ringing_notices"),
        ]

    def __str__(self) -> str:
        return self.title


class MessageStatus(models.TextChoices):
    PENDING = "pending"
    SENT = "sent"
    FAILED = "failed"


class Message(models.Model):
    """One notice on its way through one channel."""

    notice = models.ForeignKey(Notice, models.PROTECT, related_name="messages")
    channel = models.ForeignKey(Channel, models.PROTECT, related_name="+")
    recipient = models.CharField(max_length=254, blank=True)
    diversion = models.ForeignKey("shipments.Diversion", models.PROTECT, null=True, blank=True, related_name="messages")
    party = models.CharField(max_length=10, blank=True, help_text="Whose link to the diversion it carries.")
    after_minutes = models.PositiveIntegerField()
    status = models.CharField(max_length=10, choices=MessageStatus, default=MessageStatus.PENDING)
    attempts = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now)
    sent_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["id"]
        default_permissions = ["view"]
        indexes = [models.Index(fields=["due_at"], condition=Q(status="pending"), name="messages_to_send")]

    def __str__(self) -> str:
        return f"{self.channel} {self.recipient}".strip()
