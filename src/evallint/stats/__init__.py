"""Pure numerics, with no knowledge of configs. Here is the one error that they raise, and their checks on input."""

import math

MAX_FAMILY = 10**12


class StatsError(ValueError):
    """A figure cannot be computed; the message is the reason, in words fit to show a user."""


def require_probability(name: str, value: float) -> None:
    if not 0 < value < 1:
        raise StatsError(f"{name} must lie strictly between 0 and 1, not {value}")


def require_positive(name: str, value: float) -> None:
    if not 0 < value < math.inf:
        raise StatsError(f"{name} must be a positive number, not {value}")


def require_between(name: str, value: float, least: int, most: int) -> None:
    if not least <= value <= most:
        raise StatsError(f"{name} must be between {least:,} and {most:,}, not {value:,}")


def require_counts(events: float, trials: float) -> None:
    require_positive("the number of trials", trials)
    if not 0 <= events <= trials:
        raise StatsError(f"{events} events cannot come from {trials} trials")


def require_seed(seed: int) -> None:
    if seed < 0:
        raise StatsError(f"numpy's generator takes no negative seed, and the seed is {seed}")
