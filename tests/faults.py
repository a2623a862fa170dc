"""Breaks the real processes at seeded random moments, under load, and then checks that nothing was lost or repeated."""

import signal
import threading
import time
from collections import Counter
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from itertools import count
from random import Random

import httpx
import psutil
import redis

from secops.tests import targets
from tests.model_server import ModelServer
from tests.payloads import WARMING, brute_force, minutes_ago, shipment_body, store_body, trace
from tests.product import Product, wait_for

ADD_CROWDSEC = "Integration.objects.create(slug='crowdsec', name='CrowdSec', kind='crowdsec', url={!r}, may_act=True)"
KILLED = ["process web", "process reroute", "process triage", "process remediation", "process housekeeping"]
KILLED += ["process beat", "valkey-server", "bin/postgres"]
FAULTS = [*KILLED, "empty valkey", "restart postgres", "kill launcher", "hang model"]
HEALTHY_LOADS = 10
SETTLES_WITHIN_SECONDS = 300
TRANSIENT = (httpx.TransportError, httpx.HTTPStatusError)


class Trial(ExitStack):
    def __enter__(self):
        super().__enter__()
        self.crowdsec, self.model = self.enter_context(targets.crowdsec()), self.enter_context(ModelServer("groq"))
        self.model.otherwise = lambda handler: handler.answer(503, b"{}")
        settings = {
            "GROQ_API_KEY": "a-model-key",
            "GROQ_BASE_URL": self.model.url,
            "NO_PROXY": "127.0.0.1",
            "SENTINEL_MODEL_DEADLINE_SECONDS": "2",
            "SENTINEL_TRIAGE_MAX_SECONDS": "5",
            "SENTINEL_UNASKED_RUNS_PER_HOUR": "100000",
            "SENTINEL_READ_CROWDSEC": self.crowdsec.read,
            "SENTINEL_WRITE_CROWDSEC": self.crowdsec.write,
        }
        self.product = product = self.enter_context(Product(**settings))
        product.add_administrator().start().log_in()
        product.run("shell", "-c", ADD_CROWDSEC.format(self.crowdsec.url)).check_returncode()
        product.post("warehouses/", store_body("NEAR", capacity_units=10**6))
        self.key = product.post("ingest-keys/", {"name": "gateway"})["key"]
        self.source_key = product.post("alert-sources/", {"name": "edge", "format": "crowdsec"})["key"]
        for number in range(HEALTHY_LOADS):
            product.post("shipments/", shipment_body(f"OK{number}", departed_at=minutes_ago(1).isoformat()))
        self.readings, self.trucks, self.addresses, self.approved = [], [], [], set()
        self.statuses, self.stopping = Counter(), threading.Event()
        return self

    def run(self, faults, seed):
        dice, work = (
            Random(seed),
            [(self.post_readings, 0.1), (self.fail_a_truck, 2), (self.raise_an_alert, 3), (self.decide, 1)],
        )
        threads = [threading.Thread(target=self.keep_doing, args=each) for each in work]
        for thread in threads:
            thread.start()
        try:
            # Each kind in turn, in a fresh order for each round, so that even a short trial has them all.
            for fault in [each for _ in range(faults) for each in dice.sample(FAULTS, len(FAULTS))][:faults]:
                time.sleep(dice.uniform(0.5, 5))
                self.cause(fault)
        finally:
            self.stopping.set()
            for thread in threads:
                thread.join()

    def cause(self, fault):
        product = self.product
        if fault == "kill launcher":
            product.launcher.kill()
            product.launcher.wait()
            product.start()
        elif fault == "hang model":
            self.model.script += [lambda handler: self.model.closing.wait(20)] * 4
        elif fault == "empty valkey":
            wait_for(lambda: "broker" not in (failing := product.failing_parts()) and failing != ["web"], 120)
            redis.Redis(unix_socket_path=str(product.home / "sockets/valkey.sock")).flushall()
        else:
            [process] = wait_for(lambda: product.processes("bin/postgres" if "postgres" in fault else fault), 120)[:1]
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGINT) if fault == "restart postgres" else process.kill()

    def keep_doing(self, job, pause):
        for number in count():
            with suppress(*TRANSIENT):
                job(number)
            if self.stopping.wait(pause):
                return

    def call(self, path, body=None, key=None):
        answer = self.product.http.request(
            "GET" if body is None else "POST",
            path,
            json=body,
            headers={"Authorization": f"Bearer {key}"} if key else {},
        )
        self.statuses[answer.status_code] += 1
        if answer.status_code == 401 and not key:  # A long trial outlasts a token.
            with suppress(AssertionError):
                self.product.log_in()
        return answer.raise_for_status().json()

    def insist(self, path, body, key=None):
        """As a gateway would: again and again, until it is acknowledged."""

        def attempt():
            with suppress(*TRANSIENT):
                return self.call(path, body, key)

        return wait_for(attempt, SETTLES_WITHIN_SECONDS)

    def post_readings(self, number):
        at = datetime.now(UTC)
        batch = [each for load in range(HEALTHY_LOADS) for each in trace(f"OK{load}", [5], start=at)]
        assert self.call("telemetry/", batch, self.key)["rejected"] == []
        self.readings.append(at)

    def fail_a_truck(self, number):
        code, left = f"BAD{number}", minutes_ago(70)
        self.call("shipments/", shipment_body(code, departed_at=left.isoformat()))
        self.insist("telemetry/", trace(code, WARMING, start=left), self.key)
        self.trucks.append(code)

    def raise_an_alert(self, number):
        address = f"2001:db8::{number + 1:x}"
        alert = brute_force(address, events=[], stop_at=datetime.now(UTC).isoformat())
        self.insist("alerts/intake/", alert, self.source_key)
        self.addresses.append(address)

    def decide(self, number=None):
        """Two in three are approved."""
        for approval in self.call("approvals/?status=pending")["results"]:
            decision = "approve" if approval["id"] % 3 else "reject"
            self.call(f"approvals/{approval['id']}/decision/", {"decision": decision, "digest": approval["digest"]})
            if decision == "approve":
                self.approved.add(approval["id"])

    def rows(self, path):
        while path:
            page = self.insist(path, None)
            yield from page["results"]
            path = page["next"]

    def is_settled(self):
        with suppress(*TRANSIENT):
            self.decide()
            open_runs = sum(self.call(f"runs/?status={each}")["count"] for each in ("queued", "running", "waiting"))
            untriaged = sum(alert["awaits_triage"] for alert in self.rows("alerts/"))
            undiverted = set(self.trucks) - {each["code"] for each in self.rows("shipments/?journey=rerouted")}
            if not (self.product.failing_parts() or open_runs or untriaged or undiverted):
                return True
        time.sleep(1)
        return False

    def check(self):
        """Returns what the trial covered."""
        wait_for(self.is_settled, SETTLES_WITHIN_SECONDS)
        for load in range(HEALTHY_LOADS):
            stored = self.insist(f"shipments/OK{load}/download/readings.json/", None)
            assert set(self.readings) <= {datetime.fromisoformat(each["at"]) for each in stored}
            assert self.insist(f"shipments/OK{load}/", None)["reading_count"] == len(stored)

        diversions = Counter(each["details"]["code"] for each in self.rows("audit/?action=shipment.rerouted"))
        assert diversions == dict.fromkeys(self.trucks, 1)
        assert sorted(each["entities"][0]["value"] for each in self.rows("alerts/")) == sorted(self.addresses)

        approved = {each["id"]: each["target"] for each in self.rows("approvals/?status=approved")}
        actions = {each["approval"]: each for each in self.rows("actions/")}
        assert self.approved <= approved.keys() == actions.keys()
        outcome = {each["target"]: each["status"] for each in actions.values()}
        allowed = {"verified": [1], "unknown": [0, 1], None: [0]}
        for address in self.addresses:
            assert len(self.crowdsec.bans(address)) in allowed[outcome.get(address)], (address, actions)

        assert "are whole" in self.product.run("verify_audit").stdout
        assert set(self.statuses) <= {200, 201, 401, 503}, self.statuses
        return {
            "acknowledged readings": len(self.readings) * HEALTHY_LOADS,
            "failing trucks": len(self.trucks),
            "alerts": len(self.addresses),
            "actions": dict(Counter(outcome.values())),
            "failed runs": self.insist("runs/?status=failed", None)["count"],
            "answers": dict(self.statuses),
        }
