"""What every layer stands on: checked input, options, blocks and threads, warnings and tables."""
