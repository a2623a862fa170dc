from tests.cold_chain import add_shipment, add_store, report
from tests.payloads import WARMING, shipment_body
from tests.workers import work


def test_every_error_has_one_shape(api, client, vaccine):
    add_shipment()
    bad = api.post(
        "/api/v1/shipments/", shipment_body("B", origin={"name": "A", "lat": 91, "lng": 0}, devices=["ok", "?"])
    )
    others = [
        client.get("/api/v1/shipments/"),
        client.get("/api/v1/shipments/", headers={"Authorization": "Bearer nonsense"}),
        client.get("/api/v1/nothing/"),
        api.get("/api/v1/shipments/NONE/"),
        api.delete("/api/v1/me/"),
        api.post("/api/v1/shipments/LOAD/depart/"),
    ]

    assert set(bad.json()["fields"]) == {"origin.lat", "devices.1"}
    assert bad.json()["detail"].startswith("origin.lat: Ensure")
    assert [(each.status_code, list(each.json())) for each in others] == [
        (status, ["detail"]) for status in (401, 401, 404, 404, 405, 409)
    ]


def test_only_listed_origins_may_call_the_api(client, db, settings):
    def allowed(path="/api/v1/me/"):
        headers = {"Origin": "https://portal.example", "Access-Control-Request-Method": "GET"}
        return client.options(path, headers=headers).get("Access-Control-Allow-Origin")

    assert allowed() is None
    settings.CORS_ALLOWED_ORIGINS = ["https://portal.example"]
    assert (allowed(), allowed("/login/")) == ("https://portal.example", None)


def test_the_dashboard_puts_the_load_with_least_time_left_first(api, api_as, vaccine):
    add_store("NEAR")
    traces = {"SLOW": WARMING, "FINE": [5] * 15, "QUICK": [6.5] * 5 + [6.5 + step * 0.32 for step in range(1, 11)]}
    for code, temps in traces.items():
        report(add_shipment(code), temps)
    work()

    def codes(path):
        return [each["code"] for each in api.get(f"/api/v1/{path}").data["results"]]

    assert codes("dashboard/urgent/") == ["QUICK", "SLOW"]
    assert codes("shipments/?sort=time_left") == ["QUICK", "SLOW", "FINE"]
    assert codes("shipments/?sort=-time_left") == ["SLOW", "QUICK", "FINE"]
    assert codes("shipments/?q=qui&condition=at_risk") == ["QUICK"]
    assert api.get("/api/v1/dashboard/live/").data["results"][1]["temp_c"] == 5
    assert api.get("/api/v1/warehouses/NEAR/").data["free_units"] == 800
    assert api.get("/api/v1/runs/statistics/").data["results"][0]["runs"] == 2
    summary = api_as("viewer").get("/api/v1/dashboard/summary/").data
    assert (summary["cold_chain"]["diverted"], summary["security"]) == (2, None)


def test_odd_but_well_formed_requests_are_no_server_error(api):
    times = ["2026-10-15T22:13:49+18:48", "0001-01-01T00:00:00+05:00"]

    assert [api.get("/api/v1/audit/", {"until": each}).status_code for each in times] == [200, 400]
    assert api.options("/api/v1/me/password/").status_code == 405
