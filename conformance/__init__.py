"""Proof that iron_py gives IRon's numbers. It lives in a clone, and is not installed."""
