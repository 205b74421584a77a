"""The fixed part of a TSK-BLS model: its fuzzy rules and enhancement nodes."""

import hashlib
import math
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import ArrayLike

from faultwise import _core
from faultwise.arrays import Floats


@dataclass(frozen=True, eq=False)
class Nodes:
    """The hidden layers, which stay as they are while the output weights learn.

    Attributes
    ----------
    offset, scale : arrays of shape (inputs,)
        All else acts on ``(x - offset) * scale``, in which every membership function has width 1.
    centres : array of shape (rules, inputs)
        Subsystem after subsystem.
    group : int
        The number of rules in a subsystem. A lone rule always fires fully: it is a linear node.
    consequents : array of shape (rules, inputs + 1)
        Each rule's slopes, then its constant.
    projection : array of shape (size, inputs)
        Gives the vector ``v`` that the enhancement nodes read.
    enhancement : array of shape (nodes, size + 2)
        Each node's weights on ``v``, on ``|v|**2`` and on 1.
    gaussian : bool
        Whether the activation is ``exp``, which makes a node a Gaussian, or ``tanh``.
    intercept : bool
        Whether a constant 1 comes before the other nodes.
    reach : float
        Scaled inputs are cut off this far from 0, which bounds the pull of a wild row.
    """

    offset: Floats
    scale: Floats
    centres: Floats
    group: int
    consequents: Floats
    projection: Floats
    enhancement: Floats
    gaussian: bool
    intercept: bool
    reach: float = math.inf

    @property
    def rule_columns(self) -> slice:
        """Where the rules' outputs lie among the node values; the enhancement nodes follow."""
        return slice(int(self.intercept), self.intercept + len(self.centres))

    def __len__(self) -> int:
        return self.intercept + len(self.centres) + len(self.enhancement)

    def values(self, X: ArrayLike) -> Floats:
        """Return the design matrix: the value of every node for each row of `X`."""
        return _core.tsk.values(self, X)

    def fingerprint(self) -> str:
        """Return a digest that differs between any two sets of nodes."""
        digest = hashlib.sha256()
        for field in fields(self)[:-1]:  # The reach follows from the rest.
            digest.update(np.ascontiguousarray(getattr(self, field.name), "<f8").data)
        return digest.hexdigest()
