"""Estimates of the way to a place and the time that it takes. There is no road network behind them."""

from collections.abc import Sequence
from itertools import pairwise
from math import ceil

from msgspec import Struct

from shipments.rules.geometry import Path, Point, between, distance_km, length_km, nearest_leg, point_at

ROAD_KM_PER_KM = 1.15  # Roads wind; the lines between waypoints do not.
LONGEST_DETOUR = 1.4  # A way by the planned route that is longer than this is not the way.
SAMPLE_KM = 5
LOOK_AHEAD_KM = 100


class Zone(Struct, frozen=True):
    """A hazard, as the rules see it."""

    name: str
    kind: str
    centre: Point
    radius_km: float
    severity: float
    closes_roads: bool = False

    def covers(self, point: Point) -> bool:
        return distance_km(self.centre, point) <= self.radius_km


def severity_at(point: Point, zones: Sequence[Zone]) -> float:
    return max((zone.severity for zone in zones if zone.covers(point)), default=0.0)


def progress_kmh(road_kmh: float, *, severity: float) -> float:
    """Speed along the lines between waypoints. The worst hazard halves it."""
    return road_kmh / ROAD_KM_PER_KM * (1 - 0.5 * severity)


def road_km(path: Path) -> float:
    return length_km(path) * ROAD_KM_PER_KM


def rest_of(route: Path, position: Point) -> list[Point]:
    return [position, *route[nearest_leg(route, position) + 1 :]]


def way_to(target: Point, *, position: Point, route: Path) -> list[Point]:
    """Along the planned route, either way, as far as that helps; then straight."""
    here, there = nearest_leg(route, position), nearest_leg(route, target)
    waypoints = route[here + 1 : there + 1] if here <= there else route[there + 1 : here + 1][::-1]
    by_route = [position, *waypoints, target]
    return by_route if length_km(by_route) <= LONGEST_DETOUR * distance_km(position, target) else [position, target]


def driving_minutes(path: Path, *, road_kmh: float, zones: Sequence[Zone]) -> float:
    hours = 0.0
    for a, b in pairwise(path):
        leg_km = distance_km(a, b)
        near = [zone for zone in zones if distance_km(a, zone.centre) <= leg_km + zone.radius_km]
        pieces = max(1, ceil(leg_km / SAMPLE_KM)) if near else 1
        for piece in range(pieces):
            severity = severity_at(between(a, b, (piece + 0.5) / pieces), near)
            hours += leg_km / pieces / progress_kmh(road_kmh, severity=severity)
    return hours * 60


def nearing_minutes(target: Point, *, ahead: Path, road_kmh: float) -> float:
    """For how long a truck that keeps to its route closes on a place nearly as fast as by heading for it."""
    away_km = distance_km(ahead[0], target)
    for km in range(LOOK_AHEAD_KM):
        was_km, away_km = away_km, distance_km(point_at(ahead, km + 1), target)
        if was_km - away_km < 1 / LONGEST_DETOUR:
            break
    return km / progress_kmh(road_kmh, severity=0) * 60


def hazards_ahead(path: Path, zones: Sequence[Zone]) -> list[tuple[Zone, float]]:
    """The zones that a path has yet to enter, nearest first, with the road distance to each."""
    waiting, found, travelled_km = [zone for zone in zones if not zone.covers(path[0])], [], 0.0
    for a, b in pairwise(path):
        leg_km = distance_km(a, b)
        near = [zone for zone in waiting if distance_km(a, zone.centre) <= leg_km + zone.radius_km]
        for km in range(0, ceil(leg_km), 2) if near else ():
            for zone in [each for each in near if each in waiting and each.covers(between(a, b, km / leg_km))]:
                waiting.remove(zone)
                found.append((zone, (travelled_km + km) * ROAD_KM_PER_KM))
        travelled_km += leg_km
    return found


def closure_on(path: Path, zones: Sequence[Zone]) -> Zone | None:
    """A truck that is already inside one is taken to be able to drive out."""
    return next((zone for zone, _ in hazards_ahead(path, [each for each in zones if each.closes_roads])), None)
