"""Unbalance, misalignment and looseness, named from the velocity at the shaft's orders."""

from collections.abc import Iterator, Sequence

import numpy as np
from pydantic import InstanceOf

from faultwise.arrays import Floats
from faultwise.brb.reasoner import Reasoner
from faultwise.evidence.level import BANDS, LEVEL_OF_ZONE, class_of, why_no_velocity
from faultwise.evidence.rotor_rules import ATTRIBUTES, ROTOR_RULES
from faultwise.evidence.rulebook import FAINT, Rulebook, rulebook, shared_out
from faultwise.evidence.unexplained import unexplained_lines
from faultwise.plugins import Deferred, Finding, Opinion, Plugin
from faultwise.signals import orders
from faultwise.signals.analysis import Analysis, shared
from faultwise.signals.measurements import Measurement, Measurements
from faultwise.signals.velocity import to_velocity

#: With fewer turns, no floor shows between one order's lobe and the next.
FEWEST_TURNS = 6

# The columns of `orders.ORDERS` at once and twice a turn, and in the row that looseness raises.
_ONCE, _TWICE = 1, 3
_ROW = np.flatnonzero(~np.isin(orders.ORDERS, (1, 2, 3)))
#: Misalignment with less than this share of 1x at 2x was named for its axial 1x.
_SECOND = 0.3


class RotorOrders(Plugin):
    """Names unbalance, misalignment and looseness from the velocity at the shaft's orders."""

    name = "rotor"

    rules: InstanceOf[Reasoner] | None = None
    """An edited copy of `ROTOR_RULES`."""

    def measure(self, analyses: Sequence[Analysis]) -> list[dict[str, Measurement]]:
        return [
            {"velocity_orders": _lines(found)}
            if found and found.turns >= FEWEST_TURNS and to_velocity(analysis.recording.unit)
            else {}
            for analysis, found in zip(
                analyses, shared(orders.find_velocities, analyses), strict=True
            )
        ]

    def judge(self, measurements: Sequence[Measurements]) -> list[Opinion]:
        book = rulebook(ROTOR_RULES if self.rules is None else self.rules, ATTRIBUTES)
        able = [each for each in measurements if "velocity_orders" in each.by_name]
        table = _attributes(able) if able else np.empty((0, len(ATTRIBUTES)))
        beliefs = book.beliefs(table).tolist() if able else []
        opinions, first = [], 0
        for measured in measurements:
            if "velocity_orders" in measured.by_name:
                rows = slice(first, first := first + measured.info.channel_count)
                opinions.append(_opinion(measured, book, table[rows], beliefs[rows]))
            else:
                opinions.append(_unable(measured))
            if "velocity_spectrum" in measured.by_name:
                _add_unexplained(opinions[-1], measured)
        return opinions


def _lines(found: orders.Velocities) -> Measurement:
    return Measurement(found.table[:, orders.FIRST_LINE :], "mm/s", orders.ORDERS, "orders")


def _attributes(measurements: Sequence[Measurements]) -> Floats:
    """Return a row of `ATTRIBUTES` for each channel of each recording."""
    counts = [each.info.channel_count for each in measurements]
    firsts = np.cumsum([0, *counts[:-1]])
    limits = np.repeat([class_of(each).limits[1] for each in measurements], counts)
    directions = np.array(
        [d or "" for m in measurements for d in m.info.directions or [""] * m.info.channel_count]
    )
    lines = np.concatenate([each["velocity_orders"].values for each in measurements])
    lines = np.fmax(lines, 0.0) / limits[:, None]
    once, twice, squares = lines[:, _ONCE], lines[:, _TWICE], lines[:, _ROW] ** 2
    # One line is no row: it may be the passing of vanes or blades.
    row = np.sqrt(np.maximum(squares.sum(axis=1) - squares.max(axis=1), 0.0))

    def most(values: Floats) -> Floats:
        """A heavy unbalance shakes out harmonics in every channel, so all are compared with it."""
        return np.repeat(np.maximum.reduceat(values, firsts), counts).clip(1e-9)

    axial, radial = directions == "axial", (directions != "axial") & (directions != "")
    along = once * axial * (most(radial * 1.0) == 1) / most(once * radial)
    shares = twice / most(once), row / most(np.maximum(once, twice))
    # A row in just one of three channels may be axial, unless the channel is known not to be.
    unsure = (directions == "") & (np.repeat(counts, counts) >= 3)
    elsewhere = np.where(unsure, most(row * (row < most(row))) / most(row), 1.0)
    size = np.linalg.norm(lines, axis=1)
    return np.column_stack([once, twice, size, *shares, elsewhere, along, axial])


def _opinion(
    measured: Measurements, book: Rulebook, table: Floats, beliefs: list[list[float]]
) -> Opinion:
    findings, rows = [], []
    for at, by_channel in enumerate(zip(*beliefs, strict=True)):
        if (belief := max(by_channel)) >= FAINT:
            # Among the channels that are about as sure, the one that shakes most shows it best.
            sizes = np.linalg.norm(np.fmax(measured["velocity_orders"].values, 0.0), axis=1)
            channel = int(np.argmax(sizes * (np.array(by_channel) > belief - FAINT)))
            findings.append(_finding(measured, book.faults[at], belief, channel, sizes[channel]))
            rows.append((at, table[channel]))
    return Opinion(
        shared_out({finding.fault: finding.belief for finding in findings}),
        findings=findings,
        rules=Deferred(book.fired, rows) if rows else (),
    )


def _finding(
    measured: Measurements, fault: str, belief: float, channel: int, size: float
) -> Finding:
    lines = np.fmax(measured["velocity_orders"].values[channel], 0.0)
    once, twice = lines[_ONCE], lines[_TWICE]
    order, name, detail = 1.0, "velocity_1x", f"{once:.1f} mm/s at once a turn"
    if fault == "looseness":
        name, detail = "velocity_harmonics", f"{size:.1f} mm/s in a row of the shaft's harmonics"
    elif fault == "misalignment" and twice > _SECOND * once:
        order, name, detail = 2.0, "velocity_2x", f"{twice:.1f} mm/s at twice a turn"
    level = LEVEL_OF_ZONE[class_of(measured).zone(size)]
    where = measured.info.channel(channel)
    return Finding(
        fault, belief, order, where, "watch" if level == "normal" else level, name, detail
    )


def _unable(measured: Measurements) -> Opinion:
    why = f"they need {FEWEST_TURNS} unbroken turns of the shaft"
    if not to_velocity(measured.info.unit):
        why = why_no_velocity(measured)
    elif measured.rpm is None:
        why = "the speed was not given"
    return Opinion(unchecked=[f"unbalance, misalignment and looseness: {why}"])


def _add_unexplained(opinion: Opinion, measured: Measurements) -> None:
    """Have the machine watched if other lines alone would take it out of zone A."""
    least = class_of(measured).limits[0]
    other = None
    if max(measured["velocity_rms"].values.tolist()) >= least:
        rattles = any(f.fault == "looseness" for f in opinion.findings)
        # Every machine has a little of the first three orders, and the rules have judged those.
        judged = orders.ORDERS if rattles else (1, 2, 3)
        other = unexplained_lines(measured, judged if measured.rpm else (), least)
    if other:
        # With no speed, the line may be the shaft's own.
        opinion.level, opinion.reason = "watch" if measured.rpm else None, other
    opinion.readings = Deferred(_readings, measured, other)


def _readings(measured: Measurements, other: str | None) -> Iterator[str]:
    if "velocity_orders" in measured:
        bands = np.array([measured[f"velocity_{name}"].values for name in BANDS])
        channel = int(np.nansum(bands**2, axis=0).argmax())
        yield (
            "The velocity{} is {:.1f}, {:.1f} and {:.1f} mm/s at one, two and three times a turn, "
            "and {:.1f} at four to ten times."
        ).format(measured.info.on_channel(channel), *bands[:, channel])
    if other:
        yield f"{other}."
