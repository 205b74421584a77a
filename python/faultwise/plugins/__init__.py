"""Replaceable parts: how they are declared, found and created."""

from faultwise.plugins.base import Plugin
from faultwise.plugins.hookspecs import Register, hookimpl
from faultwise.plugins.opinion import Deferred, Finding, Opinion
from faultwise.plugins.protocols import (
    Aggregator,
    Denoiser,
    Evidence,
    Features,
    Filter,
    Fuser,
    Learner,
    Model,
    Optimizer,
    Problem,
    PseudoLabels,
    Reader,
)
from faultwise.plugins.registry import create, entries, failures, register, resolve, unregister
from faultwise.plugins.results import checked
from faultwise.plugins.training import Training

__all__ = [
    "Aggregator",
    "Deferred",
    "Denoiser",
    "Evidence",
    "Features",
    "Filter",
    "Finding",
    "Fuser",
    "Learner",
    "Model",
    "Opinion",
    "Optimizer",
    "Plugin",
    "Problem",
    "PseudoLabels",
    "Reader",
    "Register",
    "Training",
    "checked",
    "create",
    "entries",
    "failures",
    "hookimpl",
    "register",
    "resolve",
    "unregister",
]
