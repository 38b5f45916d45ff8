"""The robust statistics that a relevance function is fitted from.

Read `boxplot.py` first: it places the hinges, fences and whiskers. The adjusted boxplot needs the
skewness that `medcouple.py` defines, and `selection.py` finds that without listing all pairs of
values. `order.py` holds the median and a sort.
"""
