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
    A `ColumnTransformer` would take several times longer than most of the study's fits.
    """

    def __init__(self, *, ordered: bool = False) -> None:
        self.ordered = ordered

    def fit(self, X: Features, y: Data) -> Self:
        frame, target = pd.DataFrame(X), np.asarray(y, dtype=float)
        self.columns_ = frame.columns
        self.numeric_ = np.array([dtype.kind in "iuf" for dtype in frame.dtypes], dtype=bool)
        numbers, labels = self._parts(frame)
        empty = np.isnan(numbers).all(axis=0)
        # The plain median is much faster, so it is used whenever no number is missing.
        median = np.nanmedian if np.isnan(numbers).any() else np.median
        self.medians_ = median(np.where(empty, 0, numbers), axis=0)
        filled = np.where(np.isnan(numbers), self.medians_, numbers)
        self.means_ = filled.mean(axis=0)
        self.scales_ = np.where(np.ptp(filled, axis=0) > 0, filled.std(axis=0), 1)

        # Trees read features in single precision, where means with a large offset would look equal.
        scores = (target - target.mean()) / (target.std() or 1)
        self.encodings_ = []
        for column in labels:
            common = Counter(column).most_common(_MAX_LEVELS)
            levels = {label: code for code, (label, _) in enumerate(common)}
            codes = _codes(column, levels)
            # The table has a row for each level, and a last one for pooled and unseen labels.
            if self.ordered:
                sums, counts = (np.bincount(codes, w, len(levels) + 1) for w in (scores, None))
                table = (sums / np.maximum(counts, 1))[:, None]
            else:
                table = np.eye(len(levels) + 1, len(levels))
            self.encodings_.append((levels, table))
        return self

    def transform(self, X: Features) -> Floats:
        check_is_fitted(self)
        frame = pd.DataFrame(X)
        if not frame.columns.equals(self.columns_):
            frame = frame[self.columns_]
        numbers, labels = self._parts(frame)
        filled = np.where(np.isnan(numbers), self.medians_, numbers)
        encoded = [
            table[_codes(column, levels)]
            for column, (levels, table) in zip(labels, self.encodings_, strict=True)
        ]
        return np.hstack([(filled - self.means_) / self.scales_, *encoded])

    def _parts(self, frame: Any) -> tuple[Floats, Any]:
        """The numbers as a matrix, and each column of labels. A missing label is None."""
        if self.numeric_.all():
            return frame.to_numpy(float, na_value=np.nan), []
        cells = frame.to_numpy(object)
        cells = np.where(pd.isna(cells), np.array(None), cells)
        return cells[:, self.numeric_].astype(float), cells[:, ~self.numeric_].T


def _codes(column: Any, levels: dict[Any, int]) -> NDArray[np.intp]:
    return np.array([levels.get(label, len(levels)) for label in column], dtype=np.intp)
