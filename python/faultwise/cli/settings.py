"""Training settings, from a TOML file and the options that override it."""

import inspect
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from faultwise.diagnosis.diagnoser import Diagnoser
from faultwise.errors import InputError


def read_settings(
    config: Path | None,
    evidence: list[str] | None = None,
    healthy: list[str] | None = None,
    **names: str | None,
) -> dict[str, Any]:
    """Return the arguments of a `Diagnoser`. `names` are those of --model and --denoiser."""
    settings: dict[str, Any] = {"random_state": 0} | (_read_toml(config) if config else {})
    if evidence:
        configured = settings.get("evidence", "default")
        settings["evidence"] = [
            *(configured if isinstance(configured, list) else [configured]),
            *evidence,
        ]
    if healthy:
        settings["healthy"] = healthy
    for part, name in names.items():
        if name is not None:
            configured = settings.get(part)
            # The file's options are kept unless they were written for another model or denoiser.
            fits = isinstance(configured, Mapping) and configured.get("name", name) == name
            settings[part] = {**settings[part], "name": name} if fits else name
    return settings


def table_model(settings: Mapping[str, Any]) -> Any:
    """Return the unfitted classifier that these settings ask for, for a table of features."""
    from faultwise.evidence.classifiers import make_classifier

    if unusable := sorted(settings.keys() - {"model", "random_state"}):
        raise InputError(f"a {unusable[0]!r} setting needs recordings, not a table of features")
    return make_classifier(settings.get("model", "ps-brb"), settings["random_state"])


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        settings = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}") from error
    known = [name for name in inspect.signature(Diagnoser).parameters if name != "n_jobs"]
    if unknown := [name for name in settings if name not in known]:
        raise InputError(
            f"{path}: there is no setting {unknown[0]!r}; choose from {', '.join(known)}"
        )
    return settings
