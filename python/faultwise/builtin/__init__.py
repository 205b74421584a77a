"""The stock plugins. They come in through the same entry point and hooks as anyone else's.

Each hook imports its own module, so asking for one kind does not load the others.
"""

from collections.abc import Iterable

from faultwise.plugins import Plugin, Register, hookimpl


def _register_all(register: Register, classes: Iterable[type[Plugin]]) -> None:
    for cls in classes:
        register(cls)


@hookimpl
def register_filters(register: Register) -> None:
    from faultwise.builtin import filters

    _register_all(register, filters.STOCK)


@hookimpl
def register_aggregators(register: Register) -> None:
    from faultwise.builtin import aggregators

    _register_all(register, aggregators.STOCK)


@hookimpl
def register_fusers(register: Register) -> None:
    from faultwise.builtin import fusers

    _register_all(register, fusers.STOCK)


@hookimpl
def register_optimizers(register: Register) -> None:
    from faultwise.builtin import cma_optimizers, lbfgs

    _register_all(register, [*lbfgs.STOCK, *cma_optimizers.STOCK])


@hookimpl
def register_denoisers(register: Register) -> None:
    from faultwise.builtin import denoisers

    _register_all(register, denoisers.STOCK)


@hookimpl
def register_features(register: Register) -> None:
    from faultwise.builtin import features

    _register_all(register, features.STOCK)


@hookimpl
def register_readers(register: Register) -> None:
    from faultwise.builtin import readers

    _register_all(register, readers.STOCK)


@hookimpl
def register_evidence(register: Register) -> None:
    from faultwise.evidence import (
        bands,
        bearing,
        discriminant,
        gear,
        level,
        model,
        rotor,
        signature,
    )
    from faultwise.evidence.conditions import source

    _register_all(register, [level.OverallLevel, bearing.BearingPatterns])
    _register_all(register, [rotor.RotorOrders, gear.GearTeeth, bands.BandLevels])
    _register_all(register, [source.Conditions, discriminant.Discriminant])
    _register_all(register, [signature.Signature, model.WindowModel])


@hookimpl
def register_models(register: Register) -> None:
    from faultwise.builtin import models

    _register_all(register, models.STOCK)
