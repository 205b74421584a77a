"""One point through time: each recording moves its state, in work that does not grow."""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median
from typing import Any

from faultwise.monitoring import outlook
from faultwise.monitoring.assessment import Assessment, worst
from faultwise.monitoring.baseline import Baseline
from faultwise.monitoring.latch import Latch
from faultwise.monitoring.pooling import Pool
from faultwise.monitoring.rises import broad_rise, references
from faultwise.monitoring.state import ALERTS, Standing, State
from faultwise.monitoring.thresholds import Thresholds
from faultwise.monitoring.visit import Feedback, Point, Visit
from faultwise.plugins.opinion import LEVELS, Finding, Level

METHOD = 1
"""Raised when trackers or states are stored or reached differently. Stores are then replayed."""

BEARING_FAULTS = ("inner", "outer", "ball", "cage", "bearing")

_LATCHED: tuple[Level, ...] = ("watch", "alert", "danger")
_SMOOTHED, _INTERVALS = 3, 20


@dataclass(slots=True)
class Fault:
    """A finding as it was last seen, whether it stands, and its measurement's recent values."""

    finding: Finding
    latch: Latch = field(default_factory=Latch)
    sizes: list[float] = field(default_factory=list)
    unit: str | None = None


@dataclass(slots=True)
class Episode:
    """What has been seen since a point was last normal.

    Attributes
    ----------
    first, recent
        Each measurement's rise in decibels: when it first mattered, and in the last recordings.
    leading
        The measurement that has most often been furthest past its limit.
    by_rise
        Whether a rise above the baseline spoke for an alert.
    """

    reasons: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    level: Level = "normal"
    first: dict[str, tuple[datetime, float]] = field(default_factory=dict)
    recent: dict[str, list[float]] = field(default_factory=dict)
    leading: dict[str, int] = field(default_factory=dict)
    by_rise: bool = False
    confirmed: str | None = None


@dataclass(slots=True)
class Life:
    """A point since its first recording, or its last repair or dismissed alert."""

    started: datetime
    count: int = 0
    baselines: list[Baseline] = field(default_factory=list)
    levels: dict[Level, Latch] = field(default_factory=lambda: {n: Latch() for n in _LATCHED})
    faults: dict[str, Fault] = field(default_factory=dict)
    episode: Episode = field(default_factory=Episode)
    pool: Pool = field(default_factory=Pool)
    broad_rises: list[float] = field(default_factory=list)
    dismissed: list[str | None] = field(default_factory=list)


@dataclass(slots=True)
class Tracker:
    """All that the next recording of a point is judged on.

    Attributes
    ----------
    times
        When the last recordings were taken.
    running, last
        The state after the last recording of a running machine, and after the last of any kind.
    """

    point: Point
    life: Life | None = None
    times: list[datetime] = field(default_factory=list)
    running: State | None = None
    last: State | None = None

    @property
    def interval(self) -> timedelta | None:
        """The usual time between recordings: the upper quartile, as they often come in bursts."""
        gaps = sorted(later - earlier for earlier, later in pairwise(self.times))
        return gaps[3 * len(gaps) // 4] if len(gaps) > 1 else None

    @property
    def standing(self) -> State:
        """The state that stands now. A stop or a dead sensor hides no watch or alert."""
        assert self.last
        if self.last is self.running or self.last.level not in ("stopped", "unusable"):
            return self.last
        shown = self.running if self.running and self.running.level in _LATCHED else self.last
        return replace(shown, time=self.last.time, latest=self.last.level, time_left=None)

    def step(self, visit: Visit, limits: Thresholds) -> tuple[State, dict[str, Any]]:
        """Judge the next recording. Return its state, and the baselines that it was held to."""
        self.times = [*self.times[-_INTERVALS:], visit.time]
        life = self.life = self.life or Life(visit.time)
        if visit.level in ("stopped", "unusable"):
            return self._idle(visit, visit.level, visit.notes.get("reason", ())), {}
        base = _baseline_for(visit, life, limits)
        seen = Assessment.of(visit, base, limits, life.dismissed, life.pool.add(visit))
        if seen.standstill:
            return self._idle(visit, "stopped", ["the level is under a tenth of its baseline"]), {}
        if base not in life.baselines:
            life.baselines.append(base)
        held_to = references(visit, base, limits)
        _count(life, visit, seen, base, limits)
        self.running = self._record(self._state(life, visit, seen, base, limits))
        risen_before = life.levels["alert"].proven and life.episode.by_rise
        quiet = not risen_before and all(
            each.level == "normal" for each in seen.every_rise if each.name != "band_levels"
        )
        base.follow_restart(visit, allowed=quiet)
        young = base.count < limits.learning
        if seen.risen not in ALERTS and (young or not self.running.alerting):
            base.learn(visit, limits)
        return self.running, held_to

    def apply(self, said: Feedback) -> None:
        """Take a user's word."""
        if not (self.life and self.last):
            return
        if said.kind == "confirmed":
            if self.running and self.running.alerting:
                self.life.episode.confirmed = said.label
                if self.last.alerting:
                    self.last = replace(self.last, confirmed=said.label)
                self.running = replace(self.running, confirmed=said.label)
            return
        old, self.life = self.life, Life(said.time)
        if said.kind == "dismissed":
            self.life.started = old.started
            self.life.dismissed = [*dict.fromkeys([None, *old.dismissed, *old.faults])]
        reason = f"a new baseline is being learnt: the alert was {said.kind}"
        if said.kind == "repaired":
            reason = "a new baseline is being learnt after a repair"
        self.running = self.last = State(*self.point, self.last.time, "learning", reasons=(reason,))

    def _idle(self, visit: Visit, level: Level, reasons: Any) -> State:
        """Return the state of a recording that says nothing about the machine's health."""
        since = self.last.since if self.last and self.last.level == level else visit.time
        return self._record(
            State(*self.point, visit.time, level, (), since, (*reasons,), path=visit.path)
        )

    def _record(self, state: State) -> State:
        self.last = replace(state, changed=not self.last or _gist(state) != _gist(self.last))
        return self.last

    def _state(
        self, life: Life, visit: Visit, seen: Assessment, base: Baseline, limits: Thresholds
    ) -> State:
        level = worst(name for name, latch in life.levels.items() if latch.since)
        since = life.levels["alert" if level in ALERTS else "watch"].since
        faults = [fault for fault in life.faults.values() if fault.latch.since]
        rules = life.episode.rules
        if life.levels["alert" if level in ALERTS else "watch"].proven:
            rules = (_persistence(level, limits), *rules)
        # One recording is never an alert, but neither is it passed off as normal.
        if level == "normal" and (seen.level in ALERTS or seen.findings):
            level, since = "watch", life.levels["watch"].votes[0][1]
        if level == "normal":
            quiet: Standing = "learning" if base.count < limits.learning else "normal"
            return State(*self.point, visit.time, quiet, path=visit.path)
        if not faults and level == "watch":
            faults = [life.faults[finding.fault] for finding in seen.findings]
        faults.sort(key=lambda each: -each.latch.total)
        findings = tuple(_at_most(each.finding, level) for each in faults)
        findings = tuple(sorted(findings, key=lambda each: each.level not in ALERTS))
        assert since
        return State(
            *(*self.point, visit.time, level, findings, since, life.episode.reasons, rules),
            growth=_growth(life.episode, findings, visit.time),
            time_left=self._time_left(life, findings, visit.time - since, level),
            confirmed=life.episode.confirmed,
            path=visit.path,
            sizes=tuple((f.finding.fault, median(f.sizes), f.unit) for f in faults if f.sizes),
        )

    def _time_left(
        self, life: Life, findings: tuple[Finding, ...], elapsed: timedelta, level: Level
    ) -> tuple[timedelta, timedelta] | None:
        """Return a range only for what it was checked on: wear that was seen to begin."""
        worn = not findings or findings[0].fault in BEARING_FAULTS
        seen_to_begin = life.episode.by_rise and self.times[-1] - elapsed > life.started
        if not (level in ALERTS and worn and seen_to_begin and self.interval):
            return None
        age = self.times[-1] - life.started
        return outlook.time_left(age, elapsed, median(life.broad_rises), self.interval)


def _baseline_for(visit: Visit, life: Life, limits: Thresholds) -> Baseline:
    """Return the longest-known baseline of this speed and load, or else a new one."""
    covering = (each for each in life.baselines if each.covers(visit, limits))
    return next(covering, None) or Baseline(visit.time, visit.setup, visit.rpm, visit.load)


def _count(life: Life, visit: Visit, seen: Assessment, base: Baseline, limits: Thresholds) -> None:
    """Give a recording's votes to the latches of levels and findings, and note why."""
    life.count += 1
    now = life.count, visit.time, limits
    onset = life.levels["alert"].since
    # A baseline that was learnt during an alert has the fault in it, and cannot clear that alert.
    can_clear = not (onset and life.episode.by_rise and base.started > onset)
    rank, risen = LEVELS.index(seen.level), LEVELS.index(seen.risen)
    for level, latch in life.levels.items():
        near = level == "alert" and risen >= LEVELS.index("watch")
        sharp = seen.sharp or level == "danger"
        latch.step(*now, seen=rank >= LEVELS.index(level), sharp=sharp, calm=can_clear and not near)
    if life.levels["watch"].idle:
        life.episode = Episode()
    if not life.levels["alert"].since:
        life.episode.confirmed = None
    _count_findings(life, visit, seen, limits)
    _note(life, visit, seen)
    life.broad_rises = [*life.broad_rises, broad_rise(visit, base)][-_SMOOTHED:]


def _count_findings(life: Life, visit: Visit, seen: Assessment, limits: Thresholds) -> None:
    found = {finding.fault: finding for finding in reversed(seen.findings)}
    for name, finding in found.items():
        fault = life.faults.setdefault(name, Fault(finding))
        level = worst([finding.level, fault.finding.level]) if fault.latch.proven else finding.level
        fault.finding = replace(finding, level=level)
    standing = [name for name, fault in life.faults.items() if fault.latch.proven]
    for name, fault in list(life.faults.items()):
        # Patterns blur as damage spreads, so an alert keeps the last name that it had.
        kept = standing == [name] and life.levels["alert"].proven
        now = life.count, visit.time, limits
        fault.latch.step(*now, seen=name in found, sharp=seen.sharp, calm=not kept)
        if measured := visit.measurements.get(fault.finding.measurement or ""):
            size = float(measured.values.max())
            fault.sizes = [*fault.sizes, *[size] * (size == size)][-_SMOOTHED:]
            fault.unit = measured.unit
        if fault.latch.idle or (fault.latch.calm and life.levels["watch"].idle):
            del life.faults[name]


def _note(life: Life, visit: Visit, seen: Assessment) -> None:
    """Keep the rises, and the reasons of the last recording that spoke for the standing level."""
    episode, rises = life.episode, seen.every_rise
    for each in rises:
        episode.recent[each.name] = [*episode.recent.get(each.name, ()), each.rise][-_SMOOTHED:]
    if seen.level == "normal":
        return
    high = [each for each in rises if each.level != "normal"]
    for each in high:
        episode.first.setdefault(each.name, (visit.time, each.rise))
    if high:
        episode.leading[high[0].name] = episode.leading.get(high[0].name, 0) + 1
    episode.by_rise |= seen.risen in ALERTS
    if seen.level in ALERTS or not life.levels["alert"].since:
        own = visit.notes.get("reason", ()) if seen.own != "normal" else ()
        sentences = [*(each.detail for each in seen.findings), *own, *(each.text for each in high)]
        episode.reasons = tuple(dict.fromkeys(filter(None, sentences)))
        worst_two = sorted(high, key=lambda each: -LEVELS.index(each.level))[:2]
        episode.rules = (*(each.as_rule() for each in worst_two), *visit.notes.get("rules", ()))


def _growth(
    episode: Episode, findings: tuple[Finding, ...], time: datetime
) -> outlook.Growth | None:
    names = [finding.measurement for finding in findings[:1]]
    names += sorted(episode.leading, key=lambda name: -episode.leading[name])
    name = next((name for name in names if name in episode.first), None)
    if name is None:
        return None
    began, first = episode.first[name]
    return outlook.growth(name, first, median(episode.recent[name]), time - began)


def _persistence(level: Level, limits: Thresholds) -> str:
    return (
        f"IF {limits.votes} of {limits.window} recordings speak for {level}, or two running leave "
        f"no doubt, THEN {level}, until {limits.calm} running do not"
    )


def _at_most(finding: Finding, level: Level) -> Finding:
    return replace(finding, level=min(finding.level, level, key=LEVELS.index))


def _gist(state: State) -> tuple[Standing, str | None]:
    return state.level, state.findings[0].fault if state.findings else None
