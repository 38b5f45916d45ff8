"""The one pass that sums every score's terms, over blocks, threads, groups and weights."""
