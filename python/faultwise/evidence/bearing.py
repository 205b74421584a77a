"""Bearing faults, named by an expert's rules on the envelope's patterns."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from pydantic import InstanceOf

from faultwise import _core
from faultwise.arrays import Floats
from faultwise.brb.rule_base import RuleBase
from faultwise.errors import InputError
from faultwise.plugins import Deferred, Finding, Opinion, Plugin
from faultwise.signals import envelope
from faultwise.signals.analysis import Analysis
from faultwise.signals.envelope import FAULTS, ORDER, STRENGTH
from faultwise.signals.measurements import Measurement, Measurements
from faultwise.signals.recording import Recording

PATTERNS = ("inner race", "outer race", "ball", "cage")

_LEVELS = {"absent": 8.5, "clear": 13.0, "strong": 22.0}
"""Pattern strengths in decibels. Noise reaches about 7, and sound bearings show faint patterns."""


def _expert_beliefs(inner: int, outer: int, ball: int, cage: int) -> list[float]:
    """Return one rule's beliefs, given the index in `_LEVELS` of each pattern."""
    # Every other fault shakes the cage as well, so the cage is blamed only when it stands alone.
    if not (inner or outer or ball):
        return [0.0, 0.0, 0.0, 0.98 * cage]
    shares = np.array([inner, outer, ball, 0]) ** 2
    return list(0.98 * shares / shares.sum())


EXPERT_RULES = RuleBase(
    [list(_LEVELS.values())[:count] for count in (3, 3, 3, 2)],
    [_expert_beliefs(*levels) for levels in product(range(3), range(3), range(3), range(2))],
    attributes=[f"{pattern} pattern (dB)" for pattern in PATTERNS],
    reference_names=[list(_LEVELS)[:count] for count in (3, 3, 3, 2)],
    grades=FAULTS,
)
"""The built-in rule base of `screen`. Where no pattern shows, it believes nothing."""


class BearingPatterns(Plugin):
    """Names the damaged part of a bearing from the harmonics in the envelope's spectrum."""

    name = "bearing"

    rules: InstanceOf[RuleBase] | None = None
    """An edited copy of the built-in rules."""

    def measure(self, analyses: Sequence[Analysis]) -> list[dict[str, Measurement]]:
        return [_measure(each.recording) for each in analyses]

    def judge(self, measurements: Sequence[Measurements]) -> list[Opinion]:
        rules = EXPERT_RULES if self.rules is None else _checked(self.rules)
        return [_judge(each, rules) for each in measurements]


def _checked(rules: RuleBase) -> RuleBase:
    if len(rules.attributes) != len(FAULTS):
        raise InputError(
            f"screening rules read {len(FAULTS)} attributes, the strengths of the "
            f"{', '.join(PATTERNS)} patterns; these read {len(rules.attributes)}"
        )
    named = [name.casefold() for name in rules.attributes]
    for at, name in enumerate(map(str.casefold, EXPERT_RULES.attributes)):
        if name in named and named[at] != name:
            order = ", ".join(EXPERT_RULES.attributes)
            raise InputError(f"screening rules must keep their attributes in the order {order}")
    return rules


def _measure(recording: Recording) -> dict[str, Measurement]:
    channels = map(recording.select, range(recording.columns.shape[1]))
    windows = [envelope.measure([channel]).patterns for channel in channels]
    if not all(map(len, windows)):
        return {}
    patterns = np.array([typical_patterns(each) for each in windows])
    return {
        f"{fault}_{what}": Measurement(patterns[:, at, column], unit)
        for at, fault in enumerate(FAULTS)
        for what, column, unit in [("pattern", STRENGTH, "dB"), ("order", ORDER, "orders")]
    }


def _judge(measured: Measurements, rules: RuleBase) -> Opinion:
    nothing = dict.fromkeys(rules.grades, 0.0)
    if "inner_pattern" not in measured or np.isnan(measured["inner_pattern"].values).any():
        turns = _core.envelope.FEWEST_TURNS
        reason = f"fault patterns need the speed, the bearing and {turns:g} unbroken shaft turns"
        return Opinion(nothing, reason=reason, unchecked=[f"bearings: {reason}"])
    by_channel = np.array([measured[f"{fault}_pattern"].values for fault in FAULTS])
    strengths = by_channel.max(axis=1)
    beliefs = dict(zip(rules.grades, rules.infer(strengths[None]).beliefs[0].tolist(), strict=True))
    findings = []
    for fault, channel, strength in zip(FAULTS, by_channel.argmax(axis=1), strengths, strict=True):
        if belief := beliefs.get(fault):
            order = float(measured[f"{fault}_order"].values[channel])
            where = measured.info.channel(int(channel))
            detail = f"harmonics of {order:.2f} x shaft speed stand out by {strength:.1f} dB"
            findings.append(
                Finding(fault, belief, order, where, "alert", f"{fault}_pattern", detail)
            )
    return Opinion(beliefs, findings=findings, rules=Deferred(rules.fired, strengths))


def typical_patterns(windows: Floats) -> Floats:
    """Return each fault's pattern where it is clearest, with its mean strength in all windows.

    Windows are not independent witnesses, so more of them never make a pattern stronger.
    """
    strengths = windows[..., STRENGTH]
    measured = ~np.isnan(strengths[:, 0])
    if not measured.any():
        return np.array(windows[0])
    patterns = np.array(windows[np.nanargmax(strengths, axis=0), range(len(FAULTS))])
    patterns[:, STRENGTH] = strengths[measured].mean(axis=0)
    return patterns


def channel_phrases(count: int, names: tuple[str, ...] | None) -> tuple[str, ...]:
    """Return how a sentence names each channel; not at all if there is only one."""
    return tuple(f" on channel {name}" for name in names or range(count)) if count > 1 else ("",)


def describe_patterns(
    patterns: Floats, fs: float, rpm: float | None, channels: tuple[str, ...]
) -> list[str]:
    """Put each fault pattern that shows into words, the strongest first."""
    if rpm is None or np.isnan(patterns[:, STRENGTH]).any():
        return ["Fault patterns were not measured: they need the speed, bearing and enough turns."]
    sentences, faint = [], []
    for fault in np.argsort(-patterns[:, STRENGTH]):
        strength, order, sidebands, low, high, channel = patterns[fault]
        if strength <= _LEVELS["absent"]:
            faint.append(f"{PATTERNS[fault]} {strength:.1f}")
            continue
        carrier = {"inner": "shaft", "ball": "cage"}.get(FAULTS[fault])
        modulated = carrier and sidebands > _LEVELS["absent"]
        sentences.append(
            f"{PATTERNS[fault].capitalize()} pattern: harmonics of {order * rpm / 60:.1f} Hz "
            f"({order:.2f} x shaft speed) stand {strength:.1f} dB above the envelope's floor"
            + (f", with sidebands at {carrier} speed ({sidebands:.1f} dB)" if modulated else "")
            + f", between {low * fs:.0f} and {high * fs:.0f} Hz{channels[int(channel)]}."
        )
    if faint:
        sentences.append(f"Absent, at {_LEVELS['absent']} dB or less: {', '.join(faint)} dB.")
    return sentences
