"""What a skill has to show, as plain data for the views to draw."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller.motion.model import ArmModel, Solid

CURVE_POINTS = 30

Floats = NDArray[np.float64]


class Curve(NamedTuple):
    caption: str
    points: Sequence[tuple[float, float]]
    x_label: str
    y_label: str
    y_range: tuple[float, float] | None = None


class Overlay(NamedTuple):
    """One kind of curve, from several runs."""

    curves: dict[str, Curve]
    names: list[str]  # of all the runs on the page, so that each keeps its colour


class Scatter(NamedTuple):
    caption: str
    points: Floats
    labels: tuple[str, str]
    reached: NDArray[np.bool_]
    tooltips: list[str]


class Histogram(NamedTuple):
    name: str
    times_us: Floats


class Table(NamedTuple):
    headings: Sequence[str]
    rows: Iterable[Sequence[object]]


class Motion(NamedTuple):
    """Each array has a row for each tick."""

    caption: str
    body: ArmModel
    poses_rad: Floats
    rate_hz: float
    goals_m: Floats | None = None  # NaN where there is none
    things: Floats | None = None  # the x, y and turn of each, or NaN
    shape: tuple[Solid, ...] = ()  # of a thing, on the table


Exhibit = Curve | Overlay | Scatter | Histogram | Table | Motion


class Section(NamedTuple):
    heading: str
    exhibits: Iterable[Exhibit]
