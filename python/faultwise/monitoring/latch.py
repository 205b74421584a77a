"""Turning single recordings' opinions into something that neither jumps at a spike nor flickers."""

from dataclasses import dataclass, field
from datetime import datetime

from faultwise.monitoring.thresholds import Thresholds


@dataclass(slots=True)
class Latch:
    """Whether a level or a finding stands.

    It is set by several of the last recordings, by two running that leave no doubt, or by one that
    is too urgent to wait for another. It is released by a run of recordings without it.

    Attributes
    ----------
    votes
        The number and time of each recent recording that spoke for it.
    total
        How many have since it was last released.
    since
        When it was first seen, while it stands.
    """

    votes: list[tuple[int, datetime]] = field(default_factory=list)
    total: int = 0
    since: datetime | None = None
    proven: bool = False
    last_sharp: int = -1
    calm: int = 0

    def step(
        self,
        number: int,
        time: datetime,
        limits: Thresholds,
        *,
        seen: bool,
        sharp: bool,
        calm: bool,
        urgent: bool = False,
    ) -> None:
        """Count a point's recording of this number, from 1. It may be neither `seen` nor `calm`."""
        self.votes = [vote for vote in self.votes if vote[0] > number - limits.window]
        if seen:
            self.votes.append((number, time))
            self.total += 1
        twice = seen and sharp and self.last_sharp == number - 1
        if seen and sharp:
            self.last_sharp = number
        self.calm = self.calm + 1 if calm and not seen else 0
        if seen and (urgent or twice or len(self.votes) >= limits.votes):
            self.proven = True
        elif self.proven and self.calm >= limits.calm:
            self.proven, self.total, self.votes = False, 0, []
        # With too few recordings for proof, most of those that there are decide.
        stands = self.proven or 2 * len(self.votes) > number
        self.since = (self.since or self.votes[0][1]) if stands else None

    @property
    def idle(self) -> bool:
        """Whether it remembers nothing."""
        return self.since is None and not self.votes
