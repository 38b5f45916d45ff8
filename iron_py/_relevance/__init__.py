"""Relevance functions. `hermite.py` holds the definition of phi."""
