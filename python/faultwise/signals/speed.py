"""The shaft speed at which a recording is measured."""

from collections.abc import Sequence
from dataclasses import dataclass

from faultwise.signals.analysis import Analysis
from faultwise.signals.quality import Problem


@dataclass(slots=True)
class Speed:
    """A recording's mean speed in rpm, whether it was borne out, and what is wrong with it."""

    rpm: float | None
    confirmed: bool = False
    problems: tuple[Problem, ...] = ()


def find_speeds(analyses: Sequence[Analysis]) -> list[Speed]:
    """Return each recording's speed. Sources get it as `shared(find_speeds, analyses)`."""
    return [Speed(each.recording.rpm, each.recording.speeds is not None) for each in analyses]
