"""A small drawing as a list of marks, which becomes SVG for a page or pixels for a picture."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

WIDTH, HEIGHT = 440, 300
INK, FAINT, GRID, ACCENT, TEXT = "#1f4e79", "#b8c7d6", "#e3e8ee", "#d9541e", "#444444"
RUN_COLOURS = (
    *(INK, ACCENT, "#2e8b57", "#8e44ad", "#c9a100"),
    *("#17a2b8", "#e377c2", "#8c564b", "#7f7f7f", "#000000"),
)
# Each style's colour, and its width as a line or its radius as a dot.
STYLES = {
    "grid": (GRID, 1),
    "curve": (INK, 2),
    "path": (ACCENT, 1),
    "point": (INK, 4),
    "reached": (FAINT, 4),
    "missed": (ACCENT, 4),
    "goal": (ACCENT, 5),
    "bar": (INK, 0),
    **{f"run{place}": (colour, 2) for place, colour in enumerate(RUN_COLOURS)},
}
# The fill of each kind of solid, and its outline.
SOLIDS = {"arm": ("#7fa6cc", INK), "thing": ("#f0a070", ACCENT), "lid": ("#f8cdb2", ACCENT)}


class Mark(NamedTuple):
    """One point is a dot, or a text's anchor; more are a line, or a bar's or a solid's corners.

    A text's style is its anchor: start, middle, end, or upright for the middle of a turned one.
    """

    style: str
    points: ArrayLike
    words: str = ""  # or else a tooltip


class Drawing(NamedTuple):
    caption: str
    marks: list[Mark]
    frames: Sequence[list[Mark]] = ()  # drawn over the marks, in turn
    seconds: float = 0.0

    def svg(self) -> str:
        caption, elements = escape(self.caption), "".join(map(self._element, self.marks))
        for number, frame in enumerate(self.frames):
            hidden = ' display="none"' * bool(number)
            elements += f"<g{hidden}>{''.join(map(self._element, frame))}</g>"
        svg = f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{caption}">'
        controls = (len(self.frames) > 1) * (
            f'<div class="controls" data-seconds="{self.seconds:g}"><button>Pause</button>'
            f'<input type="range" aria-label="Time" value="0" max="{len(self.frames) - 1}">'
            "<output></output></div>"
        )
        return f"<figure><figcaption>{caption}</figcaption>{svg}{elements}</svg>{controls}</figure>"

    def _element(self, mark: Mark) -> str:
        points, words = np.reshape(mark.points, (-1, 2)), escape(mark.words)
        x, y = np.round(points[0]).astype(int)
        if mark.style in SOLIDS:
            return f'<polygon class="{mark.style}" points="{_listed(points)}"/>'
        if mark.style not in STYLES:
            turn, anchor = (-90, "middle") if mark.style == "upright" else (0, mark.style)
            place = f'transform="translate({x} {y}) rotate({turn})" text-anchor="{anchor}"'
            return f'<text {place} dy="4" fill="{TEXT}">{words}</text>'
        colour, size = STYLES[mark.style]
        if len(points) == 1:
            tag, shape = "circle", f'cx="{x}" cy="{y}" r="{size}" fill="{colour}"'
        else:
            paint = f'fill="none" stroke="{colour}"' if size else f'fill="{colour}"'
            tag, shape = "polyline", f'points="{_listed(points)}" {paint} stroke-width="{size}"'
        inside = f"<title>{words}</title>" * bool(words)
        return f'<{tag} class="{mark.style}" {shape}>{inside}</{tag}>'


def _listed(points: ArrayLike) -> str:
    return " ".join(f"{x:.0f},{y:.0f}" for x, y in np.asarray(points).tolist())
