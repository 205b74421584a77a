"""What `monitor` prints: each change of state, and how the plant stands."""

from collections.abc import Sequence
from typing import Any

from faultwise.cli import terminal
from faultwise.fleet import Failure
from faultwise.io.manifest import ManifestRow
from faultwise.monitoring.monitor import Monitor, time_order
from faultwise.monitoring.state import State, moment
from faultwise.progress import track

_QUIET = ("learning", "normal")
_MOST_QUIET_ROWS = 20


class Narrator:
    """Adds recordings to a monitor, and tells of what changes, as text or as JSON."""

    def __init__(self, monitor: Monitor, json: bool, n_jobs: Any) -> None:
        self._monitor, self._json, self._n_jobs = monitor, json, n_jobs
        status = monitor.status()
        self._silent = {_point(state) for state in status if state.silent}
        self._unwell = {_point(state) for state in status if state.level not in _QUIET}
        self.added = self.known = self.failed = 0

    def add(self, rows: Sequence[ManifestRow]) -> None:
        """Add recordings in order of time. Each line is printed once it is on the disk."""
        results = self._monitor.stream((rows[at] for at in time_order(rows)), self._n_jobs)
        for result in track(results, "Adding", len(rows)):
            if isinstance(result, Failure):
                terminal.note(f"error: {result.message}")
                self.failed += 1
            elif not result.new:
                self.known += 1
            else:
                self.added += 1
                self._silent.discard(_point(result.state))
                if result.state.changed:
                    self._tell(result.state)
        for state in self._monitor.status():
            if state.silent and _point(state) not in self._silent:
                self._silent.add(_point(state))
                self._tell(state)

    def add_arrivals(self, rows: Sequence[ManifestRow]) -> bool:
        """Add what a watched folder gave, if anything, and tell whether any of it was new."""
        before = self.added
        if rows:
            self.add(rows)
        return self.added > before

    def conclude(self, only_status: bool) -> list[State]:
        """Print how the plant stands, and return it. JSON gives it only in place of changes."""
        status = self._monitor.status()
        if not only_status:
            counts = {"were there already": self.known, "failed": self.failed}
            others = "".join(f", {count:,} {what}" for what, count in counts.items() if count)
            terminal.note(f"Added {terminal.counted(self.added, 'recording')}{others}")
        if not self._json and status:
            say_status(status)
        elif only_status:
            for state in status:
                self._tell(state)
        return status

    def _tell(self, state: State) -> None:
        if self._json:
            terminal.say(terminal.as_json(state.as_json()))
        elif state.level not in _QUIET or state.silent or state.sensor:
            self._unwell.add(_point(state))
            terminal.say(f"{moment(state.time)}  {state}", *(f"    {s}" for s in state.sensor))
        elif _point(state) in self._unwell:
            self._unwell.remove(_point(state))
            terminal.say(f"{moment(state.time)}  {state}")


def say_status(status: Sequence[State]) -> None:
    """Print a row for each point, or in a large plant for each that needs attention."""
    quiet = {_point(state) for state in status if _needs_nothing(state)}
    hidden = len(quiet) > _MOST_QUIET_ROWS
    shown = [state for state in status if _point(state) not in quiet] if hidden else status
    worst = status[0]
    footnote = f"{len(quiet):,} points need no attention. " * hidden
    if worst.summary:
        growth = f" {str(worst.growth).capitalize()}." if worst.growth else ""
        footnote += f"{worst.machine}, {worst.point}: {worst.action}{growth}"
    terminal.say("")
    terminal.say_table(
        f"The plant at {moment(max(state.time for state in status))}, worst first",
        ["Machine", "Point", "Level", "Finding", "Since", "Time left", "Note"],
        [
            [
                *(state.machine, state.point, state.level, state.summary),
                *(
                    moment(state.since) if state.since else "",
                    state.outlook,
                    "; ".join(state.remarks),
                ),
            ]
            for state in shown
        ],
        footnote,
    )


def _needs_nothing(state: State) -> bool:
    return state.level in (*_QUIET, "stopped") and not (state.silent or state.sensor)


def _point(state: State) -> tuple[str, str]:
    return state.machine, state.point
