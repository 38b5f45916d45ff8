"""Computing what `_scores` defines, quickly and in little memory.

A score is a rule on a few sums over the cases. So one pass over the rows, a block at a time, gives
any number of scores, for any number of models and groups. Read the files in this order:

- `plan.py` runs that pass. Start there.
- `cases.py` turns the user's arguments into checked columns, and cuts them into blocks.
- `block.py` is one model's cases in one block, which computes each term once.
- `values.py` is a block's targets or predictions, with their relevance.
- `tallies.py` says how each kind of total is summed, merged and read.
- `limits.py` refuses what float64 or the memory cannot hold.
- `lookup.py` only makes SERA's weights faster.

Two jobs are no such sums. `pools.py` sorts the cases for skill, and `batch.py` prepares a training
batch for the loss.
"""
