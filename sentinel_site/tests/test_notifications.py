from datetime import timedelta

import pytest
from django.contrib.auth.models import Group
from django.core.exceptions import ValidationError
from django.utils import timezone

from audit import changes, log
from secops.models import Integration
from secops.tests.desk import decide, investigate, receive
from sentinel_site.accounts.models import User
from sentinel_site.config import Config
from sentinel_site.notifications import delivery, notices, views
from sentinel_site.notifications.models import Channel, Event, Message, Notice
from shipments.simulator import fleet
from shipments.telemetry import health
from tests.cold_chain import add_shipment, add_store, report
from tests.mailbox import smtp_server
from tests.payloads import WARMING, brute_force
from tests.workers import work


@pytest.fixture
def mailbox(vaccine, staff):
    with smtp_server() as mailbox:
        for role in ("dispatcher", "quality", "approver", "administrator"):
            User.objects.filter(pk=staff(role).pk).update(email=f"{role}@example.org")
            changes.save(
                Channel(name=f"{role} mail", role=Group.objects.get(name=role), url=mailbox.url), actor="tester"
            )
        yield mailbox


@pytest.fixture
def told_after(mailbox, monkeypatch):
    """Moves the clock on, does what the worker would, and returns the new mail."""
    clock = timezone.now

    def run(minutes=0):
        monkeypatch.setattr(timezone, "now", lambda: clock() + timedelta(minutes=minutes))
        delivery.escalate()
        delivery.deliver()
        return sorted(
            (mail["To"].partition("@")[0], mail["Subject"]) for mail in [mailbox.pop() for _ in list(mailbox)]
        )

    return run


def test_each_event_reaches_its_role(told_after):
    report(add_shipment("WARM"), WARMING)
    report(add_shipment("FROZEN", left_minutes_ago=500), [-2] * 13)
    work()
    add_store("NEAR")
    report(add_shipment("SAVED"), WARMING)
    work()
    health.review_trackers()

    assert told_after() == [
        ("dispatcher", "Diversion: SAVED"),
        ("dispatcher", "Excursion: FROZEN"),
        ("dispatcher", "Excursion: SAVED"),
        ("dispatcher", "Excursion: WARM"),
        ("dispatcher", "No usable store: WARM"),
        ("dispatcher", "Silent tracker: FROZEN"),
        ("quality", "Cargo on hold: FROZEN"),
    ]


def test_an_alarm_escalates_and_repeats_until_it_is_acknowledged(told_after, api_as):
    shipment = add_shipment()
    report(shipment, [9])

    assert [[role for role, _ in told_after(minutes)] for minutes in (0, 14, 16, 30, 77)] == [
        ["dispatcher"],
        [],
        ["administrator"],
        [],
        ["administrator", "dispatcher"],
    ]
    url = f"/api/v1/notices/{Notice.objects.get().pk}/acknowledge/"
    attempts = [
        ("analyst", "Hm."),
        ("viewer", "Hm."),
        ("dispatcher", ""),
        ("dispatcher", "Called the driver."),
        ("quality", "Me too."),
    ]
    assert [api_as(role).post(url, {"comment": text}).status_code for role, text in attempts] == [
        404,
        403,
        400,
        200,
        409,
    ]
    assert told_after(500) == []
    assert log.trail(shipment).get(action="alarm.acknowledged").actor == "dispatcher"


def test_a_flapping_sensor_sends_one_alarm(told_after):
    shipment = add_shipment(left_minutes_ago=600)
    for step, temp in enumerate(([8.1] + [7.9] * 8) * 5):
        report(shipment, [temp], from_minute=5 * step)

    assert log.trail(shipment).filter(action="excursion.opened").count() == 5
    assert told_after() == [("dispatcher", "Excursion: LOAD")]


def test_an_acknowledged_alarm_does_not_swallow_the_next(told_after):
    shipment = add_shipment(left_minutes_ago=600)
    report(shipment, [8.2] + [5] * 10)
    notices.acknowledge(Notice.objects.get(), comment="A blip.", actor="tester")
    report(shipment, [40], from_minute=55)

    assert (told_after(), told_after(11)) == ([], [("dispatcher", "Excursion: LOAD")])


def test_each_silent_tracker_has_its_own_alarm(told_after):
    add_shipment(devices=["A", "B"])
    health.review_trackers()

    assert told_after() == [("dispatcher", "Silent tracker: LOAD")] * 2


def test_a_failed_delivery_is_visible_and_retried(told_after, mailbox, client, staff):
    report(add_shipment(), [9])
    mailbox.down = True
    assert told_after() == []
    client.force_login(staff("viewer"))
    assert "Pending, tried 1" in client.get("/alarms/").text

    mailbox.down = False
    assert told_after(1) == [("dispatcher", "Excursion: LOAD")]
    assert Message.objects.values_list("status", "attempts").get() == ("sent", 2)


def test_a_worker_that_dies_while_sending_loses_nothing(told_after, monkeypatch):
    report(add_shipment(), [9])
    with monkeypatch.context() as dying:
        dying.setattr(delivery, "send", lambda *_, **__: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            told_after()

    assert told_after(1) == [("dispatcher", "Excursion: LOAD")]


def test_a_pending_approval_rings_until_it_is_decided_and_only_for_security_roles(told_after, staff, api_as):
    Integration.objects.create(
        slug="crowdsec", name="CrowdSec", kind="crowdsec", url="http://127.0.0.1:1", may_act=True
    )
    run = investigate(receive("crowdsec", brute_force()).pk)
    assert [role for role, _ in told_after()] == ["approver"]
    assert [api_as(role).get("/api/v1/notices/").json()["count"] for role in ("dispatcher", "approver")] == [0, 1]

    decide(run, staff("approver"))
    work()  # With no credential, nothing is sent.
    assert told_after(20) == []
    log.record(run.subject, "action.unknown", "It may have been sent.", approval=run.approvals.get().pk)
    assert [subject.partition(":")[0] for _, subject in told_after(21)] == ["Action of unknown outcome"]


def test_a_simulation_tells_nobody_outside_the_app(told_after):
    fleet.add_truck(scenario="dead_compressor", seed=1, actor="tester")
    while not Notice.objects.exists():
        fleet.tick()

    assert told_after(30) == []


def test_a_channels_url_is_checked_and_kept_out_of_the_log_and_the_admin(mailbox, client, staff):
    channel = Channel.objects.first()
    client.force_login(staff("administrator"))

    assert (
        "mailto"
        not in log.trail(channel).get().details_json
        + client.get(f"/admin/notifications/channel/{channel.pk}/change/").text
    )
    with pytest.raises(ValidationError, match="does not understand"):
        Channel(name="Bad", role=channel.role, url="carrier-pigeon").full_clean()


def test_the_store_and_the_driver_are_each_sent_their_own_link(mailbox, configure, client, api):
    configure(public_url=Config(public_url="https://sentinel.example.org/").public_url)
    Channel.objects.update(active=False)
    changes.save(Channel(name="Links", url=mailbox.url), actor="tester")
    add_store("NEAR", contact="store@example.org")
    shipment = add_shipment()
    api.post("/api/v1/shipments/LOAD/instruct/", {"driver_contact": "driver@example.org"})
    report(shipment, WARMING)
    work()
    delivery.deliver()

    links = {
        mail["To"]: mail.get_body(["plain"]).get_content().split("sentinel.example.org")[1].strip() for mail in mailbox
    }
    assert "Can you take this load?" in client.get(links["store@example.org"]).text
    assert "Can you drive to this store?" in client.get(links["driver@example.org"]).text


def test_a_warming_load_is_told_and_shown_ahead_of_silent_trackers(mailbox):
    for number in range(5):
        add_shipment(f"QUIET{number}")
    health.review_trackers()
    delivery.escalate()
    report(add_shipment("WARM"), [5] * 14 + [9])
    add_shipment("LATER")
    health.review_trackers()
    delivery.escalate()
    delivery.deliver()

    assert [mail["Subject"].partition(":")[0] for mail in mailbox] == ["Excursion"] + ["Silent tracker"] * 6
    shown = views.panels(list(Event))["unanswered"]
    assert shown.index("WARM") < shown.index("LATER")
