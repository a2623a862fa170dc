from datetime import timedelta

import pytest
from django.utils import timezone

from secops.tests.desk import approve, console_writes, findings, investigate, receive
from tests.workers import work

MARKUP = "<img src=x onerror=alert(1)>"


def test_only_security_roles_see_security_data(console, client, staff, api_as, approver):
    run = investigate()
    approve(run, approver)
    pages = [
        "/security/",
        "/security/alerts/",
        "/security/alerts/1407/",
        "/security/alerts/1407/audit/",
        "/containments/",
    ]
    pages += [f"/security/evidence/{run.pk}/3/", f"/runs/{run.pk}/", "/demo-console/", "/demo-console/host/fin-ws-042/"]
    routes = [
        "alerts/",
        "alerts/1407/",
        "alerts/1407/audit/",
        "investigations/",
        "containments/",
        "runs/",
        "approvals/",
        "actions/",
    ]

    for role, sees in [(None, False), ("dispatcher", False), ("analyst", True), ("approver", True)]:
        if role:
            client.force_login(staff(role))
        api = api_as(role) if role else client
        texts = [client.get(path).text for path in pages] + [api.get(f"/api/v1/{path}").text for path in routes]
        assert ["fin-ws-042" in text for text in texts] == [sees] * len(texts)


def test_an_analyst_cannot_decide_and_an_approver_cannot_investigate(console, client, staff, api_as):
    approval = investigate().approvals.get()
    decision = {"decision": "approve", "digest": approval.digest}
    client.force_login(staff("analyst"))

    assert client.post(f"/approvals/{approval.pk}/", decision).status_code == 403
    assert client.post("/containments/stop/").status_code == 403
    assert api_as("analyst").post(f"/api/v1/approvals/{approval.pk}/decision/", decision).status_code == 403
    assert api_as("analyst").post("/api/v1/remediation/resume/").status_code == 403
    assert api_as("approver").post("/api/v1/investigations/", {"prompt": "#1405"}).status_code == 403
    work()
    assert console_writes() == {}


def test_an_expired_approval_offers_no_buttons(console, client, approver, monkeypatch):
    investigate()
    client.force_login(approver)
    assert 'value="approve"' in client.get("/security/alerts/1407/").text

    later = timezone.now() + timedelta(hours=5)
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert 'value="approve"' not in client.get("/security/alerts/1407/").text


@pytest.mark.parametrize("model", ["anthropic"], indirect=True)
def test_text_from_alerts_and_models_stays_text(db, model, client, staff):
    alert = receive("falco", {"rule": MARKUP, "output": MARKUP, "hostname": MARKUP})
    claims, options = [{"text": MARKUP, "evidence": [1]}], [{"option": MARKUP, "assessment": MARKUP}]
    model.will_call(findings((MARKUP, MARKUP, MARKUP), summary=MARKUP, claims=claims, options=options))
    run = investigate(alert.pk)
    client.force_login(staff("analyst"))

    url = alert.get_absolute_url()
    for path in ["/security/", url, f"{url}audit/", f"/runs/{run.pk}/", f"/security/evidence/{run.pk}/1/"]:
        html = client.get(path).text
        assert (MARKUP in html, "&lt;img" in html) == (False, True)


def test_the_mock_console_is_served_only_in_the_demo(client, staff):
    client.force_login(staff("administrator"))

    assert client.get("/demo-console/").status_code == client.post("/security/reset-demo/").status_code == 404
