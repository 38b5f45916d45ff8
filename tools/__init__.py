"""Commands that measure iron_py and write the figures in docs/. They are not installed."""
