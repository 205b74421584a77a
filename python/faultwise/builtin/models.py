"""The stock models: the papers' classifiers. Their options are those of the classifier."""

from typing import Any, ClassVar

from pydantic import ConfigDict

import faultwise
from faultwise.errors import InputError
from faultwise.plugins import Plugin


class _Estimator(Plugin):
    model_config = ConfigDict(extra="allow")

    estimator: ClassVar[str]

    def classifier(self) -> Any:
        try:
            return getattr(faultwise, self.estimator)().set_params(**self.get_params())
        except ValueError as error:
            raise InputError(error) from error


class PSBRB(_Estimator):
    """Belief rules that also learn from unlabelled rows: `PSBRBClassifier`."""

    name, estimator = "ps-brb", "PSBRBClassifier"


class REOvRBRB(_Estimator):
    """Belief rules for each class, gated by their reliability: `REOvRBRBClassifier`."""

    name, estimator = "re-ovr-brb", "REOvRBRBClassifier"


class TSKBLS(_Estimator):
    """Fuzzy rules with a broad layer, fitted in one solve: `TSKBLSClassifier`."""

    name, estimator = "tsk-bls", "TSKBLSClassifier"


class BRB(_Estimator):
    """Belief rules on a grid of references: `BRBClassifier`."""

    name, estimator = "brb", "BRBClassifier"


class EBRB(_Estimator):
    """A belief rule for each training row: `EBRBClassifier`."""

    name, estimator = "ebrb", "EBRBClassifier"


class IBRB(_Estimator):
    """A belief rule for each interval of each feature: `IBRBClassifier`."""

    name, estimator = "ibrb", "IBRBClassifier"


STOCK = (PSBRB, REOvRBRB, TSKBLS, BRB, EBRB, IBRB)
