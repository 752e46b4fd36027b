"""Small charts as inline SVG, so that a report needs no library and no network."""

import math
from collections.abc import Sequence
from html import escape

import numpy as np
from numpy.typing import ArrayLike, NDArray

WIDTH, HEIGHT = 440, 300
LEFT, RIGHT, TOP, BOTTOM = 56, 416, 12, 254

Range = tuple[float, float]


def round_marks(low: float, high: float, most: int = 7) -> NDArray[np.float64]:
    """Evenly spaced round numbers within the range."""
    power = 10.0 ** math.floor(math.log10((high - low) / most))
    spacing = next(n * power for n in (1, 2, 5, 10) if (high - low) / (n * power) <= most)
    multiples = range(math.ceil(low / spacing), math.floor(high / spacing + 1e-9) + 1)
    return np.array([multiple * spacing for multiple in multiples])


def point_list(points: ArrayLike) -> str:
    return " ".join(f"{x:.0f},{y:.0f}" for x, y in np.asarray(points))


def figure(caption: str, shapes: Sequence[str]) -> str:
    svg = f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{escape(caption)}">'
    return (
        f"<figure><figcaption>{escape(caption)}</figcaption>{svg}{''.join(shapes)}</svg></figure>"
    )


class Chart:
    def __init__(self, x_range: Range, y_range: Range, x_label: str, y_label: str) -> None:
        self._low, self._high = np.transpose([x_range, y_range])
        self.shapes = [
            f'<text x="{(LEFT + RIGHT) / 2}" y="{HEIGHT - 6}">{escape(x_label)}</text>',
            f'<text transform="translate(13 {(TOP + BOTTOM) / 2}) rotate(-90)">'
            f"{escape(y_label)}</text>",
        ]
        for mark in round_marks(*y_range):
            y = self.place((0, mark))[1]
            self.shapes.append(f'<path class="grid" d="M{LEFT} {y:.0f}H{RIGHT}"/>')
            self.shapes.append(f'<text class="end" x="{LEFT - 6}" y="{y + 4:.0f}">{mark:g}</text>')

    def place(self, values: ArrayLike) -> NDArray[np.float64]:
        shares = (np.asarray(values) - self._low) / (self._high - self._low)
        return np.asarray(shares * (RIGHT - LEFT, TOP - BOTTOM) + (LEFT, BOTTOM))

    def mark_x(self, value: float, label: str) -> None:
        x = self.place((value, 0))[0]
        self.shapes.append(f'<text x="{x:.0f}" y="{BOTTOM + 18}">{escape(label)}</text>')

    def mark_x_evenly(self) -> None:
        for mark in round_marks(self._low[0], self._high[0]):
            self.mark_x(mark, f"{mark:g}")

    def line(self, points: ArrayLike) -> None:
        self.shapes.append(f'<polyline class="curve" points="{point_list(self.place(points))}"/>')

    def dot(self, point: ArrayLike, style: str, tooltip: str) -> None:
        x, y = self.place(point)
        self.shapes.append(
            f'<circle class="{style}" cx="{x:.0f}" cy="{y:.0f}" r="4">'
            f"<title>{escape(tooltip)}</title></circle>"
        )

    def bar(self, left: float, right: float, height: float, tooltip: str) -> None:
        (x, y), (end_x, _) = self.place([(left, height), (right, 0)])
        tall = max(BOTTOM - y, 2)  # the rare slow ticks matter most, so they must show
        self.shapes.append(
            f'<rect x="{x + 1:.0f}" y="{BOTTOM - tall:.0f}" width="{end_x - x - 2:.0f}" '
            f'height="{tall:.0f}"><title>{escape(tooltip)}</title></rect>'
        )
