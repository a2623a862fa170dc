import hashlib
import hmac
import json
from datetime import timedelta
from time import sleep
from types import SimpleNamespace

import pytest
from django.core.management import call_command
from django.utils import timezone

from agents.models import Run
from audit import log, machines
from secops import investigations
from secops.intake import episodes
from secops.models import Alert, Delivery
from secops.tests.desk import add_source, receive
from tests.front_door import call
from tests.payloads import brute_force
from tests.racing import race
from tests.workers import work

pytestmark = pytest.mark.django_db


def prometheus(*alerts, started="2027-01-04T09:00:00Z"):
    return {
        "status": "firing",
        "alerts": [
            {"status": status, "labels": {"alertname": "Down", "instance": host}, "startsAt": started}
            for host, status in alerts
        ],
    }


def states():
    return [(alert.entities[0]["value"], alert.status) for alert in Alert.objects.all()]


@pytest.fixture
def post(transactional_db):
    def send(source, body, **headers):
        status, content = call("alerts/intake/", body, key=source.key, headers={"Accept": "text/plain", **headers})
        return SimpleNamespace(status_code=status, json=lambda: content)

    return send


def test_a_source_posts_with_its_own_key_and_the_raw_payload_is_kept(api, post):
    made = api.post("/api/v1/alert-sources/", {"name": "edge", "format": "crowdsec"}).json()
    source = type("Source", (), {"key": made["key"]})

    assert [post(source, brute_force()).json()["created"] for _ in range(2)] == [1, 0]
    [alert] = api.get("/api/v1/alerts/?source=edge").json()["results"]
    assert (alert["severity"], alert["status"], alert["events"]) == ("medium", "open", 6)
    assert alert["entities"][0] == {"kind": "ip", "value": "203.0.113.9"}
    assert json.loads(bytes(Delivery.objects.first().body)) == brute_force()
    assert Run.objects.count() == 1

    api.post(f"/api/v1/alert-sources/{made['id']}/revoke/")
    sleep(machines.KEY_TRUSTED_SECONDS)
    assert post(source, brute_force()).status_code == 401


@pytest.mark.parametrize(
    ("body", "cause"),
    [(b"", "empty"), (b"<xml>", "not JSON"), (b'{"a": 1}', "no `scenario`"), (b"[" * 99_999, "not JSON")],
)
def test_an_unreadable_payload_gets_its_cause_and_an_administrator_can_see_it(post, client, staff, body, cause):
    answer = post(add_source("crowdsec"), body)
    assert answer.status_code == 400
    assert cause in answer.json()["detail"]

    client.force_login(staff("administrator"))
    assert cause in client.get("/admin/secops/delivery/?unreadable=yes").text


def test_text_that_a_database_would_refuse_is_still_stored(post):
    body = b'{"rule": "a\\u0000b\\ud800", "n": NaN, "big": 1e999, "\\u0000": 1, "output": "password=hunter2"}'

    assert post(add_source("falco"), body).status_code == 200
    assert Alert.objects.get().title == "a\ufffdb?"
    assert "hunter2" not in str(Alert.objects.values())


@pytest.mark.parametrize("timestamp", ["", "1799000000"])
def test_grafanas_signature_is_required_when_the_source_has_a_secret(post, timestamp):
    source, body = add_source("grafana", secret="shared-secret"), json.dumps(prometheus(("a", "firing"))).encode()
    signature = hmac.new(b"shared-secret", (f"{timestamp}:".encode() if timestamp else b"") + body, hashlib.sha256)
    headers = {"X-Grafana-Alerting-Signature": signature.hexdigest(), "X-Grafana-Alerting-Timestamp": timestamp}

    assert post(source, body).status_code == post(source, body + b" ", **headers).status_code == 401
    assert post(source, body, **headers).status_code == 200
    assert "shared-secret" not in log.trail(source).get().details_json


def test_one_recovery_resolves_only_its_own_alert_and_a_late_repeat_does_not_revive_it():
    receive("alertmanager", prometheus(("a", "firing"), ("b", "firing")))
    receive("alertmanager", prometheus(("a", "resolved"), ("b", "firing")))
    receive("alertmanager", prometheus(("a", "firing")))
    assert states() == [("a", "resolved"), ("b", "open")]

    receive("alertmanager", prometheus(("a", "firing"), started="2027-01-04T09:20:00Z"))
    assert states()[2:] == [("a", "open")]


def test_an_alert_that_still_fires_well_after_its_resolve_is_open_again():
    for status in ("firing", "resolved"):
        receive("alertmanager", prometheus(("a", status)))
    Alert.objects.update(resolved_at=timezone.now() - timedelta(minutes=5))
    receive("alertmanager", prometheus(("a", "firing")))

    assert states() == [("a", "open")]


def test_a_retried_batch_adds_no_events():
    flows = [
        {
            "event_type": "alert",
            "alert": {"signature": "Scan"},
            "timestamp": "2027-01-04T09:00:00+1700",
            "flow_id": each,
        }
        for each in range(4)
    ]

    assert [receive("suricata", flows).events for _ in range(2)] == [4, 4]


def test_routine_alerts_do_not_use_up_a_critical_ones_turn(configure):
    configure(unasked_runs_per_hour=2)
    add_source("falco", severity_floor=1)
    receive("falco", [{"rule": f"Noise {number}"} for number in range(5)])
    work()
    critical = receive("falco", {"rule": "Rootkit", "priority": "Critical"})

    assert [run.input["alert_id"] == critical.pk for run in Run.objects.all()] == [False, False, True]


def test_a_resolve_with_no_earlier_firing_starts_nothing():
    add_source("alertmanager", severity_floor=1)
    receive("alertmanager", prometheus(("a", "resolved")))

    assert (states(), Run.objects.count()) == ([("a", "resolved")], 0)


def test_without_an_id_an_episode_lasts_while_the_same_rule_and_entities_repeat_within_an_hour():
    for time in ("09:00", "09:50", "10:40", "10:40", "12:00"):
        receive("crowdsec", brute_force(stop_at=f"2027-01-04T{time}:00Z"))
    receive("crowdsec", brute_force("203.0.113.10", stop_at="2027-01-04T12:00:00Z"))

    assert [alert.events for alert in Alert.objects.all()] == [18, 6, 6]


def test_a_closed_alert_does_not_swallow_an_attack_that_goes_on():
    first = receive("crowdsec", brute_force())
    investigations.close(first, verdict="benign", note="", actor="analyst")

    assert receive("crowdsec", brute_force()) == first
    assert receive("crowdsec", brute_force(stop_at="2027-01-04T09:05:00Z")).status == "open"


@pytest.mark.parametrize(("priority", "runs"), [("Warning", 0), ("Error", 1)])
def test_the_floor_decides_what_is_investigated_unasked(priority, runs):
    add_source("falco", severity_floor=4)
    receive("falco", {"rule": "Shell", "priority": priority})

    assert Run.objects.count() == runs


def test_a_storm_is_all_stored_and_starts_a_bounded_number_of_runs_worst_first(configure):
    configure(unasked_runs_per_hour=6)
    add_source("falco", severity_floor=1)
    storm = [{"rule": "Shell", "hostname": f"host-{number}", "priority": "Warning"} for number in range(10_000)]
    storm[17]["priority"] = "Critical"
    receive("falco", storm)
    assert (Alert.objects.count(), Run.objects.count()) == (10_000, 4)
    assert Alert.objects.get(pk=Run.objects.first().input["alert_id"]).entities[0]["value"] == "host-17"

    for _ in range(3):
        work()
        investigations.start_unasked()
    assert set(Run.objects.values_list("queue")) == {("triage",)}
    assert Run.objects.count() == 6
    call_command("verify_audit")


@pytest.mark.django_db(transaction=True)
def test_the_same_payload_from_racing_senders_is_one_alert():
    source = add_source("crowdsec")
    race(*[lambda: episodes.receive(source, json.dumps(brute_force()).encode())] * 6)

    assert (Alert.objects.count(), Delivery.objects.count()) == (1, 6)


def test_requests_that_share_a_transaction_are_answered_as_if_one_after_the_other():
    edge, core = add_source("crowdsec"), add_source("crowdsec", name="core")
    body = json.dumps(brute_force()).encode()
    receipts = episodes.receive_all([(edge, body), (edge, b"<xml>"), (core, body), (edge, body)])

    assert [(each.created, each.repeated, len(each.problems)) for each in receipts] == [
        (1, 0, 0),
        (0, 0, 1),
        (1, 0, 0),
        (0, 1, 0),
    ]
    assert [(alert.source, alert.delivery.source) for alert in Alert.objects.all()] == [(edge, edge), (core, core)]
