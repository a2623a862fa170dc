"""The simulated world: NH-48 from Mumbai to Bengaluru, its invented cold stores, and a flood."""

from typing import Any

from shipments.models import Hazard, Warehouse
from shipments.rules.geometry import Point
from shipments.rules.travel import Zone

HIGHWAY = {
    "Mumbai": Point(19.076, 72.878),
    "Panvel": Point(18.989, 73.117),
    "Lonavala": Point(18.755, 73.407),
    "Pune": Point(18.520, 73.857),
    "Shirwal": Point(18.150, 73.980),
    "Satara": Point(17.686, 74.018),
    "Karad": Point(17.289, 74.182),
    "Kolhapur": Point(16.705, 74.243),
    "Belagavi": Point(15.850, 74.498),
    "Hubballi": Point(15.365, 75.124),
    "Haveri": Point(14.795, 75.404),
    "Davanagere": Point(14.464, 75.922),
    "Chitradurga": Point(14.225, 76.398),
    "Tumakuru": Point(13.341, 77.101),
    "Bengaluru": Point(12.972, 77.595),
}

FLOOD = Zone("Monsoon flooding in the Western Ghats", "flood", Point(17.98, 73.98), radius_km=48, severity=1)

_STORES: list[tuple[str, str, float, float, dict[str, Any]]] = [
    ("PANVEL", "Panvel Pharma Hub", 18.94, 73.16, {}),
    ("PUNE", "Pune Frozen Foods", 18.46, 73.93, {"min_temp_c": -25, "max_temp_c": -15}),
    (
        "BHOR",
        "Bhor Vaccine Depot",
        18.15,
        73.84,
        {"notes": "On high ground. The generator is tested weekly."},
    ),
    ("SHIRWAL", "Shirwal Clinic Store", 18.13, 74.03, {"capacity_units": 50}),
    ("SATARA", "Satara Cold Store", 17.66, 74.09, {"notes": "The approach road floods in heavy rain."}),
    ("KOLHAPUR", "Kolhapur Medical Depot", 16.66, 74.33, {}),
    ("BELAGAVI", "Belagavi Cold Store", 15.90, 74.58, {}),
    ("HUBBALLI", "Hubballi Vaccine Centre", 15.41, 75.20, {}),
    ("HAVERI", "Haveri Cold Store", 14.74, 75.35, {}),
    ("DAVANAGERE", "Davanagere District Store", 14.52, 75.98, {}),
    ("HIRIYUR", "Hiriyur Cold Store", 13.94, 76.70, {}),
    ("TUMAKURU", "Tumakuru Pharma Park", 13.40, 77.16, {}),
]


def towns_between(origin: str, destination: str) -> list[Point]:
    names = list(HIGHWAY)
    first, last = names.index(origin), names.index(destination)
    return [HIGHWAY[name] for name in (names[first + 1 : last] if first < last else names[first - 1 : last : -1])]


def lay_out() -> None:
    """Add the stores and the hazard that a dispatcher could have entered. Real loads ignore them."""
    for code, name, lat, lng, particulars in _STORES:
        usual = {
            "min_temp_c": 2,
            "max_temp_c": 8,
            "capacity_units": 50_000,
            "handling_fee": 40,
            "simulated": True,
        }
        Warehouse.objects.get_or_create(
            code=f"SIM-{code}", defaults={"name": name, "lat": lat, "lng": lng, **usual, **particulars}
        )
    if not Hazard.objects.filter(simulated=True).exists():
        Hazard.objects.create(
            name=FLOOD.name,
            kind=FLOOD.kind,
            radius_km=FLOOD.radius_km,
            severity=FLOOD.severity,
            simulated=True,
            **FLOOD.centre._asdict(),
        )
