"""The thermal law: dT/dt = leak (ambient - T) + cooling x efficiency x (setpoint - T), per hour."""

from dataclasses import dataclass

from shipments.rules.outlook import approach

FAIR_AMBIENT_C = 34
FLOOD_SEVERITY = 0.38
FLOOD_AMBIENT_C_PER_SEVERITY = 2


@dataclass(frozen=True)
class Weather:
    severity: float
    ambient_c: float

    @property
    def efficiency(self) -> float:
        return max(0.35, 1 - 0.65 * self.severity)


def weather(*, rain: float, flooded: bool) -> Weather:
    if not flooded:
        return Weather(rain, FAIR_AMBIENT_C)
    severity = min(1, rain + FLOOD_SEVERITY)
    return Weather(severity, FAIR_AMBIENT_C + FLOOD_AMBIENT_C_PER_SEVERITY * severity)


@dataclass(frozen=True)
class Reefer:
    leak_per_hour: float
    cooling_per_hour: float
    setpoint_c: float

    def temp_c_after(self, minutes: float, *, now_c: float, outside: Weather) -> float:
        cooling = self.cooling_per_hour * outside.efficiency
        rate = self.leak_per_hour + cooling
        settles_at_c = (self.leak_per_hour * outside.ambient_c + cooling * self.setpoint_c) / rate
        return approach(now_c, settles_at_c=settles_at_c, rate_per_hour=rate, minutes=minutes)
