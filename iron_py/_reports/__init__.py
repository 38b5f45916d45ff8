"""The public scores and reports. They check options, and ask the engine for sums."""
