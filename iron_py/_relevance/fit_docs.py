"""The part of a docstring that all ways of fitting a control share, through `shares_docs`."""

FIT_DOCS = """
    Parameters
    ----------
    y
        The training target; NaN is dropped. Not needed for `method="range"`.
    extr_type
        The side that matters: "both" (the default), "high" or "low". "auto" takes the sides that
        have cases past the fences, or both if none has; the control, and a refit from it, keep
        the sides that were found.
    control_pts
        Rows of (value, relevance) or (value, relevance, slope), in any order.
    asym
        Use the adjusted boxplot's fences. False uses the standard boxplot's whiskers, on
        sides that have outliers.
    coef
        The fences' distance from the box, in interquartile ranges.
    as_iron
        Give IRon's numbers also where they leave [0, 1] or mark the median as extreme.

    References
    ----------
    Ribeiro and Moniz (2020), "Imbalanced regression and extreme value prediction".
"""
