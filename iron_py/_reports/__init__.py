"""The public scores and tables. They check options, call `_engine`, and shape what comes back.

Read `sera.py` first: each function there builds a plan, reads the cases and runs it.

- Single scores: `sera.py` with `curves.py`, `skill.py`, `standard.py` and `utility.py`. For batches
  there is `accumulator.py`, and for weights and the loss `training.py`.
- The leaderboard: `evaluate.py` is the public function. `columns.py` lists its scores,
  `leaderboard.py` computes them, `verdict.py` judges the winner, and `evaluation.py` prints it all.
- Two models' difference: `difference.py` is public. `gap.py` and `lead.py` find each case's part of
  a difference, in a sum and in skill, and `interval.py` makes a margin of those.
- Other tables: `alarms.py`, `dominance.py` and `summary.py`.

`options.py` describes the arguments that they share.
"""
