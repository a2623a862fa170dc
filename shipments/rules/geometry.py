"""Distances and paths on the globe."""

from collections.abc import Sequence
from itertools import pairwise
from math import asin, cos, radians, sin, sqrt
from typing import NamedTuple

EARTH_RADIUS_KM = 6371.0
KM_PER_DEGREE = radians(EARTH_RADIUS_KM)


class Point(NamedTuple):
    lat: float
    lng: float


Path = Sequence[Point]


def distance_km(a: Point, b: Point) -> float:
    across = cos(radians(a.lat)) * cos(radians(b.lat)) * sin(radians(b.lng - a.lng) / 2) ** 2
    return 2 * EARTH_RADIUS_KM * asin(min(1, sqrt(sin(radians(b.lat - a.lat) / 2) ** 2 + across)))


def length_km(path: Path) -> float:
    return sum(distance_km(a, b) for a, b in pairwise(path))


def between(a: Point, b: Point, share: float) -> Point:
    return Point(a.lat + (b.lat - a.lat) * share, _wrapped(a.lng + _wrapped(b.lng - a.lng) * share))


def point_at(path: Path, km: float) -> Point:
    for a, b in pairwise(path):
        leg_km = distance_km(a, b)
        if km < leg_km:
            return between(a, b, km / leg_km)
        km -= leg_km
    return path[-1]


def beginning(path: Path, km: float) -> list[Point]:
    for index, (a, b) in enumerate(pairwise(path)):
        leg_km = distance_km(a, b)
        if km < leg_km:
            return [*path[: index + 1], between(a, b, km / leg_km)]
        km -= leg_km
    return list(path)


def nearest_leg(path: Path, point: Point) -> int:
    """The index of the waypoint that starts the leg passing closest to a point."""
    return min(range(len(path) - 1), key=lambda leg: distance_km(point, _closest(path[leg], path[leg + 1], point)))


def _closest(a: Point, b: Point, point: Point) -> Point:
    squeeze = cos(radians(point.lat))
    east, north = _wrapped(b.lng - a.lng) * squeeze, b.lat - a.lat
    along = _wrapped(point.lng - a.lng) * squeeze * east + (point.lat - a.lat) * north
    return between(a, b, min(1, max(0, along / (east**2 + north**2)))) if east or north else a


def _wrapped(degrees: float) -> float:
    return degrees if -180 <= degrees <= 180 else (degrees + 180) % 360 - 180
