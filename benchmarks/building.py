"""The records behind `fleet_data`. It runs inside `sentinel shell`."""

import json
from datetime import timedelta
from random import Random

from django.db import connection, transaction
from django.utils import timezone

from audit import changes
from benchmarks.security import event
from secops.intake import episodes
from secops.models import NEVER, AlertSource
from shipments import planning
from shipments.models import Device, Product, Shipment, Warehouse
from shipments.rules.exposure import Sample
from shipments.rules.geometry import Point, between
from shipments.telemetry.ingest import ingest
from shipments.telemetry.payload import Batch
from tests.payloads import store_body

READINGS_EACH = 1000
FROZEN_SHARE = 0.03

dice = Random(1)  # noqa: S311


def fill(shipments: int) -> None:
    """Half as many stores as shipments, and ten times as many alerts."""
    for number in range(shipments // 2):
        changes.save(Warehouse(**store_body(f"S{number}", *_somewhere())), actor="benchmark")
    source = AlertSource(name="history", format="falco", severity_floor=NEVER)
    source.issue_key(actor="benchmark")
    for first in range(0, shipments * 10, 1000):
        episodes.receive(source, json.dumps([event(number) for number in range(first, first + 1000)]).encode())
    for first in range(0, shipments, 50):
        with transaction.atomic():
            ingest([_on_the_road(f"L{number}") for number in range(first, min(shipments, first + 50))])
    connection.cursor().execute("VACUUM ANALYZE")


def _somewhere() -> Point:
    return Point(dice.uniform(10, 28), dice.uniform(73, 84))


def _on_the_road(code: str) -> Batch:
    """A new shipment, and a reading for each minute of its trip so far."""
    origin, destination, left = _somewhere(), _somewhere(), timezone.now() - timedelta(minutes=READINGS_EACH)
    ends = {"origin": origin, "destination": destination}
    places = {
        f"{end}_{name}": value
        for end, point in ends.items()
        for name, value in [("name", f"Town {dice.randrange(3000)}"), *point._asdict().items()]
    }
    # A day's allowed gap keeps the folder usable for that long before every tracker counts as silent.
    Device.objects.create(serial=code, max_gap_minutes=1440)
    draft = Shipment(code=code, product=Product.objects.get(slug="vaccine-2-8"), units=100, **places)
    planning.plan(draft, serials=[code], departed_at=left, actor="benchmark")
    frozen = range(200, 290) if dice.random() < FROZEN_SHARE else ()
    samples = (
        Sample(
            round(left.timestamp()) + 1 + 60 * minute,
            -2 if minute in frozen else round(dice.gauss(5, 0.1), 2),
            34,
            *between(origin, destination, minute / READINGS_EACH / 2),
        )
        for minute in range(READINGS_EACH)
    )
    return Batch([(index, code, sample) for index, sample in enumerate(samples)])
