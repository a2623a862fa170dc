"""Simulated trips through the product's own rules and supervisor: uv run python -m benchmarks.rescues [TRIPS] [SEED]"""

import sys
from collections import Counter
from collections.abc import Callable
from multiprocessing import Pool
from statistics import median

from benchmarks.trips import SPEED_KMH, Trip, make_trip
from shipments.rules import ranking
from shipments.rules.exposure import Tally, Terms
from shipments.rules.forecast import HISTORY_S, foresee, thinned
from shipments.rules.profile import Limit, Profile
from shipments.rules.ranking import Candidate, Weights

LIMITS = (Limit("above", 10, 45), Limit("above", 8, 180, continuous=False), Limit("below", -0.5, 60, inclusive=True))
TERMS = Terms(Profile(2, 8, LIMITS), max_gap_s=1800, starts_at=0)
DOCKING_MINUTES = 15
REASSESS_AFTER_S, REASSESS_ON_CHANGE_C = 300, 0.3  # As an open incident does.
UNTUNED_SEED = 3_000_000  # The forecaster was tuned on other seeds.

Diversion = tuple[float, float] | None
"""The minute of the decision, and the minute of docking."""


def stores_at(trip: Trip, minute: float) -> list[Candidate]:
    stores = []
    for index, (along_km, off_km) in enumerate(trip.stores):
        ahead_km = along_km - minute * SPEED_KMH / 60
        km = abs(ahead_km) + off_km
        minutes, nearing = km / SPEED_KMH * 60 + DOCKING_MINUTES, max(0, ahead_km) / SPEED_KMH * 60
        stores.append(Candidate(str(index), "", "", km, minutes, km + 40, [], nearing_minutes=nearing))
    return stores


def to_nearest(trip: Trip, minute: float) -> Diversion:
    docks_at = minute + min(each.minutes for each in stores_at(trip, minute))
    return (minute, docks_at) if docks_at < trip.minutes + DOCKING_MINUTES else None


def at_eight(trip: Trip) -> Diversion:
    return next((to_nearest(trip, each.at / 60) for each in trip.readings if each.temp_c >= 8), None)


def usual_alarm(trip: Trip) -> Diversion:
    outside_since = None
    for each in trip.readings:
        outside_since = (outside_since or each.at) if TERMS.profile.side_of(each.temp_c) else None
        if outside_since and each.at - outside_since >= 20 * 60:
            return to_nearest(trip, each.at / 60)
    return None


def sentinel(trip: Trip) -> Diversion:
    tally, assessed = Tally.empty(TERMS.profile), None
    for index, reading in enumerate(trip.readings):
        tally.add([reading], TERMS)
        if not tally.needs_watching:
            assessed = None
            continue
        if (
            assessed
            and reading.at - assessed.at < REASSESS_AFTER_S
            and abs(reading.temp_c - assessed.temp_c) < REASSESS_ON_CHANGE_C
        ):
            continue
        assessed, minute = reading, reading.at / 60
        history = thinned([each for each in trip.readings[: index + 1] if reading.at - each.at <= HISTORY_S])
        to_go = trip.minutes + DOCKING_MINUTES - minute
        ahead = foresee(history, tally=tally, profile=TERMS.profile, age_minutes=0, minutes_to_go=to_go)
        options = ranking.score(stores_at(trip, minute), ahead.likely)
        verdict = ranking.decide(
            options, pick=None, weights=Weights(0.5, 0.3, 0.2), prospect=ahead, minutes_to_go=to_go
        )
        if verdict.store:
            return minute, minute + verdict.store.minutes
    return None


def trips_at(trip: Trip) -> float | None:
    tally = Tally.empty(TERMS.profile)
    tally.add(trip.cargo, TERMS)
    return min((at / 60 for at in tally.tripped_at if at), default=None)


def hindsight(trip: Trip) -> Diversion:
    """Knows the moment that a fault begins, and whether it will matter."""
    return trips_at(trip) and to_nearest(trip, trip.fault_at if trip.fault != "none" else 0)


POLICIES: dict[str, Callable[[Trip], Diversion]] = {
    "No action": lambda trip: None,
    "Divert at 8 °C": at_eight,
    "The usual alarm": usual_alarm,
    "Sentinel": sentinel,
    "Perfect hindsight": hindsight,
}


def play(seed: int) -> tuple[str, float | None, dict[str, Diversion]]:
    trip = make_trip(seed)
    return trip.fault, trips_at(trip), {name: policy(trip) for name, policy in POLICIES.items()}


def main(count: int, first_seed: int) -> None:
    with Pool() as pool:
        played = pool.map(play, range(first_seed, first_seed + count), chunksize=25)
    safe = [each for each in played if each[1] is None]
    fault_free = [each for each in played if each[0] == "none"]
    print(f"{count:,} trips from seed {first_seed:,}: {len(safe):,} arrive safely, {len(fault_free):,} have no fault.")
    print(f"{sum(bool(each[1]) for each in fault_free)} of those with no fault trip a rule all the same.")
    columns = ["Policy", "Lost loads", "Needless diversions", "Fault-free diverted", "Median warning", "Lost, by fault"]
    print("|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")
    for name in POLICIES:
        doomed = [(fault, trip_at, acts[name]) for fault, trip_at, acts in played if trip_at]
        lost = Counter(fault for fault, trip_at, act in doomed if not act or act[1] >= trip_at)
        warnings = [trip_at - act[0] for _, trip_at, act in doomed if act]
        needless, bothered = (sum(bool(acts[name]) for _, _, acts in group) for group in (safe, fault_free))
        shares = [f"{needless} ({needless / len(safe):.1%})", f"{bothered} ({bothered / len(fault_free):.2%})"]
        shares[1] += f", {sum(bool(trip_at and acts[name]) for _, trip_at, acts in fault_free)} of them doomed"
        warning = f"{median(warnings):.0f} min" if warnings else "—"
        by_fault = ", ".join(f"{fault} {loads}" for fault, loads in lost.most_common())
        print("|", " | ".join([name, str(lost.total()), *shares, warning, by_fault]), "|")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 8000, int(sys.argv[2]) if sys.argv[2:] else UNTUNED_SEED)
