"""From beliefs and opinions to a verdict, findings and a level."""

from collections.abc import Hashable, Mapping

from faultwise.diagnosis.result import Diagnosis, split_evidence
from faultwise.plugins.opinion import LEVELS, Finding, Opinion
from faultwise.signals.measurements import Measurements


def screened(
    measured: Measurements,
    opinions: Mapping[str, Opinion],
    beliefs: dict[Hashable, float],
    threshold: float,
) -> Diagnosis:
    """Return the diagnosis whose verdict is the worst finding."""
    said = opinions.values()
    problems = (*measured.problems, *(problem for o in said for problem in o.problems))
    findings = sorted((f for o in said for f in o.findings if f.belief >= threshold), key=_rank)
    levels = [*(o.level for o in said if o.level), *(finding.level for finding in findings)]
    level = max(levels, key=LEVELS.index, default="normal")
    reason = None
    if fatal := [str(problem) for problem in problems if problem.fatal]:
        level, reason = "unusable", fatal[0]
    elif "stopped" in levels:
        level, reason = "stopped", "the machine is stopped"
    if reason:
        findings, beliefs = [], dict.fromkeys(beliefs, 0.0)
    ignorance = max(1 - sum(beliefs.values()), 0.0)
    verdict = findings[0].fault if findings else None
    best = verdict or max(beliefs, key=beliefs.__getitem__, default=None)
    if verdict is None and reason is None:
        reason = _why_unknown(opinions, beliefs, threshold)
    path = measured.info.path
    return Diagnosis(
        *(verdict, best, beliefs, ignorance, reason, problems, path),
        *(level, tuple(findings), False, measured, opinions),
    )


def _rank(finding: Finding) -> tuple[int, float]:
    return -LEVELS.index(finding.level), -finding.belief


def _why_unknown(
    opinions: Mapping[str, Opinion], beliefs: dict[Hashable, float], threshold: float
) -> str:
    if sum(beliefs.values()) >= threshold and len(beliefs) > 1:
        return split_evidence(beliefs)
    reasons = [opinion.reason for opinion in opinions.values() if opinion.reason]
    return "; ".join(reasons) or "nothing abnormal was found, which is not proof of health"
