"""What every scikit-learn estimator here checks."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import validate_data

from faultwise.arrays import Floats, Mask
from faultwise.errors import InputError
from faultwise.ranges import wild_targets


def rows_to_predict(estimator: Any, X: ArrayLike, fitted: str) -> Floats:
    """Validate `X` for an estimator that has the attribute `fitted` once it is fitted.

    NaN and infinity are left to the kernels. A plain array of the right shape skips scikit-learn's
    checks, which would take twenty times as long as predicting a row.
    """
    if not hasattr(estimator, fitted):
        raise NotFittedError(f"this {type(estimator).__name__} is not fitted yet; call fit first")
    if (
        type(X) is np.ndarray
        and X.dtype == np.float64
        and X.shape[1:] == (estimator.n_features_in_,)
        and X.size
        and not hasattr(estimator, "feature_names_in_")
    ):
        return X
    table: Floats = validate_data(
        estimator, X, reset=False, dtype=np.float64, ensure_all_finite=False
    )
    return table


def believable_targets(targets: Floats) -> Mask:
    """Tell which rows of (rows, targets) a regressor should learn from, and warn of the others."""
    wild = wild_targets(targets)
    if wild.any():
        warnings.warn(
            f"{wild.sum()} row(s) were left out, as their targets lie far beyond all others: "
            f"row {wild.argmax()} has {targets[wild][0].tolist()}",
            stacklevel=3,
        )
    return ~wild


def check_counts(estimator: object, **least: int) -> None:
    """Require each named parameter to be a whole number of at least the given value."""
    for name, minimum in least.items():
        value = getattr(estimator, name)
        if not isinstance(value, Integral) or value < minimum:
            raise InputError(f"{name} must be a whole number from {minimum} up, not {value!r}")
