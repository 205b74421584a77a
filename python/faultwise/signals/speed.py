"""The shaft speed at which a recording is measured. A stated speed is only a hint.

A turning shaft shows as a series of harmonics, in the spectrum and in the envelope.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from faultwise import _core
from faultwise.arrays import Floats
from faultwise.errors import InputError
from faultwise.signals.analysis import Analysis
from faultwise.signals.impacts import FEWEST_TURNS, MAINS, Demodulated, Plan, demodulate
from faultwise.signals.quality import Problem
from faultwise.signals.recording import Recording
from faultwise.signals.signature import ASSUMED_RPM

SPEED_ERROR = 0.08
"""How far the true speed may be from the stated one: a motor's slip, and a rounded nameplate."""

# Where a shaft is looked for, as a share of the stated speed.
_NEAR, _FAR = (1 / (1 + SPEED_ERROR), 1 / (1 - SPEED_ERROR)), (0.45, 2.2)
# Where it is looked for when none is stated: from 300 to 6,000 rpm, a third of an octave at a time.
_UNSTATED = list(pairwise(300 / ASSUMED_RPM * 20 ** (step / 13) for step in range(14)))
# A series of this score, in decibels, bears a speed out; noise reaches about 2. One of the higher
# score is taken for a shaft of its own accord, and overrules a series that scores under this share
# of it. All three were tuned on five rigs.
_CONFIRMING, _COMPELLING, _OVERRULED = 5.0, 5.5, 0.75
# The mains keep their frequency to within this share, and a motor slips by more.
_MAINS_ERROR = 0.002


@dataclass(slots=True)
class Speed:
    """A recording's speed.

    Attributes
    ----------
    rpm
        The mean speed that was found, or else the stated one.
    confirmed
        Whether a tachometer or the signal bears it out.
    problems
        What is wrong with it.
    contradicted
        Whether the signal shows another speed in place of the stated one.
    speeds
        The speed at each sample, if it changes.
    demodulated
        The envelope spectra in which it was looked for.
    """

    rpm: float | None
    confirmed: bool = False
    problems: tuple[Problem, ...] = ()
    contradicted: bool = False
    speeds: Floats | None = None
    demodulated: Demodulated | None = None


class _Series(NamedTuple):
    """Harmonics of a speed, and their score: in all, in the spectrum, and but for one line."""

    rpm: float
    score: float
    spectrum_score: float
    series_score: float


def find_speeds(analyses: Sequence[Analysis]) -> list[Speed]:
    """Return each recording's speed. Sources get it as `shared(find_speeds, analyses)`."""
    plans = [_plan(each.recording) for each in analyses]
    found = _search(plans)
    # Bands and spectra were sized for another speed.
    stale = [
        at for at, speed in enumerate(found) if speed.rpm and _is_far(speed.rpm, plans[at].rpm)
    ]
    again = demodulate([plans[at]._replace(rpm=found[at].rpm or 0.0) for at in stale])
    for at, demodulated in zip(stale, again, strict=True):
        found[at].demodulated = demodulated
    return found


def _plan(recording: Recording) -> Plan:
    fs, rpm = recording.fs, recording.rpm
    if rpm and rpm / 60 >= fs / 2:
        raise InputError(f"a rate of {fs:g} Hz is too low for a shaft that turns at {rpm:g} rpm")
    return Plan(recording, rpm or ASSUMED_RPM, recording.speeds)


def _search(plans: Sequence[Plan]) -> list[Speed]:
    spectra = demodulate(plans)
    searches = [
        (each.envelopes, (_NEAR, _FAR) if plan.recording.rpm else _UNSTATED)
        for plan, each in zip(plans, spectra, strict=True)
        if each
    ]
    shafts = iter(_core.impacts.find_shafts(searches))
    found = []
    for plan, each in zip(plans, spectra, strict=True):
        series = [_Series(o * plan.rpm, *scores) for o, *scores in next(shafts)] if each else []
        speed = _conclude(plan, series, each.seconds if each else 0.0)
        speed.speeds, speed.demodulated = plan.speeds, each
        found.append(speed)
    return found


def _conclude(plan: Plan, series: Sequence[_Series], seconds: float) -> Speed:
    stated = plan.recording.rpm
    if not stated:
        return _estimate([each for each in series if _is_compelling(each, seconds)])
    measured = plan.recording.speeds is not None
    if stated / 60 * seconds < FEWEST_TURNS:
        return Speed(stated, measured)
    near, far = series
    if _is_compelling(far, seconds) and _is_far(far.rpm, stated) and _overrules(far, near, plan):
        detail = f"shows a shaft at {far.rpm:,.0f} rpm, and none near the stated {stated:,.0f} rpm"
        return Speed(far.rpm, True, (Problem("speed", None, detail),), contradicted=True)
    if near.score >= _CONFIRMING:
        return Speed(near.rpm, True)
    return Speed(stated, measured)


def _estimate(series: Sequence[_Series]) -> Speed:
    """Return the slowest series that rivals the best: faults repeat faster than shafts."""
    best = max((each.spectrum_score for each in series), default=0.0)
    rivals = [each for each in series if each.spectrum_score >= max(_OVERRULED * best, _CONFIRMING)]
    return Speed(rivals[0].rpm, True) if rivals else Speed(None)


def _is_far(rpm: float, stated: float) -> bool:
    return not _NEAR[0] <= rpm / stated <= _NEAR[1]


def _is_compelling(series: _Series, seconds: float) -> bool:
    hz = series.rpm / 60
    if series.series_score < _COMPELLING or hz * seconds < FEWEST_TURNS:
        return False
    hums = (multiple * mains for mains in MAINS for multiple in (1, 2))
    return not any(math.isclose(hz, hum, rel_tol=_MAINS_ERROR) for hum in hums)


def _overrules(far: _Series, near: _Series, plan: Plan) -> bool:
    """Whether a series away from the stated speed leaves no room for the best one near it."""
    gears = plan.recording.gears
    if gears and any(not _is_far(far.rpm, order * plan.rpm) for order in gears.shaft_orders):
        return False
    # Motors, couplings and engines often shake more at twice a turn than at once.
    share = _OVERRULED / 2 if not _is_far(far.rpm, 2 * plan.rpm) else _OVERRULED
    # Another shaft's impacts fill the envelope, while the stated shaft keeps its tones.
    keeps_tones = near.spectrum_score > max(share * far.spectrum_score, _CONFIRMING / 2)
    return near.score < share * far.score and not keeps_tones
