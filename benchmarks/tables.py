"""Markdown tables, as the docs have them."""

import numpy as np

# No default was chosen on these.
SEEDS = range(100, 110)


def heading(*cells):
    return f"\n{row(*cells)}\n{'|---' * len(cells)}|"


def row(*cells):
    return f"| {' | '.join(map(str, cells))} |"


def mean_and_worst(rates):
    return f"{np.mean(rates):.1%} ({np.min(rates):.1%})"
