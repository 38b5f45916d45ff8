"""Inputs from recipes, for the declared and the random cases."""

import numpy as np


def make(rng: np.random.RandomState, recipe: dict) -> np.ndarray:
    """Draw, or count through a range, and then apply the recipe's other keys in the order below."""
    if "range" in recipe:
        first, last, step = recipe["range"]
        x = np.arange(first, last + step, step, dtype=float)
    else:
        x = getattr(rng, recipe["draw"])(*recipe.get("parameters", ()), size=recipe["n"])
        # Rounding hides the last bit of exp and log, which differs between machines.
        x = np.round(x.astype(float), recipe.get("decimals", 6))
    if "zeros" in recipe:
        x[rng.uniform(size=len(x)) < recipe["zeros"]] = 0
    x = np.minimum(x, recipe.get("cap", np.inf))
    x = x * recipe.get("scale", 1) / recipe.get("divide", 1) + recipe.get("shift", 0)
    return np.nextafter(x, recipe["nudge"] * np.inf) if "nudge" in recipe else x


def predictions(rng: np.random.RandomState, y: np.ndarray) -> np.ndarray:
    spread = np.nanmax(y) - np.nanmin(y) or 1.0
    return y + spread * np.round(rng.uniform(-0.15, 0.2, len(y)), 6)
