"""Moves one simulated truck on, a minute at a time, so that the length of a tick changes nothing."""

from datetime import datetime, timedelta
from random import Random
from typing import Any

from django.conf import settings

from shipments.models import SimulatedTruck
from shipments.rules.geometry import Point, length_km, point_at
from shipments.rules.travel import progress_kmh
from shipments.simulator import physics, world
from shipments.simulator.physics import Reefer, Weather
from shipments.simulator.scenarios import SCENARIOS

REPORT_EVERY_MINUTES = 5
FAULT_BEGINS_BETWEEN = (180, 300)
SENSOR_NOISE_C = 0.02
DRIZZLE = 0.08
COLD_ROOM = Weather(severity=0, ambient_c=5)


def drive(truck: SimulatedTruck, *, minutes: int, departed_at: datetime) -> list[dict[str, Any]]:
    """Returns what its tracker reports on the way, in the public payload's form, less the serial."""
    config, scenario, path = settings.ENV, SCENARIOS[truck.scenario], truck.route.points
    healthy = Reefer(config.sim_leak_per_hour, config.sim_cooling_per_hour, config.sim_setpoint_c)
    fault_at, route_km, reports = _dice(truck, "fault").randint(*FAULT_BEGINS_BETWEEN), length_km(path), []

    for _ in range(minutes):
        here, docked = point_at(path, truck.km), truck.km >= route_km
        flooded = world.FLOOD.covers(here)
        rain = scenario.rain_in_ghats if flooded else _dice(truck, truck.minute // 60).uniform(0, DRIZZLE)
        outside = COLD_ROOM if docked else physics.weather(rain=rain, flooded=flooded)
        faulty = not docked and 0 <= truck.minute - fault_at < scenario.fault_minutes
        if truck.minute % REPORT_EVERY_MINUTES == 0 and not (faulty and scenario.silences_tracker):
            reports.append(_report(truck, here, outside, departed_at))

        reefer = scenario.fault(healthy) if faulty else healthy
        truck.temp_c = reefer.temp_c_after(1, now_c=truck.temp_c, outside=outside)
        truck.km += progress_kmh(config.truck_speed_kmh, severity=outside.severity if flooded else 0) / 60
        truck.docked_minutes += docked
        truck.minute += 1
    return reports


def _report(truck: SimulatedTruck, here: Point, outside: Weather, departed_at: datetime) -> dict[str, Any]:
    return {
        "at": (departed_at + timedelta(minutes=truck.minute)).isoformat(),
        "temp_c": round(truck.temp_c + _dice(truck, f"noise {truck.minute}").gauss(0, SENSOR_NOISE_C), 2),
        "ambient_c": round(outside.ambient_c, 1),
        "lat": round(here.lat, 5),
        "lng": round(here.lng, 5),
    }


def _dice(truck: SimulatedTruck, purpose: object) -> Random:
    return Random(f"{truck.seed} {purpose}")  # noqa: S311
