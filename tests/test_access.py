"""Every page, API route and socket, for every role and for a stranger. A route with no rule here fails."""

import re
from fnmatch import fnmatch

import pytest
from channels.db import database_sync_to_async
from django.contrib import admin
from django.db import transaction
from django.test import Client
from django.urls import get_resolver, reverse

from audit.models import Entry
from sentinel_site.accounts.roles import ROLES
from sentinel_site.live.consumers import socket_urls
from tests.front_door import call
from tests.sockets import CLOSED_OUT, bearer, cookie, listening
from tests.urls import routes

ADMIN = {"administrator"}
DISPATCHER, QUALITY, ANALYST, APPROVER = ({role, *ADMIN} for role in ("dispatcher", "quality", "analyst", "approver"))
HANDLERS, SECURITY = DISPATCHER | QUALITY, ANALYST | APPROVER
CARGO, STAFF = {"viewer"} | HANDLERS, set(ROLES)
ANYONE, NOBODY = {"stranger", *STAFF}, set()

# The routes' names, who may read them, and who may write to them. None means that the route has no such method.
RULES = [
    ("health api:schema", ANYONE, None),
    ("login forgotten_password password_reset_confirm handover_link", ANYONE, ANYONE),
    ("api:token api:refresh api:revoke", None, ANYONE),
    ("metrics", NOBODY, None),  # Only its own token opens it.
    ("logout api:password", None, STAFF),
    ("account change_password api:me", STAFF, STAFF),
    ("staff", ADMIN, None),
    ("invite person api:user-list api:user-detail first_reading", ADMIN, ADMIN),
    ("issue_link api:user-link api:ingestkey-revoke api:alertsource-revoke", None, ADMIN),
    # These show each person only their own half, which the last test checks.
    ("overview alarms runs audit audit_export api_docs api:entry-list api:dashboard-summary", STAFF, None),
    ("api:notice-list api:run-list api:run-statistics api:approval-list api:action-list", STAFF, None),
    # Cold chain
    ("shipments shipment audit_trail readings download logger_file original quality map stores places", CARGO, None),
    ("api:shipment-detail api:shipment-excursions api:shipment-runs api:shipment-readings", CARGO, None),
    ("api:shipment-routes api:shipment-events api:shipment-alarms api:shipment-audit api:shipment-chart", CARGO, None),
    ("api:shipment-download api:dashboard-urgent api:dashboard-live api:dashboard-events api:place-list", CARGO, None),
    ("api:product-list api:product-detail api:lot-detail api:ingestkey-detail api:notice-detail", CARGO, None),
    ("api:loggerfile-detail api:loggerfile-original api:signature-digest", CARGO, None),
    ("api:shipment-list api:warehouse-list api:warehouse-detail api:hazard-list api:hazard-detail", CARGO, DISPATCHER),
    ("api:device-list", CARGO, DISPATCHER),
    ("api:device-detail api:loggerfile-list", CARGO, HANDLERS),
    ("api:lot-list api:signature-list", CARGO, QUALITY),
    ("api:ingestkey-list", CARGO, ADMIN),
    ("handover api:shipment-handover api:simulation-list", DISPATCHER, None),
    ("new_shipment new_store store simulation", DISPATCHER, DISPATCHER),
    ("depart dock deliver cancel attach detach divert call_off resume instruct", None, DISPATCHER),
    ("add_hazard lift_hazard start_simulator stop_simulator replay", None, DISPATCHER),
    ("api:shipment-depart api:shipment-dock api:shipment-deliver api:shipment-cancel", None, DISPATCHER),
    ("api:shipment-divert api:shipment-recall api:shipment-resume api:shipment-instruct", None, DISPATCHER),
    ("api:shipment-attach api:shipment-detach api:simulation-start api:simulation-stop", None, DISPATCHER),
    ("api:simulation-shipments api:simulation-replay", None, DISPATCHER),
    ("upload answer close_excursion api:loggerfile-answer api:loggerfile-confirm", None, HANDLERS),
    ("api:shipment-close-excursion acknowledge api:notice-acknowledge", None, HANDLERS),
    ("sign", QUALITY, QUALITY),
    # Security. The run, approval and action in the URLs are an investigation's.
    ("security alerts alert alert_audit_trail evidence screenshot containments run", SECURITY, None),
    ("api:alert-list api:alert-detail api:alert-audit api:containment-list api:remediation-policy", SECURITY, None),
    ("api:investigation-detail api:investigation-screenshot", SECURITY, None),
    ("api:run-detail api:approval-detail api:action-detail", SECURITY, None),
    ("api:investigation-list", SECURITY, ANALYST),
    ("investigate close_alert api:alert-close", None, ANALYST),
    ("decide undo stop_remediation resume_remediation api:approval-decision api:containment-undo", None, APPROVER),
    ("api:remediation-stop api:remediation-resume", None, APPROVER),
    ("api:alertsource-list", ADMIN, ADMIN),
    ("api:alertsource-detail", ADMIN, None),
    ("reset_demo demo_*", NOBODY, NOBODY),  # Outside the demo.
]
SOCKETS = {
    "live/alarms/": STAFF,
    "live/home/": STAFF,
    "live/map/": CARGO,
    "live/shipments/<int:pk>/": CARGO,
    "live/simulation/": DISPATCHER,
    "live/security/": SECURITY,
    "live/containments/": SECURITY,
    "live/alerts/<int:pk>/": SECURITY,
    "api/v1/feed/": STAFF,
    "": NOBODY,  # Any other address.
}


def gets_in(client, method, path):
    """Whether the request got past every check of who is asking. None if the route has no such method."""
    with transaction.atomic():
        cookies = client.cookies.copy()
        answer = client.generic(method, path, "{}" if method != "GET" else "", "application/json")
        if answer.streaming:
            b"".join(answer.streaming_content)
        client.cookies.update(cookies)
        transaction.set_rollback(True)
    if answer.status_code == 405:
        return None
    return answer.status_code not in (401, 403, 404) and "login/?next=" not in answer.get("Location", "")


@pytest.fixture
def callers(staff):
    clients = {"stranger": Client()}
    for role in ROLES:
        clients[role] = Client(headers={"Authorization": bearer(staff(role))[1].decode()})
        clients[role].force_login(staff(role))
    return clients


def test_every_route_admits_just_the_roles_in_its_rule(everything, callers):
    wrong = []
    for name, (template, parameters) in routes(get_resolver().url_patterns):
        if name.startswith("admin:"):
            continue
        rule = [rule for names, *rule in RULES if any(fnmatch(name, each) for each in names.split())]
        assert len(rule) == 1, f"{name} needs exactly one rule"
        (readers, writers), path = (
            rule[0],
            "/" + template % {each: everything.value_for(name, each) for each in parameters},
        )
        for method in ("GET", "POST", "PUT", "PATCH", "DELETE"):
            outcomes = {who: gets_in(client, method, path) for who, client in callers.items()}
            admitted = {who for who, outcome in outcomes.items() if outcome}
            if method == "GET":
                is_right = admitted == (readers or NOBODY)
            elif writers is None:  # A page that only shows things does so for any method.
                is_right = admitted <= (NOBODY if name.startswith("api:") else readers)
            else:
                is_right = admitted == writers or (not admitted and (method != "POST" or None in outcomes.values()))
            if not is_right:
                wrong.append((name, method, sorted(admitted)))
    assert wrong == []


def test_every_admin_page_follows_the_models_permissions(everything, callers, staff):
    for name, (template, parameters) in routes(get_resolver().url_patterns):
        if name.startswith("admin:") and name != "admin:login":
            path = "/" + template % {each: {"app_label": "audit", "kind": "csv"}.get(each, 1) for each in parameters}
            assert not gets_in(callers["stranger"], "GET", path) or name == "admin:logout", name
    for model in admin.site._registry:
        options = model._meta
        path = reverse(f"admin:{options.app_label}_{options.model_name}_changelist")
        for role in ROLES:
            may = any(
                staff(role).has_perm(f"{options.app_label}.{verb}_{options.model_name}") for verb in ("view", "change")
            )
            assert gets_in(callers[role], "GET", path) == may, (role, path)
            assert not may or role in {"shipments": CARGO, "secops": SECURITY}.get(options.app_label, ADMIN)
        assert not gets_in(callers["viewer"], "GET", f"{path}add/")
    for role in ROLES:
        for model in ("warehouse", "shipment"):
            assert gets_in(callers[role], "POST", f"/admin/shipments/{model}/import/") == (role in DISPATCHER)
            assert gets_in(callers[role], "GET", f"/admin/shipments/{model}/export.csv") == (role in CARGO)


@pytest.mark.django_db(transaction=True)
async def test_every_socket_admits_just_the_roles_in_its_rule(everything, staff):
    users = {role: await database_sync_to_async(staff)(role) for role in ROLES}
    headers = {"stranger": []} | {role: [await database_sync_to_async(cookie)(user)] for role, user in users.items()}
    for route in (str(each.pattern) for each in socket_urls):
        pk = everything.alert.pk if "alerts" in route else everything.shipment.pk
        admitted = set()
        for who, its_headers in headers.items():
            async with listening("/" + route.replace("<int:pk>", str(pk)), *its_headers) as socket:
                if await socket.receive_output(10) != CLOSED_OUT:
                    admitted.add(who)
        assert admitted == SOCKETS[route], route


def test_neither_half_sees_the_other_on_the_routes_that_they_share(everything, callers):
    shared = [reverse(name) for names, *rule in RULES if rule == [STAFF, None] for name in names.split()]

    def seen_by(role):
        return "".join(callers[role].get(path).getvalue().decode() for path in shared)

    cargo, security = re.compile(r"LOAD|shipment:\d|reroute run"), re.compile(r"(?i)alert[ :]#?\d|block.ip|triage run")
    assert cargo.search(seen_by("viewer"))
    assert security.search(seen_by("analyst"))
    assert [role for role in CARGO - ADMIN if security.search(seen_by(role))] == []
    assert [role for role in SECURITY - ADMIN if cargo.search(seen_by(role))] == []
    assert Entry.objects.filter(subject__startswith="user:").exists()
    assert "user:" not in seen_by("viewer") + seen_by("analyst")


@pytest.mark.django_db(transaction=True)
def test_the_routes_that_django_does_not_serve_admit_no_role(client, staff):
    in_django = {
        "/" + template % dict.fromkeys(names, "") for _, (template, names) in routes(get_resolver().url_patterns)
    }
    documented = client.get("/api/v1/schema/?format=json").json()["paths"]
    for_machines = [path for path in documented if re.sub(r"{\w+}", "", path) not in in_django]
    tokens = [None, *(bearer(staff(role))[1].decode().split()[1] for role in ROLES)]

    assert len(for_machines) == 6
    for path in for_machines:
        assert {call(path.format(token="stl_x").removeprefix("/api/v1/"), key=each)[0] for each in tokens} == {401}
