"""How near a tour came to its goals, in the units of whatever saw the tip."""

import statistics
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gibbsarm.findings import Finding
from gibbsarm.skills.exhibits import Floats, Scatter


class Units(NamedTuple):
    name: str = ""
    per_unit: float = 1  # how many of `name` make one of the goals' units
    suffix: str = ""  # of a key in JSON

    def text(self, distance: Any) -> str:
        return f"{distance * self.per_unit:.1f} {self.name}" if self.name else f"{distance:.3g}"

    def figure(self, key: str, distance: Any) -> dict[str, float | None]:
        return {key + self.suffix: None if distance is None else float(distance * self.per_unit)}


METRES = Units("mm", 1000, "_mm")


@dataclass(frozen=True)
class Score:
    goals: Floats
    errors: Floats
    reached: NDArray[np.bool_]
    units: Units
    fault: str | None = None  # that cut the tour short

    @property
    def success_rate(self) -> float:
        return float(self.reached.mean()) if len(self.errors) else 0.0

    @property
    def finding(self) -> Finding:
        median, found = statistics.median(self.errors) if len(self.errors) else None, Finding()
        found.add(
            f"{self.success_rate:.1%} of {len(self.errors):,} unseen goals reached"
            + ("" if median is None else f", median error {self.units.text(median)}")
            + (f"; scoring stopped early, as {self.fault}" if self.fault else ""),
            goals=len(self.errors),
            success_rate=self.success_rate,
            **self.units.figure("median_error", median),
        )
        found.figures |= {"error": self.fault} if self.fault else {}
        return found

    def scatters(self, legend: str) -> list[Scatter]:
        unit, order = " (m)" * (self.units == METRES), np.argsort(self.errors)
        columns = {axis + unit: values for axis, values in zip("xyz", self.goals.T, strict=False)}
        across, *ups = columns
        views = ("From above", "From the side") if unit else ["In the sensor's frame"] * 2
        columns["error"] = self.errors
        return [
            Scatter(
                f"{view}; {legend}",
                np.transpose([columns[across], columns[up]])[order],
                (across, up),
                self.reached[order],
                [f"{self.units.text(error)} away" for error in self.errors[order]],
            )
            for view, up in zip(views if len(order) else [], ups or ["error"], strict=False)
        ]
