"""What can go wrong on a simulated trip. Only the monsoon trip passes through the flood."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from shipments.simulator.physics import Reefer

FOR_GOOD = 10**9


@dataclass(frozen=True)
class Scenario:
    label: str
    origin: str
    destination: str
    fault: Callable[[Reefer], Reefer] = lambda reefer: reefer
    fault_minutes: int = FOR_GOOD
    silences_tracker: bool = False
    rain_in_ghats: float = 0


SCENARIOS = {
    "monsoon_flood": Scenario("Monsoon flood", "Mumbai", "Bengaluru", rain_in_ghats=0.62),
    "dead_compressor": Scenario(
        "Dead compressor", "Kolhapur", "Bengaluru", lambda reefer: replace(reefer, cooling_per_hour=0)
    ),
    "stuck_on": Scenario("Cooling stuck on", "Bengaluru", "Kolhapur", lambda reefer: replace(reefer, setpoint_c=-6)),
    "door_open": Scenario(
        "Door left open",
        "Karad",
        "Tumakuru",
        lambda reefer: replace(reefer, leak_per_hour=reefer.leak_per_hour * 6),
        fault_minutes=10,
    ),
    "silent_tracker": Scenario("Silent tracker", "Belagavi", "Bengaluru", fault_minutes=150, silences_tracker=True),
    "uneventful": Scenario("Uneventful trip", "Bengaluru", "Karad"),
}
