"""The stock fusers. The RE-OvR-BRB paper only names the last two; their formulas are our own."""

import numpy as np
from pydantic import Field

from faultwise.arrays import Floats
from faultwise.plugins import Plugin


class MildGate(Plugin):
    """Scales support by 1 - gamma + gamma * reliability (Eq. 20)."""

    name = "mild-gate"

    gamma: float = Field(0.6, ge=0, le=1)
    """The share of its support that a wholly unreliable submodel loses."""

    def fuse(self, supports: Floats, reliabilities: Floats) -> Floats:
        return (reliabilities * self.gamma + (1 - self.gamma)) * supports

    def least_share(self) -> float:
        """Promise that a class keeps from this share to all of its support, whatever the others."""
        return 1 - self.gamma


class Product(Plugin):
    """Multiplies support by reliability."""

    name = "product"

    def fuse(self, supports: Floats, reliabilities: Floats) -> Floats:
        return supports * reliabilities


class ShiftGate(Plugin):
    """Adds gamma * reliability to support, and scales the sum back into [0, 1]."""

    name = "shift-gate"

    gamma: float = Field(0.6, ge=0, le=1)
    """How much reliability counts, support counting 1."""

    def fuse(self, supports: Floats, reliabilities: Floats) -> Floats:
        return (reliabilities * self.gamma + supports) / (1 + self.gamma)


class Contrast(Plugin):
    """Scales support by (1 + lead) / 2: the lead in reliability over the best other submodel."""

    name = "contrast"

    def fuse(self, supports: Floats, reliabilities: Floats) -> Floats:
        second, first = np.hsplit(np.sort(reliabilities, axis=1)[:, -2:], 2)
        rival = np.where(reliabilities == first, second, first)
        return supports * (1 + reliabilities - rival) / 2


STOCK = (MildGate, Product, ShiftGate, Contrast)
