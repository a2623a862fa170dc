# Wide enough for liquid nitrogen and a logger left in the sun; error codes lie outside.
COLDEST_C, HOTTEST_C = -200, 150


def is_possible(temp_c: float) -> bool:
    return COLDEST_C <= temp_c <= HOTTEST_C


def to_celsius(value: float, unit: str) -> float:
    """Rounded, so that 46.4 °F is exactly 8 °C and inside a band that ends there."""
    return round({"f": (value - 32) / 1.8, "k": value - 273.15}.get(unit, value), 6)
