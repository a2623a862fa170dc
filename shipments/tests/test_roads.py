import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit

import pytest

from agents.models import Run
from shipments.reroute.explanation import explain
from shipments.roads import MOST_WAYPOINTS, Roads
from shipments.rules import travel
from shipments.rules.geometry import Point
from tests.cold_chain import add_store, report
from tests.payloads import WARMING
from tests.workers import work


class Osrm(BaseHTTPRequestHandler):
    """Every trip takes 25 minutes."""

    def do_GET(self):
        stops = [
            [float(each) for each in stop.split(",")] for stop in urlsplit(self.path).path.split("/")[-1].split(";")
        ]
        self.server.asked.append([Point(lat, lng) for lng, lat in stops])
        route = {"distance": 20_000.0, "duration": 1500.0, "geometry": {"coordinates": stops}}
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(json.dumps({"code": "Ok", "routes": [route]}).encode())


@pytest.fixture
def osrm(configure):
    with HTTPServer(("127.0.0.1", 0), Osrm) as server:
        server.asked, server.status = [], 200
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        configure(osrm_url=f"http://127.0.0.1:{server.server_port}")
        yield server
        server.shutdown()


@pytest.mark.parametrize(("status", "decision"), [(200, "continue_route"), (500, "reroute_route")])
def test_the_time_to_the_destination_comes_from_osrm_while_it_answers(shipment, osrm, status, decision):
    osrm.status = status
    add_store("NEAR")
    report(shipment, WARMING)
    work()
    run = Run.objects.get()
    carry_on = explain(run)["rows"][0]

    assert run.decision == decision
    assert carry_on["by_road"] == (carry_on["minutes"] == 25 + 15) == (status == 200)


@pytest.mark.parametrize("waypoints", [4, 100])
def test_the_way_to_the_destination_keeps_to_the_planned_route(osrm, waypoints):
    route, position = [Point(0, index) for index in range(waypoints)], Point(0, 0.5)
    Roads(position, route, []).to_destination()
    [stops] = osrm.asked

    assert (stops[0], stops[-1]) == (position, route[-1])
    assert 2 < len(stops) <= MOST_WAYPOINTS + 1
    assert set(stops[1:]) <= set(route[1:])


@pytest.mark.parametrize(("store", "minutes"), [(Point(0, 1.3), 46), (Point(0, 0.7), 0), (Point(0.3, 1), 0)])
def test_only_a_store_ahead_comes_nearer(store, minutes):
    nearing = travel.nearing_minutes(store, ahead=[Point(0, 1), Point(0, 4)], road_kmh=50)

    assert nearing == pytest.approx(minutes, abs=2)
