import re

import pytest
from django.contrib import admin
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from agents.models import Run
from audit import log
from shipments import charts
from shipments.models import IngestKey, Shipment
from tests.cold_chain import add_shipment, add_store, reload, report
from tests.payloads import WARMING
from tests.workers import work

PAGES = ["/", "/shipments/", "/shipments/LOAD/", "/shipments/LOAD/audit/", "/shipments/LOAD/readings/"]
NEW_SHIPMENT = {
    "code": "NEW", "units": 5, "devices": "T1, T2", "departs_now": "on",
    "origin": "pune", "destination": "Clinic (12.9, 77.5)",
}  # fmt: skip


@pytest.fixture
def rescued(shipment):
    add_store("NEAR", name="<img src=x onerror=alert(1)>")
    report(shipment, WARMING)
    work()
    return shipment


def test_a_viewer_sees_every_page_and_names_stay_text(client, staff, rescued):
    client.force_login(staff("viewer"))
    pages = {path: client.get(path).text for path in [*PAGES, f"/runs/{Run.objects.get().pk}/"]}

    assert [path for path, html in pages.items() if "LOAD" not in html or "<img src=x" in html] == []
    assert "Diverted to &lt;img" in pages["/shipments/LOAD/"]
    assert "Cancel shipment" not in pages["/shipments/LOAD/"]


def test_a_stranger_is_sent_to_log_in_and_an_analyst_sees_no_cargo(client, staff, rescued):
    paths = [*PAGES, f"/runs/{Run.objects.get().pk}/"]
    assert all(client.get(path).url.startswith("/login/") for path in paths)

    client.force_login(staff("analyst"))
    assert [path for path in paths if "LOAD" in client.get(path).text] == []


def test_a_dispatcher_creates_and_delivers_a_shipment(client, staff, vaccine):
    client.force_login(staff("dispatcher"))
    assert client.post("/new-shipment/", NEW_SHIPMENT | {"product": vaccine.pk}).url == "/shipments/NEW/"
    assert (
        "is still with NEW" in client.post("/new-shipment/", NEW_SHIPMENT | {"product": vaccine.pk, "code": "B"}).text
    )

    client.post("/shipments/NEW/deliver/")
    assert "is delivered, so it cannot" in client.post("/shipments/NEW/deliver/", follow=True).text
    assert log.trail(Shipment.objects.get()).get(action="shipment.delivered").actor == "dispatcher"


def test_a_dispatcher_adds_a_simulated_shipment(client, staff, vaccine):
    client.force_login(staff("dispatcher"))

    assert "Simulated" in client.post("/simulation/", {"scenario": "door_open", "speed": "fast"}, follow=True).text


def test_the_overview_reads_no_readings_and_its_queries_do_not_grow(client, staff, rescued):
    client.force_login(staff("viewer"))
    with CaptureQueriesContext(connection) as few:
        client.get("/")
    before = len(few)
    for number in range(10):
        report(add_shipment(f"LOAD-{number}"), WARMING)
    work()
    with CaptureQueriesContext(connection) as many:
        client.get("/")

    assert len(many) == before
    assert "shipments_reading" not in str(many.captured_queries)


def test_a_thinned_chart_keeps_its_peaks_and_shows_its_gaps(long_trip):
    report(long_trip, [5] * 1000 + [30] + [5] * 999 + [None] * 500 + [5, -3, 5], every=0.25)
    [series] = charts.of_shipment(reload(long_trip))["series"]

    assert len(series["temp_c"]) < 820
    assert set(series["temp_c"]) == {5, 30, -3, None}


@pytest.mark.parametrize("model", admin.site._registry, ids=lambda model: model._meta.label)
def test_every_admin_list_and_record_opens(client, staff, rescued, model):
    client.force_login(staff("administrator"))
    url = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")

    assert client.get(url, {"q": "x"}).status_code == client.get(url).status_code == 200
    if record := model.objects.first():
        assert client.get(f"{url}{record.pk}/change/").status_code == 200


def test_the_admin_shows_a_new_key_once(client, staff):
    client.force_login(staff("administrator"))
    page = client.post("/admin/shipments/ingestkey/add/", {"name": "gateway", "active": "on"}, follow=True).text
    key = re.search(r"not shown again: (\S+?)<", page)[1]

    assert IngestKey.presenting([key])
    assert key not in client.get("/admin/shipments/ingestkey/").text
