"""Shipments, stores and readings for tests, in the forms that the public API takes."""

import json
import time
from datetime import timedelta

from django.utils import timezone

from agents import runner
from agents.models import WORKABLE, Run
from shipments import journeys
from shipments.models import Product, Shipment, Warehouse
from shipments.telemetry import payload
from shipments.telemetry.ingest import ingest

MUMBAI = {"name": "Mumbai", "lat": 19.076, "lng": 72.878}
BENGALURU = {"name": "Bengaluru", "lat": 12.972, "lng": 77.595}
ON_THE_ROAD = {"lat": 17.8, "lng": 74.0}
WARMING = [6.5] * 6 + [6.7, 6.9, 7.1, 7.3, 7.5, 7.7, 7.9, 8.1, 8.3]


def shipment_body(code, **changes):
    body = {"code": code, "product": "vaccine-2-8", "units": 100, "origin": MUMBAI, "destination": BENGALURU}
    return body | {"devices": [code]} | changes


def store_body(code, lat=17.7, lng=74.0, **changes):
    body = {"code": code, "name": f"{code} store", "lat": lat, "lng": lng, "min_temp_c": 2, "max_temp_c": 8}
    return body | {"capacity_units": 1000} | changes


def trace(device, temps, *, start, every=5, **extras):
    """A reading every few minutes from `start`. None is a missed one."""
    times = [start + timedelta(minutes=every * index) for index in range(len(temps))]
    return [
        {"device": device, "at": at.isoformat(), "temp_c": temp, "ambient_c": 34, **ON_THE_ROAD, **extras}
        for at, temp in zip(times, temps, strict=True)
        if temp is not None
    ]


def minutes_ago(minutes):
    return timezone.now().replace(microsecond=0) - timedelta(minutes=minutes)


def add_store(code, *args, **changes):
    return Warehouse.objects.create(**store_body(code, *args, **changes))


def add_shipment(code="LOAD", *, left_minutes_ago=70, devices=None, units=100, to=BENGALURU):
    places = {
        f"{end}_{name}": value
        for end, place in [("origin", MUMBAI), ("destination", to)]
        for name, value in place.items()
    }
    draft = Shipment(code=code, product=Product.objects.get(slug="vaccine-2-8"), units=units, **places)
    departed_at = None if left_minutes_ago is None else minutes_ago(left_minutes_ago)
    return journeys.plan(draft, serials=[code] if devices is None else devices, departed_at=departed_at, actor="tester")


def post(readings):
    return ingest([payload.parse(json.dumps(readings).encode(), now=time.time())])[0]


def report(shipment, temps, *, from_minute=0, device=None, **extras):
    """Post readings that begin some minutes into the trip."""
    start = shipment.departed_at + timedelta(minutes=from_minute)
    return post(trace(device or shipment.code, temps, start=start, **extras))


def reload(shipment):
    return Shipment.objects.get(pk=shipment.pk)


def work():
    """Do what the workers would, for every run that is ready."""
    for run in Run.objects.filter(status__in=WORKABLE):
        runner.advance(run.pk, queue=run.queue)
