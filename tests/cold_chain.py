"""Sets up and drives the cold chain inside the test process."""

import json
import time
from datetime import timedelta

from shipments import planning
from shipments.models import Product, Shipment, Warehouse
from shipments.telemetry import payload
from shipments.telemetry.ingest import ingest
from tests.payloads import BENGALURU, MUMBAI, minutes_ago, store_body, trace


def add_store(code, *args, **changes):
    return Warehouse.objects.create(**store_body(code, *args, **changes))


def add_shipment(code="LOAD", *, left_minutes_ago=70, devices=None, units=100, origin=MUMBAI, to=BENGALURU, lot=None):
    places = {
        f"{end}_{name}": value
        for end, place in [("origin", origin), ("destination", to)]
        for name, value in place.items()
    }
    draft = Shipment(code=code, product=Product.objects.get(slug="vaccine-2-8"), units=units, lot=lot, **places)
    departed_at = None if left_minutes_ago is None else minutes_ago(left_minutes_ago)
    return planning.plan(draft, serials=[code] if devices is None else devices, departed_at=departed_at, actor="tester")


def post(readings):
    return ingest([payload.parse(json.dumps(readings).encode(), now=time.time())])[0]


def report(shipment, temps, *, from_minute=0, device=None, **extras):
    """Post readings that begin some minutes into the trip."""
    start = shipment.departed_at + timedelta(minutes=from_minute)
    return post(trace(device or shipment.code, temps, start=start, **extras))


def reload(shipment):
    return Shipment.objects.get(pk=shipment.pk)
