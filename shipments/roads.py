"""The way from a truck to a place: from an OSRM server if one is set and answers, and otherwise an estimate."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import httpx
from django.conf import settings

from shipments.rules import travel
from shipments.rules.geometry import Path, Point

logger = logging.getLogger(__name__)

OSRM_SECONDS = 2
MOST_WAYPOINTS = 25  # Keeps the URL short, and the answer quick.


class Way(NamedTuple):
    path: list[Point]
    km: float
    minutes: float
    by_road: bool


class Roads:
    def __init__(self, position: Point, route: Path, zones: Sequence[travel.Zone]) -> None:
        self.position, self.route, self.zones = position, route, zones
        self._server = settings.ENV.osrm_url.rstrip("/")

    def to(self, target: Point) -> Way:
        estimate = travel.way_to(target, position=self.position, route=self.route)
        return self._by_road([self.position, target]) or self._estimated(estimate)

    def to_destination(self) -> Way:
        """By the waypoints that are left, because the truck keeps to its route even where another is quicker."""
        ahead = travel.rest_of(self.route, self.position)
        stops = [*ahead[: -1 : len(ahead) // MOST_WAYPOINTS + 1], ahead[-1]]
        return self._by_road(stops) or self._estimated(ahead)

    def _estimated(self, path: list[Point]) -> Way:
        return Way(path, travel.road_km(path), self._minutes(path, self.zones), by_road=False)

    def _by_road(self, stops: Path) -> Way | None:
        if self._server:
            try:
                return self._ask_server(stops)
            except (httpx.HTTPError, LookupError, TypeError, ValueError) as error:
                logger.warning("OSRM gave no route (%s), so travel times are estimates.", type(error).__name__)
                self._server = ""  # A rescue waits for one timeout, not one for each store.
        return None

    def _ask_server(self, stops: Path) -> Way:
        places = ";".join(f"{each.lng:.6f},{each.lat:.6f}" for each in stops)  # Longitude first.
        options = {"overview": "simplified", "geometries": "geojson"}
        answer = httpx.get(
            f"{self._server}/route/v1/driving/{places}", params=options, timeout=OSRM_SECONDS, trust_env=False
        )
        route = answer.raise_for_status().json()["routes"][0]
        path = [stops[0], *(Point(float(lat), float(lng)) for lng, lat in route["geometry"]["coordinates"]), stops[-1]]
        slowed_by = self._minutes(path, self.zones) / (self._minutes(path, []) or 1)  # OSRM knows no hazards.
        return Way(path, route["distance"] / 1000, route["duration"] / 60 * max(1, slowed_by), by_road=True)

    def _minutes(self, path: Path, zones: Sequence[travel.Zone]) -> float:
        return travel.driving_minutes(path, road_kmh=settings.ENV.truck_speed_kmh, zones=zones)
