"""Which reported positions to believe."""

from msgspec import Struct

from shipments.rules.geometry import KM_PER_DEGREE, Point, distance_km

JUMP_KM = 50
JUMP_KMH = 300
ROAD_KMH = 150


class Fix(Struct, array_like=True, gc=False):
    at: float
    lat: float
    lng: float

    @property
    def point(self) -> Point:
        return Point(self.lat, self.lng)

    def could_follow(self, earlier: "Fix", *, kmh: float = JUMP_KMH) -> bool:
        if (abs(self.lat - earlier.lat) + abs(self.lng - earlier.lng)) * KM_PER_DEGREE <= JUMP_KM:
            return True  # Nearly every fix ends here, without trigonometry.
        return distance_km(self.point, earlier.point) <= max(JUMP_KM, kmh * (self.at - earlier.at) / 3600)


class Dock(Struct, frozen=True, gc=False):
    """A place where reaching it, from `since` on, ends a leg of the journey."""

    lat: float
    lng: float
    radius_km: float
    since: float
    is_store: bool = False

    def reached_by(self, fix: Fix) -> bool:
        return (
            abs(fix.lat - self.lat) * KM_PER_DEGREE <= self.radius_km
            and fix.at >= self.since
            and distance_km(fix.point, Point(self.lat, self.lng)) <= self.radius_km
        )
