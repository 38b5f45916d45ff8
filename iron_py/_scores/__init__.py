"""Definitions only. A score is its terms for one case, and a rule that makes their sums a number.

`score.py` has the words that the definitions are written in. Whatever the `columns` of another
file here returns is a column of `evaluate`, for arrays, groups and Dask alike.
"""
