"""Turning a data frame into the matrix that the default learners take."""

from collections import Counter
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .._base.types import Data, Features, Floats

#: Rarer labels are pooled, so that a column of identifiers cannot become a square matrix.
_MAX_LEVELS = 100


class Prepare(TransformerMixin, BaseEstimator):
    """Fills gaps in numbers with the median, standardises them, and encodes labels.

    A label becomes indicators or, with `ordered`, its mean target. A tree can then part the
    levels into low and high ones in one split, and a forest draws the variable as one, as in R.
    A `ColumnTransformer` in its place makes a tree's fit on 200 rows about three times as slow.
    """

    def __init__(self, *, ordered: bool = False) -> None:
        self.ordered = ordered

    def fit(self, X: Features, y: Data) -> Self:
        frame = pd.DataFrame(X)
        self.columns_ = frame.columns
        self.numeric_ = np.array([dtype.kind in "iuf" for dtype in frame.dtypes], dtype=bool)
        numbers, labels = self._parts(frame)

        is_empty = np.isnan(numbers).all(axis=0)
        self.medians_ = np.nanmedian(np.where(is_empty, 0, numbers), axis=0)
        filled = np.where(np.isnan(numbers), self.medians_, numbers)
        self.means_ = filled.mean(axis=0)
        varies = np.ptp(filled, axis=0) > 0
        self.scales_ = np.where(varies, filled.std(axis=0), 1)

        # Trees read features in single precision, where means with a large offset would look equal.
        target = np.asarray(y, dtype=float)
        standardised = (target - target.mean()) / (target.std() or 1)
        self.encodings_ = [self._encoding(column, standardised) for column in labels]
        return self

    def _encoding(self, column: Any, target: Floats) -> tuple[dict[Any, int], Floats]:
        """Each common label's code, and a table with the numbers that stand for each code.

        The table's last row stands for pooled and unseen labels.
        """
        common = Counter(column).most_common(_MAX_LEVELS)
        levels = {label: code for code, (label, _) in enumerate(common)}
        n_codes = len(levels) + 1
        if not self.ordered:
            return levels, np.eye(n_codes, len(levels))
        codes = _codes(column, levels)
        sums = np.bincount(codes, weights=target, minlength=n_codes)
        counts = np.bincount(codes, minlength=n_codes)
        means = sums / np.maximum(counts, 1)
        return levels, means[:, None]

    def transform(self, X: Features) -> Floats:
        check_is_fitted(self)
        frame = pd.DataFrame(X)
        if not frame.columns.equals(self.columns_):
            frame = frame[self.columns_]
        numbers, labels = self._parts(frame)
        filled = np.where(np.isnan(numbers), self.medians_, numbers)
        blocks = [(filled - self.means_) / self.scales_]
        for column, (levels, table) in zip(labels, self.encodings_, strict=True):
            blocks.append(table[_codes(column, levels)])
        return np.hstack(blocks)

    def _parts(self, frame: Any) -> tuple[Floats, Any]:
        """The numbers as a matrix, and each column of labels. A missing label is None."""
        # The general way below can change the memory layout, and so how the means are rounded.
        if self.numeric_.all():
            return frame.to_numpy(float, na_value=np.nan), []
        cells = frame.to_numpy(object)
        cells = np.where(pd.isna(cells), np.array(None), cells)
        numbers = cells[:, self.numeric_].astype(float)
        labels = cells[:, ~self.numeric_].T
        return numbers, labels


def _codes(column: Any, levels: dict[Any, int]) -> NDArray[np.intp]:
    return np.array([levels.get(label, len(levels)) for label in column], dtype=np.intp)
