import pytest

from audit import log
from shipments.models import Device, IngestKey, Shipment, Warehouse
from tests.cold_chain import add_shipment, add_store, report
from tests.payloads import MUMBAI, WARMING, minutes_ago, shipment_body, store_body
from tests.workers import work

pytestmark = pytest.mark.usefixtures("vaccine")


def test_a_shipment_is_planned_until_it_departs(api):
    made = api.post("/api/v1/shipments/", shipment_body("A.1", devices=["T1", "T2", "T1"])).json()
    assert (made["journey"], made["devices"], made["origin"]) == ("planned", ["T1", "T2"], MUMBAI)
    assert (made["reading_count"], made["mkt_c"], made["diverted_to"]) == (0, None, None)

    assert api.post("/api/v1/shipments/A.1/depart/").json()["journey"] == "in_transit"
    assert api.post("/api/v1/shipments/A.1/depart/").status_code == 409
    assert api.post("/api/v1/shipments/A.1/cancel/", {"reason": "Recalled."}).json()["journey"] == "cancelled"


@pytest.mark.parametrize(
    "change",
    [
        {"code": "a/b"},
        {"code": "TAKEN"},
        {"product": "ice-cream"},
        {"product": "nul\0"},
        {"units": 0},
        {"origin": MUMBAI | {"lat": 91}},
        {"waypoints": [{"lat": "NaN", "lng": 1}]},
        {"devices": ["TAKEN"]},
        {"devices": ["two words"]},
        {"departed_at": "2026-01-04T09:00:00"},
        {"departed_at": "2999-01-04T09:00:00Z"},
    ],
)
def test_a_bad_shipment_is_refused_by_field_and_leaves_nothing(api, change):
    add_shipment("TAKEN")
    answer = api.post("/api/v1/shipments/", shipment_body("NEW", departed_at=minutes_ago(1).isoformat()) | change)

    assert (answer.status_code, list({name.split(".")[0] for name in answer.data["fields"]})) == (400, list(change))
    assert (Shipment.objects.count(), Device.objects.count()) == (1, 1)


@pytest.mark.parametrize(
    "change",
    [{"min_temp_c": 9}, {"lat": "NaN"}, {"capacity_units": -1}, {"opens_at": "09:00"}, {"time_zone": "../Nowhere"}],
)
def test_a_bad_store_is_refused(api, change):
    assert api.post("/api/v1/warehouses/", store_body("S", **change)).status_code == 400


def test_a_change_to_a_store_is_logged_with_old_and_new_values(api):
    api.post("/api/v1/warehouses/", store_body("S"))
    api.patch("/api/v1/warehouses/S/", {"capacity_units": 5})

    entry = log.trail(Warehouse.objects.get()).last()
    assert (entry.actor, entry.details) == ("administrator", {"changes": {"capacity_units": {"old": 1000, "new": 5}}})


def test_a_key_is_shown_once_and_stored_as_a_digest(api):
    key = api.post("/api/v1/ingest-keys/", {"name": "gateway"}).json()["key"]

    assert IngestKey.presenting([key])[key].name == "gateway"
    for record in (
        api.get("/api/v1/ingest-keys/").json(),
        IngestKey.objects.values().get(),
        log.Entry.objects.values().get(),
    ):
        assert key not in str(record)


def test_a_rescue_can_be_read_back(api, shipment):
    add_store("NEAR")
    report(shipment, WARMING)
    work()

    def rows(name):
        return api.get(f"/api/v1/shipments/LOAD/{name}/").json()["results"]

    assert api.get("/api/v1/shipments/LOAD/").json()["diverted_to"] == "NEAR"
    assert [(each["kind"], each["peak_c"], each["ended_at"]) for each in rows("excursions")] == [("high", 8.3, None)]
    assert [(each["decision"], len(each["steps"])) for each in rows("runs")] == [("reroute_route", 5)]
    assert [each["store"] for each in rows("routes")] == [None, "NEAR"]
    assert [each["kind"] for each in rows("events")] == ["planned", "departed", "at_risk", "rerouted"]
    assert [each["temp_c"] for each in rows("readings")] == WARMING
    assert rows("audit")[-1]["action"] == "run.finished"
    assert rows("alarms") == []


def test_the_list_takes_the_same_queries_however_long(api, django_assert_num_queries):
    for number in range(10):
        report(add_shipment(f"LOAD-{number}"), [5, 5])
    api.get("/api/v1/shipments/")

    with django_assert_num_queries(6):
        assert len(api.get("/api/v1/shipments/").json()["results"]) == 10


@pytest.mark.parametrize(
    ("method", "path", "allowed"),
    [
        ("get", "shipments/LOAD/", {"viewer", "quality", "dispatcher"}),
        ("get", "shipments/LOAD/runs/", {"viewer", "quality", "dispatcher"}),
        ("get", "warehouses/", {"viewer", "quality", "dispatcher"}),
        ("post", "shipments/", {"dispatcher"}),
        ("post", "shipments/LOAD/deliver/", {"dispatcher"}),
        ("post", "warehouses/", {"dispatcher"}),
        ("post", "simulation/stop/", {"dispatcher"}),
        ("post", "simulation/shipments/", {"dispatcher"}),
        ("post", "ingest-keys/", set()),
    ],
)
def test_who_may_call_what(api_as, client, shipment, method, path, allowed):
    roles = ["viewer", "quality", "dispatcher", "analyst", "approver"]

    assert {role for role in roles if getattr(api_as(role), method)(f"/api/v1/{path}").status_code != 403} == allowed
    assert getattr(client, method)(f"/api/v1/{path}").status_code == 401


def test_deeply_nested_json_is_refused(api):
    assert api.post("/api/v1/shipments/", "[" * 100_000, content_type="application/json").status_code == 400
