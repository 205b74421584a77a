"""Labels of which some are missing, and the recordings that rows belong to."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, column_or_1d

from faultwise.arrays import Indices, Labels, Mask
from faultwise.errors import InputError

UNLABELLED = -1
# What the marks become once NumPy or a CSV file has turned a column into text.
_MARKS = frozenset(["-1", "-1.0", "None", "nan", "<NA>", ""])


def split_labels(y: ArrayLike) -> tuple[Mask, Labels]:
    """Return which rows have a label, and those labels in the type that they have on their own."""
    # A nullable pandas column of whole numbers would otherwise turn into floats.
    given = np.asarray(y, dtype=object) if hasattr(getattr(y, "dtype", None), "na_value") else y
    labels = column_or_1d(np.asarray(given), warn=True)
    known: Mask = ~np.isin(np.strings.strip(labels.astype(str)), list(_MARKS))
    labels = labels[known]
    if labels.dtype == object:
        labels = np.array(labels.tolist())
    return known, labels


def encode(y: ArrayLike) -> tuple[Labels, Indices]:
    """Return the classes, and each row's index among them or `UNLABELLED`."""
    known, labels = split_labels(y)
    if not known.any():
        raise InputError(
            "no row has a label (-1, None and NaN mean unlabelled): label some of each class"
        )
    assert_all_finite(labels, input_name="y")
    check_classification_targets(labels)
    codes = np.full(len(known), UNLABELLED)
    classes, codes[known] = np.unique(labels, return_inverse=True)
    return classes, codes


def number_groups(groups: ArrayLike | None, rows: int) -> Indices:
    """Number each row's group from 0. A row with no group is a group of its own."""
    if groups is None:
        return np.arange(rows)
    names = np.asarray(groups).astype(str)
    if names.shape != (rows,):
        raise InputError(f"groups must name one group for each of the {rows} rows")
    numbers = np.unique(names, return_inverse=True)[1]
    alone = np.isin(names, list(_MARKS))
    return np.unique(np.where(alone, rows + np.arange(rows), numbers), return_inverse=True)[1]


def share_labels(codes: Indices, groups: Indices, classes: Labels) -> Indices:
    """Give every row the label that any row of its group has."""
    known = codes != UNLABELLED
    of_group = np.full(groups.max() + 1, UNLABELLED)
    of_group[groups[known]] = codes[known]
    shared = of_group[groups]
    if (clashes := np.flatnonzero(known & (shared != codes))).size:
        row = clashes[0]
        raise InputError(
            f"a group is one recording and has one label, but row {row} is {classes[codes[row]]} "
            f"in a group that is also {classes[shared[row]]}"
        )
    return shared
