import uuid
from dataclasses import dataclass
from functools import partial

import pytest

from agents import approvals, runs
from agents.models import Action
from audit import log
from secops.models import Alert, Evidence
from secops.tests.desk import receive
from sentinel_site.notifications.models import Channel, Notice
from shipments import journeys, links
from shipments.loggers import importing
from shipments.models import Excursion, Hazard, IngestKey, Lot, Shipment
from shipments.simulator import fleet
from tests.cold_chain import add_shipment, add_store, reload, report
from tests.payloads import WARMING, brute_force, logger_export
from tests.workers import work


@dataclass
class Everything:
    shipment: Shipment
    alert: Alert
    by_route: dict

    def value_for(self, route, parameter):
        """What to put in a URL, so that it names a record which exists."""
        found = (values[parameter] for word, values in self.by_route.items() if word in route and parameter in values)
        return next(found, "any")


@pytest.fixture
def everything(add_everything):
    return add_everything()


@pytest.fixture
def add_everything(vaccine, staff):
    return partial(one_of_each, vaccine, staff)


def one_of_each(vaccine, staff, number=""):
    store, lot = add_store(f"NEAR{number}"), Lot.objects.create(code=f"LOT{number}", product=vaccine)
    shipment = add_shipment(f"LOAD{number}", lot=lot)
    report(shipment, WARMING)
    work()
    file = importing.upload(
        shipment, name="log.csv", content=logger_export([5] * 9, start=shipment.departed_at), actor="tester"
    )
    simulated, key = fleet.add_truck(scenario="uneventful", actor="tester"), IngestKey(name="gateway")
    key.issue_key(actor="tester")

    alert = receive("crowdsec", brute_force(f"203.0.113.9{number}"))
    run = runs.start_run(kind="triage", about=alert, why="Asked.", alert_id=alert.pk)
    approval = approvals.propose(
        run, action="block_ip", target="203.0.113.9", parameters={}, system="x", system_digest=""
    )
    action = Action.objects.create(approval=approval, tag=uuid.uuid4(), status="verified")
    Evidence.objects.create(run=run, number=1, screenshot=b"png")
    person = staff("viewer", f"someone{number}")
    log.record(person, "user.added", "Saved an account.")

    notice, token = Notice.objects.filter(event="excursion").last(), links.path_for(reload(shipment).diversion, "store")
    channel = Channel.objects.create(name="Chat", role=person.groups.get(), url="json://127.0.0.1")
    notice.messages.create(channel=channel, after_minutes=0)
    held = add_shipment(f"HELD{number}", devices=[])
    journeys.record_delivery(held, actor="tester")
    by_route = {
        "simulator": {"code": simulated.code},
        "replay": {"code": simulated.code},
        "warehouse": {"code": store.code},
        "store": {"code": store.code},
        "lot-": {"code": lot.code},
        "excursion": {"number": Excursion.objects.last().pk},
        "handover": {"token": token.split("/")[2]},
        "download": {"name": "audit.csv"},
        "hazard": {"pk": Hazard.objects.get().pk},
        "ingestkey": {"pk": key.pk},
        "alertsource": {"pk": alert.source_id},
        **{word: {"pk": file.pk} for word in ("logger", "answer", "original")},
        **{word: {"pk": notice.pk} for word in ("notice", "acknowledge")},
        **{word: {"pk": person.pk} for word in ("user", "person", "issue_link")},
        **{word: {"pk": action.pk} for word in ("action", "undo")},
        **{word: {"pk": approval.pk} for word in ("approval", "decide")},
        **{word: {"pk": run.pk} for word in ("run", "investigation")},
        "": {"code": "LOAD", "pk": alert.pk, "run_id": run.pk, "number": 1, "slug": vaccine.slug, "serial": "LOAD"},
    }
    return Everything(shipment, alert, by_route)
