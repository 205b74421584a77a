"""Migrations of the estimators' parts."""

import math
from dataclasses import replace

from faultwise.storage.stored import Stored


def unbounded_nodes(old: Stored) -> Stored:
    """TSK-BLS nodes of version 1 cut no input off."""
    return replace(old, version=2, state={**old.state, "reach": math.inf})
