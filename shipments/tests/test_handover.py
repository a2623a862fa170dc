import json
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.test import Client
from django.utils import timezone

from agents import approvals
from agents.models import Approval, Run
from sentinel_site.notifications.models import Notice
from shipments import incidents, journeys, stores
from shipments.models import Hazard
from shipments.rules.geometry import Point
from tests.cold_chain import add_store, reload, report
from tests.payloads import ON_THE_ROAD, WARMING
from tests.product import free_port
from tests.workers import work

URL = "/api/v1/shipments/LOAD/"


@pytest.fixture
def failing(shipment):
    add_store("FIRST", capacity_units=100)
    add_store("SECOND", 17.6)
    report(shipment, WARMING)
    return shipment


@pytest.fixture
def asked(failing, vaccine):
    vaccine.ask_first = True
    vaccine.save()
    work()
    return Approval.objects.get()


def settle(shipment):
    work()
    incidents.start_due_runs()
    work()
    diversion = reload(shipment).diversion
    return diversion and diversion.warehouse.code


@pytest.mark.parametrize(("decision", "store"), [("approve", "FIRST"), ("reject", None)])
def test_an_ask_first_load_is_diverted_only_on_approval(failing, asked, client, staff, decision, store):
    client.force_login(staff("dispatcher"))
    assert (settle(failing), Notice.objects.ringing().filter(event="diversion_request").count()) == (None, 1)
    assert "Divert to FIRST store?" in client.get("/shipments/LOAD/").text

    client.post(f"/approvals/{asked.pk}/", {"decision": decision, "digest": asked.digest})
    report(failing, [8.7], from_minute=72)
    assert (settle(failing), Run.objects.count()) == (store, 1)


def test_an_unanswered_request_is_planned_again(failing, asked, monkeypatch):
    later = timezone.now() + timedelta(minutes=11)
    monkeypatch.setattr(timezone, "now", lambda: later)
    approvals.expire_overdue()

    assert settle(failing) is None
    assert list(Approval.objects.values_list("status", flat=True)) == ["expired", "pending"]


def test_a_dispatcher_overrides_with_a_usable_store_and_a_reason(failing, api):
    work()
    add_store("FULL", capacity_units=1)

    assert api.post(f"{URL}divert/", {"store": "SECOND"}).status_code == 400
    assert api.post(f"{URL}divert/", {"store": "FULL", "reason": "Nearer."}).status_code == 409
    assert settle(failing) == "FIRST"
    assert api.post(f"{URL}divert/", {"store": "SECOND", "reason": "Has a dock."}).json()["diverted_to"] == "SECOND"


def test_the_agent_does_not_undo_a_call_off(failing, api):
    work()
    api.post(f"{URL}recall/", {"reason": "The driver fixed it."})
    report(failing, [8.7], from_minute=72)

    assert (settle(failing), reload(failing).journey) == (None, "in_transit")


def test_resuming_frees_the_stores_room(failing, api):
    work()
    journeys.record_docking(failing, actor="tester")

    assert api.post(f"{URL}resume/", {"reason": "On a new truck."}).json()["journey"] == "in_transit"
    assert "FIRST" in [each.code for each in stores.survey(failing, Point(**ON_THE_ROAD))[0]]


@pytest.fixture
def links(failing, client, staff):
    work()
    client.force_login(staff("dispatcher"))
    return client.get("/shipments/LOAD/handover/").context["links"]


def test_opening_a_link_changes_nothing_and_a_refusal_brings_the_next_store(failing, links):
    phone = Client()
    assert "Can you take this load?" in phone.get(links["store"], {"answer": "decline"}).text
    assert "You have accepted." in phone.post(links["driver"], {"answer": "accept"}, follow=True).text
    assert settle(failing) == "FIRST"

    phone.post(links["store"], {"answer": "decline", "reason": "Power cut."})
    assert settle(failing) == "SECOND"
    phone.post(links["driver"], {"answer": "decline"})  # The old link has no say in the new diversion.
    assert settle(failing) == "SECOND"


def test_an_altered_or_expired_link_is_dead(links, monkeypatch):
    assert Client().get(links["store"].replace("/handover/", "/handover/x")).status_code == 410

    monkeypatch.setattr("shipments.links.LINK_LASTS", timedelta(seconds=-1))
    assert Client().post(links["store"], {"answer": "decline"}).status_code == 410


def test_no_truck_is_sent_into_a_closed_road(failing):
    add_store("BEHIND", 17.95)
    Hazard.objects.create(name="Landslide", kind="other", lat=17.74, lng=74, radius_km=3, severity=1, closes_roads=True)

    assert settle(failing) == "BEHIND"


class Osrm(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked = self.path
        route = {"distance": 20_000.0, "duration": 1500.0, "geometry": {"coordinates": [[74.0, 17.8], [74.05, 17.75]]}}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"code": "Ok", "routes": [route]}).encode())


def test_travel_times_come_from_osrm_and_are_estimates_when_it_is_down(shipment, configure):
    add_store("NEAR")
    with HTTPServer(("127.0.0.1", 0), Osrm) as server:
        threading.Thread(target=server.handle_request).start()
        configure(osrm_url=f"http://127.0.0.1:{server.server_port}")
        [trip], _ = stores.survey(shipment, Point(**ON_THE_ROAD))
    assert server.asked.startswith("/route/v1/driving/74.000000,17.800000;74.000000,17.700000?")
    assert (trip.km, trip.minutes, trip.by_road, trip.path[2]) == (20, 25 + 15, True, Point(17.75, 74.05))

    configure(osrm_url=f"http://127.0.0.1:{free_port()}")
    assert stores.survey(shipment, Point(**ON_THE_ROAD))[0][0].by_road is False


def test_a_stale_page_cannot_call_off_a_later_diversion(failing, client, staff):
    work()
    client.force_login(staff("dispatcher"))
    form = {"reason": "Not needed.", "diversion_id": failing.diversions.get().pk - 1}

    assert "That diversion has ended" in client.post("/shipments/LOAD/call-off/", form, follow=True).text
    assert reload(failing).journey == "rerouted"
