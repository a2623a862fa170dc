"""A lot's stability budget, which is spent over all its shipments."""

from typing import NamedTuple

from shipments.models import Shipment
from shipments.rules.profile import Budget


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
    minutes = {budget.band: 0.0 for budget in shipment.profile.budgets}
    for leg in legs.prefetch_related("assignments"):
        for budget, spent in zip(leg.profile.budgets, leg.exposure().budget_minutes, strict=True):
            if budget.band in minutes:
                minutes[budget.band] += spent
    return [BudgetUse(budget, round(minutes[budget.band], 2)) for budget in shipment.profile.budgets]


def why_spent(shipment: Shipment, *, accepted_minutes: list[float]) -> str | None:
    for index, use in enumerate(use_of_budgets(shipment)):
        if use.is_spent and use.minutes > (accepted_minutes[index] if accepted_minutes else 0):
            return f"Lot {shipment.lot} has spent {use.minutes / 60:.1f} h of its {use.budget.label}."
    return None
