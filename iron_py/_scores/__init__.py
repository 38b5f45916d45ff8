"""The definitions of the scores, with nothing about blocks, threads, groups or weights.

Read `score.py` first: it has the words that the definitions are written in. Then read `sera.py`.
Whatever the `columns` of `sera.py`, `standard.py`, `threshold.py`, `hits.py` or `utility.py`
returns is a column of `evaluate`, for arrays, groups and Dask alike. `bumps.py` serves utility, and
`threshold_many.py` only makes `threshold.py` faster. `skill.py` stands apart, because skill is no
sum over the cases.
"""
