"""The adapters against the real CrowdSec, OpenLDAP and Alertmanager."""

from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler

import ldap3
import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from agents.models import Action, Approval
from audit.refusals import Refused
from secops import investigations, remediation
from secops.tests import targets
from secops.tests.desk import approve, findings, investigate, look_up, receive
from secops.tests.targets import BASE_DN
from tests.model_server import ModelServer
from tests.payloads import brute_force
from tests.workers import work

CLERK = f"uid=clerk,{BASE_DN}"
LOCK_BY_HAND = {"pwdAccountLockedTime": [(ldap3.MODIFY_REPLACE, ["000001010000Z"])]}
one_model = pytest.mark.parametrize("model", ["anthropic"], indirect=True)


def undo(action, approver):
    remediation.request_undo(action, reason="Over.", user=approver)
    work()
    return Action.objects.last()


@pytest.fixture(scope="module")
def crowdsec():
    with targets.crowdsec() as server:
        yield server


def test_undoing_a_ban_leaves_somebody_elses(crowdsec, integrate, approver):
    integrate("crowdsec", crowdsec.url, crowdsec.read, crowdsec.write)
    action = approve(investigate(receive("crowdsec", brute_force("203.0.113.20")).pk), approver)
    [ban] = crowdsec.bans("203.0.113.20")
    assert (action.status, ban["scenario"], ban["duration"][:4]) == ("verified", f"sentinel/{action.tag}", "3h59")

    crowdsec.cscli("decisions", "add", "--range", "203.0.113.16/29", "--reason", "by hand")
    assert undo(action, approver).status == "verified"
    assert [each["scenario"] for each in crowdsec.bans("203.0.113.20")] == ["by hand"]


def test_a_ban_stands_until_its_minutes_have_run_out(crowdsec, integrate, approver, api):
    integrate("crowdsec", crowdsec.url, crowdsec.read, crowdsec.write)
    action = approve(investigate(receive("crowdsec", brute_force("203.0.113.60")).pk), approver)
    [listed] = api.get("/api/v1/containments/").data["results"]
    assert datetime.fromisoformat(listed["ends_at"]) == action.created_at + timedelta(hours=4)

    for age, count in [(239, 1), (241, 0)]:
        Action.objects.update(created_at=timezone.now() - timedelta(minutes=age))
        assert remediation.standing().count() == count


def test_an_address_that_is_already_banned_is_not_banned_again(crowdsec, integrate):
    integrate("crowdsec", crowdsec.url, crowdsec.read, crowdsec.write)
    crowdsec.cscli("decisions", "add", "--ip", "203.0.113.30")
    run = investigate(receive("crowdsec", brute_force("203.0.113.30")).pk)

    assert (run.decision, run.approvals.count()) == ("true_positive", 0)


def test_the_readers_key_cannot_ban(crowdsec, integrate, approver):
    integrate("crowdsec", crowdsec.url, crowdsec.read, write=crowdsec.read)
    action = approve(investigate(receive("crowdsec", brute_force("203.0.113.40")).pk), approver)

    assert (action.status, crowdsec.bans("203.0.113.40")) == ("failed", [])


@one_model
@pytest.mark.parametrize(("address", "minutes"), [("127.0.0.1", 60), ("0.0.0.0/0", 60), ("203.0.113.50", 10**6)])
def test_what_crowdsec_would_accept_is_still_refused(crowdsec, integrate, model, address, minutes):
    integrate("crowdsec", crowdsec.url, crowdsec.read, crowdsec.write)
    name, content = findings(("crowdsec", "ban_ip", address))
    model.will_call((name, content | {"proposal": content["proposal"] | {"minutes": minutes}}))
    run = investigate(receive("crowdsec", brute_force(address)).pk)

    assert run.report.refusal
    assert (run.approvals.count(), crowdsec.bans("127.0.0.1")) == (0, [])


@pytest.fixture
def directory(integrate):
    with targets.openldap() as server:
        names = {"base_dn": BASE_DN, "reader_dn": f"uid=reader,{BASE_DN}", "writer_dn": f"uid=writer,{BASE_DN}"}
        server.system = integrate("ldap", server.url, "reader-password", "writer-password", start_tls=False, **names)
        yield server


@pytest.fixture
def propose_lock(directory, model):
    def propose(user="clerk"):
        model.will_call(look_up("user", user, "ldap"))
        model.will_call(findings(("ldap", "lock_account", user)))
        return investigate(receive("falco", {"rule": "Shell", "output_fields": {"user.name": user}}).pk)

    return propose


@one_model
def test_a_lock_stops_logins_until_it_is_undone(directory, propose_lock, approver):
    run = propose_lock()
    assert "is not locked" in run.evidence.last().summary
    assert directory.can_log_in("clerk")

    action = approve(run, approver)
    assert (action.status, directory.can_log_in("clerk")) == ("verified", False)
    assert (undo(action, approver).status, directory.can_log_in("clerk")) == ("verified", True)


@one_model
def test_an_account_that_was_already_locked_stays_locked(directory, propose_lock, approver, api):
    run = propose_lock()
    directory.root.modify(CLERK, LOCK_BY_HAND)
    action = approve(run, approver)

    assert (action.status, api.post(f"/api/v1/containments/{action.pk}/undo/", {"reason": "x"}).status_code) == (
        "failed",
        409,
    )
    assert not directory.can_log_in("clerk")


@one_model
def test_a_lock_that_someone_else_has_renewed_is_not_undone(directory, propose_lock, approver):
    action = approve(propose_lock(), approver)
    directory.root.modify(CLERK, LOCK_BY_HAND)

    assert (undo(action, approver).status, directory.can_log_in("clerk")) == ("failed", False)


@one_model
@pytest.mark.parametrize("user", ["cl*", "x)(uid=clerk", "ｃｌｅｒｋ"])  # noqa: RUF001
def test_a_user_name_reaches_no_account_but_its_own(directory, propose_lock, approver, user):
    assert approve(propose_lock(user), approver).status == "failed"
    assert directory.can_log_in("clerk")


def test_a_referral_is_a_failed_lookup_and_not_a_missing_account(directory):
    elsewhere = f"ou=elsewhere,{BASE_DN}"
    assert directory.root.add(elsewhere, ["referral", "extensibleObject"], {"ref": f"{directory.url}/{BASE_DN}"})
    directory.system.options["base_dn"] = elsewhere
    directory.system.save()
    run = investigate(receive("falco", {"rule": "Shell", "output_fields": {"user.name": "clerk"}}).pk)

    assert run.evidence.get(tool="ldap").summary == "The directory answered referral."


@pytest.mark.parametrize(("kind", "action"), [("crowdsec", "ban_ip"), ("alertmanager", "silence_alert")])
def test_a_server_error_before_the_action_is_sent_leaves_no_doubt(integrate, kind, action):
    with ModelServer("groq") as server:
        server.RequestHandlerClass = BaseHTTPRequestHandler  # It answers every request with 501.
        system = integrate(kind, server.url, write="machine:password")
        approval = Approval(target="203.0.113.9", parameters={"minutes": 5, "labels": {}})
        remediator = system.adapter.remedy(action).remediator(system.adapter.access(system, "WRITE"), approval)

        with pytest.raises(Refused, match=r"HTTP 501.* Nothing was sent"):
            remediator.send("tag")


def test_by_default_no_password_goes_to_a_directory_without_tls(directory):
    directory.system.options.pop("start_tls")
    directory.system.save()
    run = investigate(receive("falco", {"rule": "Shell", "output_fields": {"user.name": "clerk"}}).pk)

    assert run.evidence.get(tool="ldap").failed


@pytest.mark.parametrize(("kind", "options"), [("alertmanager", {}), ("grafana", {"prefix": ""})])
def test_a_known_false_alarm_is_silenced_once_and_unsilenced(integrate, approver, kind, options):
    labels = {"alertname": "Noisy", "instance": "web-1:9100"}
    with targets.alertmanager() as server:
        integrate(kind, server.url, **options)
        server.api.post("alerts", json=[{"labels": labels}, {"labels": labels | {"instance": "web-2:9100"}}])
        [firing] = [each for each in server.api.get("alerts").json() if each["labels"] == labels]

        def silenced():
            return [each["labels"] for each in server.api.get("alerts").json() if each["status"]["silencedBy"]]

        earlier = receive(kind, {"alerts": [firing | {"status": "firing", "startsAt": "2026-12-01T00:00:00Z"}]})
        investigations.close(earlier, verdict="false_positive", note="", actor="analyst")
        action = approve(investigate(receive(kind, {"alerts": [firing | {"status": "firing"}]}).pk), approver)
        assert (action.status, silenced()) == ("verified", [labels])
        assert (undo(action, approver).status, silenced()) == ("verified", [])


@pytest.mark.parametrize(
    ("kind", "url", "options"),
    [
        ("crowdsec", "", {}),
        ("crowdsec", "http://me:password@127.0.0.1", {}),
        ("crowdsec", "file:///etc/passwd", {}),
        ("ldap", "ldap://127.0.0.1", {}),
        ("browser", "http://127.0.0.1", {"alow": ["/"]}),
    ],
)
def test_a_badly_configured_integration_is_refused(integrate, kind, url, options):
    with pytest.raises(ValidationError):
        integrate(kind, url, **options)
