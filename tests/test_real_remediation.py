"""`sentinel up` with the real CrowdSec and Alertmanager, and a remediation worker that gets killed."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from secops.tests import targets
from tests.faults import ADD_CROWDSEC
from tests.payloads import WARMING, brute_force, minutes_ago, shipment_body, store_body, trace
from tests.product import Product, wait_for


class Relay(BaseHTTPRequestHandler):
    """Stands between Sentinel and CrowdSec, so that a worker can be killed at an exact moment."""

    def do_GET(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        is_write = (self.command, self.path) == ("POST", "/v1/alerts")
        if is_write and self.server.kill_when == "before":
            return self.server.kill()
        answer = httpx.request(
            self.command, self.server.target + self.path, content=body, headers=dict(self.headers), trust_env=False
        )
        if is_write and self.server.kill_when == "after":
            return self.server.kill()
        self.send_response(answer.status_code)
        self.end_headers()
        return self.wfile.write(answer.content)

    do_POST = do_DELETE = do_GET  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def product():
    targets.program("usr/bin/crowdsec")
    with Product() as product, ThreadingHTTPServer(("127.0.0.1", 0), Relay) as relay:
        product.add_administrator().start().log_in()
        product.key = product.post("alert-sources/", {"name": "edge", "format": "crowdsec"})["key"]
        with targets.crowdsec(f"{product.url}/api/v1/alerts/intake/", product.key) as crowdsec:
            relay.target, relay.kill_when = crowdsec.url, None
            relay.kill = lambda: product.processes("process remediation")[0].kill()
            threading.Thread(target=relay.serve_forever, daemon=True).start()
            product.run("shell", "-c", ADD_CROWDSEC.format(f"http://127.0.0.1:{relay.server_port}")).check_returncode()
            product.stop()
            product.env |= {"SENTINEL_READ_CROWDSEC": crowdsec.read, "SENTINEL_WRITE_CROWDSEC": crowdsec.write}
            product.crowdsec, product.relay = crowdsec, relay
            yield product.start()
            relay.shutdown()


def approve_the_ban(product, address):
    [approval] = wait_for(lambda: product.get("approvals/?status=pending")["results"])
    assert (approval["action"], approval["target"], product.crowdsec.bans(address)) == ("ban_ip", address, [])
    product.post(f"approvals/{approval['id']}/decision/", {"decision": "approve", "digest": approval["digest"]})
    wait_for(lambda: product.get(f"runs/{approval['run']}/")["status"] == "finished")
    [action] = product.get(f"actions/?run={approval['run']}")["results"]
    return action


def test_failed_logins_become_an_alert_an_approval_a_verified_ban_and_its_undo(product):
    line = (
        f"{time.strftime('%b %d %H:%M:%S')} web-1 sshd[77]: Failed password for clerk from 203.0.113.7 port 4000 ssh2\n"
    )
    with product.crowdsec.auth_log.open("a") as auth_log:
        auth_log.write(line * 7)
    action = approve_the_ban(product, "203.0.113.7")
    assert (action["status"], len(product.crowdsec.bans("203.0.113.7"))) == ("verified", 1)

    product.post(f"containments/{action['id']}/undo/", {"reason": "It was our own test."})
    wait_for(lambda: product.get(f"actions/{action['id']}/")["status"] == "undone")
    assert product.crowdsec.bans("203.0.113.7") == []
    [alert] = product.get("alerts/?source=edge")["results"]
    assert {entity["value"] for entity in alert["entities"]} == {"203.0.113.7", "web-1", "clerk"}
    assert product.run("verify_audit").returncode == 0


def test_only_the_remediation_worker_is_given_the_write_credential(product):
    workers = product.processes("sentinel_site process")

    assert [each.cmdline()[-5] for each in workers if each.environ()["SENTINEL_WRITE_CROWDSEC"]] == ["remediation"]
    assert product.crowdsec.write not in (product.home / "run/stack.conf").read_text()


@pytest.mark.parametrize(
    ("when", "address", "status", "bans"),
    [("before", "203.0.113.8", "unknown", 0), ("after", "203.0.113.9", "verified", 1)],
)
def test_a_worker_killed_on_either_side_of_the_write_never_sends_it_twice(product, when, address, status, bans):
    product.relay.kill_when = when
    product.post("alerts/intake/", brute_force(address), key=product.key)
    action = approve_the_ban(product, address)

    assert (action["status"], len(product.crowdsec.bans(address))) == (status, bans)
    assert action["id"] in [each["id"] for each in product.get("containments/")["results"]]


def test_alertmanagers_own_webhook_is_taken_in(product):
    key = product.post("alert-sources/", {"name": "metrics", "format": "alertmanager"})["key"]
    with targets.alertmanager(f"{product.url}/api/v1/alerts/intake/", key) as alertmanager:
        alertmanager.api.post("alerts", json=[{"labels": {"alertname": "DiskFull", "severity": "info"}}])
        [alert] = wait_for(lambda: product.get("alerts/?source=metrics")["results"])

    assert (alert["title"], alert["severity"]) == ("DiskFull", "info")


def test_a_truck_is_rescued_while_a_storm_waits_on_a_stuck_investigator(product):
    [investigator], left = product.processes("process triage"), minutes_ago(70)
    investigator.suspend()
    try:
        storm = [brute_force(f"2001:db8::{number:x}")[0] for number in range(10_000)]
        assert product.post("alerts/intake/", storm, key=product.key)["created"] == 10_000
        product.post("warehouses/", store_body("NEAR"))
        product.post("shipments/", shipment_body("LOAD", departed_at=left.isoformat()))
        product.post(
            "telemetry/", trace("LOAD", WARMING, start=left), key=product.post("ingest-keys/", {"name": "k"})["key"]
        )

        assert wait_for(lambda: product.get("shipments/LOAD/")["diverted_to"]) == "NEAR"
        assert product.get("runs/?kind=triage&status=queued")["count"] == 4
    finally:
        investigator.resume()
