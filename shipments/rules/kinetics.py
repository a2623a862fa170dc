"""Mean kinetic temperature, with the usual activation energy of 83.144 kJ/mol."""

from math import exp, log

ACTIVATION_K = 10_000
ZERO_C_IN_K = 273.15


def reaction_rate(temp_c: float) -> float:
    return exp(-ACTIVATION_K / (temp_c + ZERO_C_IN_K))


def temp_c_for_rate(mean_rate: float) -> float:
    return ACTIVATION_K / -log(mean_rate) - ZERO_C_IN_K
