"""What every other folder stands on. Nothing here knows about relevance or scores.

Read `input.py` first: it turns whatever a user passes into checked NumPy numbers. `models.py`,
`groups.py`, `alignment.py` and `options.py` check predictions, labels, the order of rows and
scalar options. `arrays.py` lets one formula run on NumPy, PyTorch and JAX, and names the files that
it draws on. `blocks.py` goes through long columns in blocks and on threads. `table.py` prints
results. The remaining files each hold one small helper.
"""
