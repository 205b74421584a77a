"""The hooks. They only register classes; the registered objects do the work."""

from collections.abc import Callable

import pluggy

from faultwise.plugins.base import Plugin

PROJECT = "faultwise"

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)

Register = Callable[[type[Plugin]], None]


@hookspec
def register_filters(register: Register) -> None:
    """Call `register` with each class of pseudo-label filters."""


@hookspec
def register_aggregators(register: Register) -> None:
    """Call `register` with each class of reliability aggregators."""


@hookspec
def register_fusers(register: Register) -> None:
    """Call `register` with each class of score fusers."""


@hookspec
def register_optimizers(register: Register) -> None:
    """Call `register` with each class of optimizers."""


@hookspec
def register_denoisers(register: Register) -> None:
    """Call `register` with each class of denoisers."""


@hookspec
def register_features(register: Register) -> None:
    """Call `register` with each class of feature sets."""


@hookspec
def register_readers(register: Register) -> None:
    """Call `register` with each class of file readers."""


@hookspec
def register_evidence(register: Register) -> None:
    """Call `register` with each class of sources of evidence."""


@hookspec
def register_models(register: Register) -> None:
    """Call `register` with each class of models."""


def hook_name(kind: str) -> str:
    """Return the name of the hook that registers plugins of this kind."""
    return f"register_{kind}" if kind in ("features", "evidence") else f"register_{kind}s"
