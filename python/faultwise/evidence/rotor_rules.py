"""The built-in rules that name unbalance, misalignment and looseness.

Sizes are in units of the machine's limit, the top of its zone B, so the rules follow its class.
The ratios are analysts' rules of thumb; docs/machine-faults.md says what each was checked on.
"""

from collections.abc import Mapping
from itertools import product

from faultwise.brb.rule_base import RuleBase
from faultwise.brb.rule_set import RuleSet

FAULTS = ("unbalance", "misalignment", "looseness")

ONCE, TWICE, ALL = "1x / limit", "2x / limit", "all orders / limit"
TWICE_SHARE, ROW_SHARE = "2x / 1x", "harmonics / 1x or 2x"
AXIAL_SHARE, DIRECTION = "axial 1x / radial 1x", "direction"
ROW_ELSEWHERE = "harmonics in a second channel"
ATTRIBUTES = (ONCE, TWICE, ALL, TWICE_SHARE, ROW_SHARE, ROW_ELSEWHERE, AXIAL_SHARE, DIRECTION)

_CERTAIN = 0.95
_DIRECTIONS = {"not axial": 0.0, "axial": 1.0}


def _when(fault: str, wanted: Mapping[str, tuple[str, Mapping[str, float]]]) -> RuleBase:
    """Return a base that believes in `fault` where each attribute is at its wanted reference."""
    attributes = {name: references for name, (_, references) in wanted.items()}
    signs = tuple(reference for reference, _ in wanted.values())
    cases = product(*attributes.values())
    return RuleBase.from_rules(
        attributes, [(case, {fault: _CERTAIN * (case == signs)}) for case in cases], FAULTS
    )


def _low(low: float, high: float) -> tuple[str, dict[str, float]]:
    return "low", {"low": low, "high": high}


def _high(low: float, high: float) -> tuple[str, dict[str, float]]:
    return "high", {"low": low, "high": high}


_RADIAL, _NO_ROW = ("not axial", _DIRECTIONS), _low(0.15, 0.27)

ROTOR_RULES = RuleSet(
    [
        _when(
            "unbalance",
            {
                ONCE: _high(0.8, 1.15),
                TWICE_SHARE: _low(0.36, 0.56),
                ROW_SHARE: _NO_ROW,
                DIRECTION: _RADIAL,
            },
        ),
        _when(
            "misalignment",
            {TWICE: _high(0.35, 0.55), TWICE_SHARE: _high(0.3, 0.5), ROW_SHARE: _NO_ROW},
        ),
        # Shafts that meet at an angle push along their axis, once a turn.
        _when(
            "misalignment",
            {ONCE: _high(0.8, 1.15), AXIAL_SHARE: _high(0.7, 1.1), ROW_SHARE: _NO_ROW},
        ),
        _when(
            "looseness",
            {
                ALL: _high(0.65, 0.9),
                ROW_SHARE: _high(0.12, 0.24),
                ROW_ELSEWHERE: _high(0.3, 0.6),
                DIRECTION: _RADIAL,
            },
        ),
    ],
    attributes=ATTRIBUTES,
)
"""Each base is read on its own and in each channel, so that several faults can hold at once."""
