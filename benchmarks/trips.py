"""Seeded trips whose physics differ, on purpose, from what the forecaster assumes."""

from dataclasses import dataclass
from math import exp, pi, sin
from random import Random

from shipments.rules.exposure import Sample

SPEED_KMH = 50
FAULTS = {"none": 55, "dead": 12, "weak": 11, "flooded": 11, "stuck on": 11}


@dataclass
class Trip:
    fault: str
    fault_at: int
    minutes: int
    stores: list[tuple[float, float]]
    """Kilometres along the route, and off it."""
    cargo: list[Sample]
    """The truth, minute by minute."""
    readings: list[Sample]


def make_trip(seed: int) -> Trip:
    dice = Random(seed)  # noqa: S311
    minutes, fault = dice.randint(600, 1200), dice.choices(list(FAULTS), list(FAULTS.values()))[0]
    fault_at, stores, km = dice.randint(90, minutes - 30), [], dice.uniform(0, 110)
    while km < minutes * SPEED_KMH / 60:
        stores.append((km, dice.uniform(0, 8)))
        km += dice.uniform(80, 140)
    cargo, air = _physics(dice, minutes, fault, fault_at)
    return Trip(fault, fault_at, minutes, stores, cargo, _measured(dice, cargo, air))


def _physics(dice: Random, minutes: int, fault: str, fault_at: int) -> tuple[list[Sample], list[float]]:
    leak, cooling, setpoint = dice.uniform(0.05, 0.12), dice.uniform(1.0, 2.0), dice.uniform(3.5, 5)
    mean_air, daily_swing, hour = dice.uniform(22, 35), dice.uniform(0, 4), dice.uniform(0, 24)
    cycle_c, cycle_minutes = dice.choice([0, dice.uniform(0.1, 0.6)]), dice.uniform(15, 50)
    weakness, flood_minutes, stuck_c = dice.uniform(0.1, 0.7), dice.randint(120, 480), dice.uniform(-20, -3)
    doors = [(dice.randrange(minutes), dice.randint(3, 20), dice.uniform(2, 7)) for _ in range(dice.randint(0, 3))]
    defrost_every, defrost_minutes, heater = dice.choice([0, 240, 360]), dice.randint(15, 30), dice.uniform(0, 2)

    temp_c, cargo, airs = dice.uniform(3.5, 6.5), [], []
    for minute in range(minutes + 1):
        air = mean_air + daily_swing * sin((hour + minute / 60) * pi / 12)
        leak_now = leak * max([1, *(factor for at, length, factor in doors if at <= minute < at + length)])
        power, target, heat = 1.0, setpoint, 0.0
        if fault != "none" and minute >= fault_at:
            flooded = minute - fault_at < flood_minutes
            power = {"dead": 0, "weak": weakness, "flooded": 0.35 if flooded else 1, "stuck on": 1}[fault]
            target = stuck_c if fault == "stuck on" else setpoint
        if defrost_every and minute % defrost_every >= defrost_every - defrost_minutes and target == setpoint:
            power, heat = 0, heater
        rate = leak_now + cooling * power
        settles_at = (leak_now * air + cooling * power * target + heat) / rate
        temp_c = settles_at + (temp_c - settles_at) * exp(-rate / 60)
        cargo.append(Sample(minute * 60, temp_c + cycle_c * power * sin(2 * pi * minute / cycle_minutes)))
        airs.append(air)
    return cargo, airs


def _measured(dice: Random, cargo: list[Sample], air: list[float]) -> list[Sample]:
    every, lag, noise = dice.choice([2, 5, 5, 5, 10, 15]), dice.uniform(0.5, 10), dice.uniform(0.02, 0.2)
    has_ambient = dice.random() < 0.7
    gaps = [(dice.randrange(len(cargo)), dice.randint(10, 60)) for _ in range(dice.randint(0, 2))]
    sensed, readings = cargo[0].temp_c, []
    for minute, truth in enumerate(cargo):
        sensed += (truth.temp_c - sensed) * (1 - exp(-1 / lag))
        if minute % every == 0 and not any(at <= minute < at + length for at, length in gaps):
            glitch = dice.choice([-8, 8]) if dice.random() < 0.002 else 0
            reported = round(sensed + dice.gauss(0, noise) + glitch, 1)
            readings.append(Sample(truth.at, reported, air[minute] if has_ambient else None))
    return readings
