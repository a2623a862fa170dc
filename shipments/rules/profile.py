"""What a product can stand."""

from typing import Literal

from msgspec import Struct


class Limit(Struct, frozen=True):
    """A rule that trips once the cargo has spent `minutes` beyond `limit_c`."""

    side: Literal["above", "below"]
    limit_c: float
    minutes: float
    inclusive: bool = False
    continuous: bool = True

    def broken_by(self, temp_c: float) -> bool:
        if temp_c == self.limit_c:
            return self.inclusive
        return (temp_c > self.limit_c) == (self.side == "above")

    @property
    def label(self) -> str:
        at_or, counted = "at or " if self.inclusive else "", "on end" if self.continuous else "in all"
        return f"{at_or}{self.side} {self.limit_c:g} °C for {self.minutes:g} min {counted}"


class Budget(Struct, frozen=True):
    """The hours that a lot may spend above `from_c` and up to `to_c`, over all its shipments."""

    from_c: float
    to_c: float
    hours: float

    @property
    def band(self) -> tuple[float, float]:
        return self.from_c, self.to_c

    @property
    def label(self) -> str:
        return f"budget of {self.hours:g} h at {self.from_c:g} to {self.to_c:g} °C"


class Profile(Struct, frozen=True):
    min_c: float
    max_c: float
    limits: tuple[Limit, ...]
    tolerated_unknown_minutes: float = 60
    tolerated_excursion_minutes: float = 0
    budgets: tuple[Budget, ...] = ()

    @property
    def middle_c(self) -> float:
        return (self.min_c + self.max_c) / 2

    def side_of(self, temp_c: float) -> Literal["high", "low"] | None:
        """The band includes its limits."""
        if temp_c > self.max_c:
            return "high"
        return "low" if temp_c < self.min_c else None
