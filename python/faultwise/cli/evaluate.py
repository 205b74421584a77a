"""`faultwise evaluate`"""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from typer import Option

from faultwise.cli import options, terminal

if TYPE_CHECKING:
    from faultwise.evaluation.evaluate import Evaluation
    from faultwise.evaluation.scores import Scores

_MEASURES = {
    "balanced_accuracy": "Balanced accuracy",
    "accuracy": "Accuracy",
    "macro_f1": "Macro F1",
    "right": "Right verdicts",
    "wrong": "Wrong verdicts",
    "unknown": "Unknown",
}


def evaluate(
    manifest: options.Labelled,
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Hold out each of its values, such as a load.")
    ] = None,
    label: options.Label = "label",
    folds: Annotated[int | None, Option(metavar="N", help="The most folds; 5 unless --by.")] = None,
    json: options.Json = False,
    model: options.Model = None,
    denoiser: options.Denoiser = None,
    evidence: options.Evidence = None,
    healthy: options.Healthy = None,
    config: options.Config = None,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    *,
    reading: options.Reading,
) -> None:
    """Score a model on what it was not trained on.

    Holds out whole groups if every class has two, else whole recordings, else the end of each
    recording. It says which, and gives a plain random forest's score too.
    """
    from faultwise.cli.inputs import feature_table, gather, is_table
    from faultwise.cli.settings import read_settings, table_model
    from faultwise.diagnosis.diagnoser import Diagnoser
    from faultwise.evaluation.evaluate import evaluate, evaluate_rows

    settings = read_settings(config, evidence, healthy, model=model, denoiser=denoiser)
    with options.workers(jobs, scheduler) as n_jobs:
        if is_table(manifest):
            classifier, table = table_model(settings), feature_table(manifest, reading, label)
            found = evaluate_rows(table, classifier, by=by, folds=folds, n_jobs=n_jobs)
        else:
            inputs = gather([manifest], reading, label)
            rows, diagnoser = [each.row for each in inputs], Diagnoser(**settings)
            found = evaluate(rows, diagnoser, by=by, folds=folds, n_jobs=n_jobs)
    if json:
        terminal.say(terminal.as_json(_as_data(found)))
    else:
        _print(found)


def _print(found: Evaluation) -> None:
    ours, forest = found.scores, found.forest
    terminal.say(found.split.description, f"It cannot show {found.split.cannot_show}.", "")
    terminal.say_table(
        f"Scores on {terminal.counted(len(ours.outcomes), 'held-out case')}",
        ["", "faultwise", "Plain forest"],
        [
            [title, _percent(getattr(ours, name)), _percent(getattr(forest, name))]
            for name, title in _MEASURES.items()
        ],
        " ".join(
            ["Accuracy and F1 count the most believed label, verdict or not.", *found.notes()]
        ),
    )
    forests = forest.per_class
    terminal.say_table(
        "By class",
        ["Class", "Cases", "Precision", "Recall", "F1", "Unknown", "Forest's recall"],
        [
            [str(label), cases, *map(_percent, (*shares, forests[label].recall))]
            for label, (cases, *shares) in ours.per_class.items()
        ],
    )
    numbered = [f"{number} {label}" for number, label in enumerate(ours.classes, 1)]
    terminal.say_table(
        "Confusion: the true class down, the verdict across",
        ["", *map(str, range(1, len(numbered) + 1)), "unknown"],
        [
            [name, *(n or "-" for n in row)]
            for name, row in zip(numbered, ours.confusion, strict=True)
        ],
    )
    terminal.say_table(
        "Coverage against error, if only beliefs this high were answered",
        ["Belief", "Answered", "Wrong of those", "Forest answered", "Wrong of those"],
        [
            [f"{own.threshold:.2f}", *map(_percent, (*own[1:], *other[1:]))]
            for own, other in zip(ours.coverage(), forest.coverage(), strict=True)
        ],
    )


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def _as_data(found: Evaluation) -> dict[str, object]:
    def measures(scores: Scores) -> dict[str, object]:
        return {name: getattr(scores, name) for name in _MEASURES} | {
            "per_class": {str(label): own._asdict() for label, own in scores.per_class.items()},
            "confusion": scores.confusion,
            "coverage": [point._asdict() for point in scores.coverage()],
        }

    return {
        "split": found.split.kind,
        "description": found.split.description,
        "cannot_show": found.split.cannot_show,
        "folds": len(found.split.folds),
        "cases": len(found.scores.outcomes),
        "classes": found.scores.classes,
        **measures(found.scores),
        "forest": measures(found.forest),
        "notes": found.notes(),
    }
