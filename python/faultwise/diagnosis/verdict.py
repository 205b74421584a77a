"""From beliefs and opinions to a verdict, findings and a level. Every diagnosis is made here."""

from collections.abc import Collection, Hashable, Mapping

from faultwise.diagnosis.result import VERDICT_BELIEF, Diagnosis
from faultwise.errors import InputError
from faultwise.plugins.opinion import LEVELS, Finding, Level, Opinion
from faultwise.signals.measurements import Measurements

_FAINT = 0.25


def conclude(
    beliefs: dict[Hashable, float],
    opinions: Mapping[str, Opinion],
    measured: Measurements | None,
    threshold: float,
    *,
    of_faults: bool = False,
    objection: str | None = None,
) -> Diagnosis:
    """Return the diagnosis, whose verdict is the label that is believed at least at `threshold`.

    Parameters
    ----------
    of_faults
        The labels are physical faults, of which several can hold: the verdict is the worst finding.
    objection
        Why the most believed label must not be the verdict, if it must not.
    """
    said = opinions.values()
    problems = tuple(problem for opinion in said for problem in opinion.problems)
    problems = problems if measured is None else measured.problems + problems
    least = threshold if of_faults else finding_threshold(threshold)
    findings = sorted((f for o in said for f in o.findings if f.belief >= least), key=_rank)
    levels: list[Level] = [
        *(o.level for o in said if o.level),
        *(finding.level for finding in findings),
    ]
    level: Level = max(levels, key=LEVELS.index, default="normal")
    if fatal := [str(problem) for problem in problems if problem.fatal]:
        level, objection = "unusable", fatal[0]
    elif "stopped" in levels:
        level, objection = "stopped", "the machine is stopped"
    if level in ("unusable", "stopped"):
        findings, beliefs = [], dict.fromkeys(beliefs, 0.0)

    best = max(beliefs, key=beliefs.__getitem__, default=None)
    if of_faults and findings:
        best = findings[0].fault
        beliefs.setdefault(best, 0.0)
    elif objection is None and (of_faults or beliefs[best] < threshold):
        objection = _why_unknown(beliefs, opinions, findings, threshold, of_faults)
    return Diagnosis(
        None if objection else best,
        best,
        beliefs,
        max(1 - sum(beliefs.values()), 0.0),
        objection,
        problems,
        None if measured is None else measured.info.path,
        level,
        tuple(findings),
        screened=of_faults,
        measurements=measured,
        opinions=opinions,
    )


def finding_threshold(threshold: float) -> float:
    """Return the belief that a finding needs beside a verdict. A stricter verdict hides none."""
    return min(threshold, VERDICT_BELIEF)


def mark_health(
    diagnosis: Diagnosis, healthy: Collection[Hashable], perhaps_healthy: Collection[Hashable] = ()
) -> Diagnosis:
    """Say whether the verdict is healthy. Whatever cannot be healthy deserves a look."""
    diagnosis.healthy = diagnosis.verdict in healthy
    harmless = healthy or perhaps_healthy
    if harmless and diagnosis.verdict not in harmless and diagnosis.level == "normal":
        diagnosis.level = "watch"
    return diagnosis


def checked_threshold(threshold: float) -> float:
    """Refuse a threshold that would let a tie, or nothing at all, be a verdict."""
    if not (isinstance(threshold, int | float) and 0 < threshold <= 1):
        raise InputError(f"the threshold is a belief above 0 and up to 1, not {threshold!r}")
    return threshold


def _rank(finding: Finding) -> tuple[int, float]:
    return -LEVELS.index(finding.level), -finding.belief


def _why_unknown(
    beliefs: dict[Hashable, float],
    opinions: Mapping[str, Opinion],
    findings: list[Finding],
    threshold: float,
    of_faults: bool,
) -> str:
    ranked = sorted(beliefs, key=beliefs.__getitem__, reverse=True)
    if of_faults:
        worst_first = sorted(opinions.values(), key=lambda o: -LEVELS.index(o.level or "normal"))
        if worst_first and worst_first[0].level not in (None, "normal"):
            return worst_first[0].reason or "a source of evidence gave this level"
        if ranked and beliefs[ranked[0]] > _FAINT:
            return f"there is a faint sign of {ranked[0]}, too weak to act on"
        partly = any(opinion.unchecked for opinion in opinions.values())
        where = " in what could be checked" if partly else ""
        return f"nothing abnormal found{where}, which is not proof of health"
    if sum(beliefs.values()) >= threshold and len(beliefs) > 1:
        rivals = ranked[:2] + [label for label in ranked[2:4] if beliefs[label] > 0.15]
        *first, last = (f"{label} ({beliefs[label]:.2f})" for label in rivals)
        return f"the evidence is split between {', '.join(first)} and {last}"
    if findings:
        return f"it shows {findings[0]}, which training did not tie to one class"
    leading = sorted(opinions.values(), key=lambda opinion: -sum(opinion.beliefs.values()))
    reasons = [opinion.reason for opinion in leading if opinion.reason]
    return reasons[0] if reasons else f"the evidence for {ranked[0]} is too weak"
