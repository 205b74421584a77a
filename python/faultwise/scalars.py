"""Checks on single numbers that users give."""

import math
from collections.abc import Iterable
from typing import Any

from faultwise.errors import InputError


def positive(value: Any, what: str) -> float:
    """Return a finite number above zero as a float, or refuse it."""
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not 0 < number < math.inf:
        raise InputError(f"{what} must be a positive number, not {str(value)!r}")
    return number


def as_text(value: Any) -> str:
    """Return a value as a user would type it: the items of lists parted by spaces."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        return " ".join(map(as_text, value))
    return str(value)
