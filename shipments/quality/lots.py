"""A lot's stability budget, which is spent over all its shipments."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from shipments.models import Lot, Shipment
from shipments.rules.profile import Budget

Band = tuple[float, float]


class BudgetUse(NamedTuple):
    budget: Budget
    minutes: float

    @property
    def is_spent(self) -> bool:
        return self.minutes >= self.budget.hours * 60


def use_of_budgets(shipment: Shipment) -> list[BudgetUse]:
    """This shipment's time in each band, and that of the lot's shipments that left before it."""
    if not (shipment.profile.budgets and shipment.lot_id and shipment.departed_at):
        return []
    legs = Shipment.objects.filter(lot_id=shipment.lot_id, departed_at__lte=shipment.departed_at)
    return _use(shipment, _minutes_by_band(legs.prefetch_related("assignments")))


def legs_that_may_be_spent(lot: Lot) -> list[Shipment]:
    """Those with a budget that all the lot's shipments together have used up, which is seldom any."""
    legs = lot.shipments.exclude(departed_at=None).prefetch_related("assignments")
    minutes = _minutes_by_band(legs)
    return [leg for leg in legs if any(use.is_spent for use in _use(leg, minutes))]


def _minutes_by_band(legs: Iterable[Shipment]) -> dict[Band, float]:
    minutes: dict[Band, float] = defaultdict(float)
    for leg in legs:
        for budget, spent in zip(leg.profile.budgets, leg.exposure().budget_minutes, strict=True):
            minutes[budget.band] += spent
    return minutes


def _use(shipment: Shipment, minutes: dict[Band, float]) -> list[BudgetUse]:
    return [BudgetUse(budget, round(minutes[budget.band], 2)) for budget in shipment.profile.budgets]


def why_spent(shipment: Shipment, *, accepted_minutes: list[float]) -> str | None:
    for index, use in enumerate(use_of_budgets(shipment)):
        if use.is_spent and use.minutes > (accepted_minutes[index] if accepted_minutes else 0):
            return f"Lot {shipment.lot} has spent {use.minutes / 60:.1f} h of its {use.budget.label}."
    return None
