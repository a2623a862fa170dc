"""Adding, starting, stopping and ticking simulated trucks. To the rest of Sentinel they are just devices."""

import math
import secrets
from datetime import timedelta

import msgspec
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agents import runs
from audit import log
from audit.refusals import Refused
from shipments import incidents, planning
from shipments.models import WATCHED, Product, Shipment, SimulatedTruck, Speed
from shipments.rules.geometry import distance_km, point_at
from shipments.simulator import world
from shipments.simulator.driving import drive
from shipments.simulator.scenarios import SCENARIOS, Scenario
from shipments.telemetry import payload, storage
from shipments.telemetry.ingest import ingest

EXAMPLE_PRODUCT = "vaccine-2-8"
MOST_TRUCKS = 200
HEAD_START = timedelta(days=3)  # A trip runs faster than the wall clock and must never overtake it.
COOLING_WATCHED_MINUTES = 150
LOADED_AT_C = 6.4
TICKS_AT_A_TIME: dict[str, float] = {Speed.SLOW: 1 / 3, Speed.NORMAL: 1, Speed.FAST: 4}


def on_the_road() -> QuerySet[SimulatedTruck]:
    return SimulatedTruck.objects.filter(finished=False)


def is_running() -> bool:
    return on_the_road().filter(running=True).exists()


def add_truck(*, scenario: str, seed: int | None = None, speed: str = Speed.NORMAL, actor: log.Actor) -> Shipment:
    """Create a new simulated shipment. No existing shipment can be handed to the simulator."""
    product = Product.objects.filter(slug=EXAMPLE_PRODUCT).first()
    if product is None:
        raise Refused(f"The simulator carries the product {EXAMPLE_PRODUCT}, which has been removed.")
    if on_the_road().count() >= MOST_TRUCKS:
        raise Refused(f"The simulator drives at most {MOST_TRUCKS} trucks at once.")
    story, code = SCENARIOS[scenario], f"SIM-{secrets.token_hex(3).upper()}"
    origin, destination = world.HIGHWAY[story.origin], world.HIGHWAY[story.destination]
    seed = secrets.randbelow(10**6) if seed is None else seed
    departed_at = timezone.now().replace(second=0, microsecond=0) - HEAD_START
    draft = Shipment(
        code=code,
        product=product,
        units=400,
        origin_name=story.origin,
        origin_lat=origin.lat,
        origin_lng=origin.lng,
        destination_name=story.destination,
        destination_lat=destination.lat,
        destination_lng=destination.lng,
        simulated=True,
        simulated_now=departed_at,
    )
    with transaction.atomic():
        world.lay_out()
        waypoints = world.towns_between(story.origin, story.destination)
        shipment = planning.plan(draft, serials=[code], waypoints=waypoints, departed_at=departed_at, actor=actor)
        SimulatedTruck.objects.create(
            shipment=shipment, scenario=scenario, seed=seed, speed=speed, temp_c=LOADED_AT_C, route=shipment.route()
        )
        log.record(
            shipment,
            "simulation.added",
            f"Simulating: {story.label.lower()}, seed {seed}.",
            actor=actor,
            scenario=scenario,
            seed=seed,
        )
    return shipment


def story_of(truck: SimulatedTruck) -> Scenario:
    return SCENARIOS[truck.scenario]


def replay(truck: SimulatedTruck, *, actor: log.Actor) -> Shipment:
    """The same trip as a new shipment. The old one keeps its records."""
    return add_truck(scenario=truck.scenario, seed=truck.seed, speed=truck.speed, actor=actor)


def set_running(running: bool, *, only: str | None = None, actor: log.Actor) -> None:
    """For every truck, or `only` for the shipment with that code."""
    trucks, verb = on_the_road().exclude(running=running), "started" if running else "stopped"
    with transaction.atomic():
        if (trucks.filter(shipment__code=only) if only else trucks).update(running=running):
            log.record("simulator", f"simulation.{verb}", f"{only or 'The simulator'} was {verb}.", actor=actor)


def launch_demo_fleet() -> None:
    """The monsoon story and a few other trucks, unless they are still on the road from the last start."""
    for seed, scenario in enumerate(["uneventful", "silent_tracker", "dead_compressor", "monsoon_flood"]):
        if not on_the_road().filter(scenario=scenario).exists():
            add_truck(scenario=scenario, seed=seed, actor=log.SYSTEM)
    set_running(True, actor=log.SYSTEM)


def tick() -> None:
    running = on_the_road().filter(running=True)
    for pk, speed in running.values_list("pk", "speed"):
        # More ticks, not longer ones: a long one would carry a truck far past the reading that should divert it.
        for _ in range(math.ceil(TICKS_AT_A_TIME[speed])):
            with transaction.atomic():
                if truck := running.filter(pk=pk).select_for_update(skip_locked=True).first():
                    _tick(truck)


def _tick(truck: SimulatedTruck) -> None:
    serial = truck.shipment.code
    storage.lock_devices([serial])  # Before the shipment, as ingest does.
    shipment = Shipment.objects.lock(truck.shipment_id)
    if shipment.journey not in WATCHED or not shipment.departed_at or truck.docked_minutes >= COOLING_WATCHED_MINUTES:
        truck.finished = True
        truck.save(update_fields=["finished"])
        return
    _take_any_new_route(truck, shipment)

    tick_minutes = math.ceil(settings.ENV.sim_tick_minutes * min(1, TICKS_AT_A_TIME[truck.speed]))
    # Time crawls while a decision is open, so that a few real seconds do not cost the load an hour.
    minutes = 1 if runs.has_open_run(shipment, incidents.RUN_KIND) else tick_minutes
    reports = drive(truck, minutes=minutes, departed_at=shipment.departed_at)
    shipment.simulated_now = shipment.departed_at + timedelta(minutes=truck.minute)
    truck.finished = shipment.simulated_now >= timezone.now()
    truck.save()
    shipment.save(update_fields=["simulated_now"])

    body = msgspec.json.encode([{"device": serial, **report} for report in reports])
    batch = payload.parse(body, now=shipment.now.timestamp())
    batch.simulated = True
    ingest([batch])


def _take_any_new_route(truck: SimulatedTruck, shipment: Shipment) -> None:
    route = shipment.route()
    if route.pk != truck.route_id:
        # The new route starts at the last reported position, which the truck has since left.
        here = point_at(truck.route.points, truck.km)
        truck.route, truck.km = route, distance_km(route.points[0], here)
