"""What to do about a diagnosis."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from faultwise.diagnosis.result import Diagnosis

_ACTIONS = {
    "normal": "Nothing abnormal was found: keep to the usual schedule.",
    "watch": "Measure again sooner than usual, and compare.",
    "alert": "Plan a repair at the next opportunity.",
    "danger": "Stop the machine as soon as it is safe to, and inspect it.",
    "stopped": "Measure again when the machine is running.",
    "unusable": "Check the sensor and its cable, and measure again.",
}


def action(diagnosis: "Diagnosis") -> str:
    """Return one sentence of what to do."""
    return _ACTIONS[diagnosis.level]
