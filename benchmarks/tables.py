"""Markdown tables, as the docs have them."""

import sys
from pathlib import Path

import numpy as np

DOCS = Path(__file__).parents[1] / "docs"
# No default was chosen on these.
SEEDS = range(100, 110)
# Of the physical SO-101. The first two are the maker's 5 V kit, as LeRobot sets it up.
SET_UPS = [
    {"volts": volts, "gain": gain, "friction": friction}
    for volts in (5, 7.4, 12)
    for gain in (16, 32)
    for friction in ("m1", "m3")
]


def set_up_name(set_up):
    return "{volts:g} V, {gain}, {friction}".format(**set_up)


def heading(*cells):
    return f"\n{row(*cells)}\n{'|---' * len(cells)}|"


def row(*cells):
    return f"| {' | '.join(map(str, cells))} |"


def mean_and_worst(rates):
    return f"{np.mean(rates):.1%} ({np.min(rates):.1%})"


class Findings:
    """Prints tables and verdicts. Given a page, it also rewrites that page's marked tables."""

    def __init__(self, page=None):
        self.page, self.verdicts = page, []

    def table(self, name, lines):
        text = "\n".join(lines).strip()
        print(f"\n{text}\n", flush=True)
        opening, closing = f"<!-- {name} -->\n", f"\n<!-- /{name} -->"
        if self.page and opening in self.page.read_text("utf-8"):
            before, rest = self.page.read_text("utf-8").split(opening)
            after = rest[rest.index(closing) :]
            self.page.write_text(f"{before}{opening}\n{text}\n{after}", "utf-8")

    def plot(self, name, figure):
        if self.page:
            figure.savefig(self.page.with_name(f"{name}.png"), dpi=100)

    def target(self, claim, is_met):
        self.verdicts.append(row(claim, "Met" if is_met else "**Missed**"))

    def measure(self, parts):
        """Those named on the command line, or all. Exits 1 if a target was missed."""
        for name in sys.argv[1:] or parts:
            parts[name](self)
        print(heading("Target", "Verdict"), *self.verdicts, sep="\n")
        sys.exit(any("Missed" in verdict for verdict in self.verdicts))


def parts_of(*modules):
    return {module.__name__: module.measure for module in modules}
