"""The picture that `learn` leaves: the learning curve, and the arm reaching.

It is drawn with Pillow, because Matplotlib would double the memory that `learn` needs.
"""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw, ImageFont

from gibbsarm.reaching import tolerance_text
from gibbsarm.report.charts import round_marks
from gibbsarm.simulation import VIEW, demonstrate
from gibbsarm.storage.lesson import Lesson

SIZE = (1200, 480)
SMOOTHING = 2  # drawn this much larger, then shrunk
CURVE_CORNERS = np.array([(70, 420), (600, 75)])  # bottom left, top right
ARM_CENTRE, ARM_ROOM = np.array([910, 270]), np.array([500, 370])
SHOWN_GOALS = 5
INK, FAINT, GRID, ACCENT, TEXT = "#1f4e79", "#b8c7d6", "#e3e8ee", "#d9541e", "#222222"


class Canvas:
    def __init__(self) -> None:
        self.image = Image.new("RGB", (SIZE[0] * SMOOTHING, SIZE[1] * SMOOTHING), "white")
        self._pen = ImageDraw.Draw(self.image)

    def line(self, points: ArrayLike, colour: str, width: int, dot_radius: int = 0) -> None:
        scaled = [(float(x), float(y)) for x, y in np.asarray(points) * SMOOTHING]
        self._pen.line(scaled, colour, width * SMOOTHING, "curve")
        for centre in scaled if dot_radius else ():
            self._pen.circle(centre, dot_radius * SMOOTHING, colour)

    def text(self, place: ArrayLike, words: str, anchor: str = "mm", size: int = 15) -> None:
        x, y = np.asarray(place) * SMOOTHING
        font = ImageFont.load_default(size * SMOOTHING)
        self._pen.text((float(x), float(y)), words, TEXT, font, anchor)


def draw_lesson(lesson: Lesson, path: Path) -> None:
    canvas = Canvas()
    canvas.text((SIZE[0] / 2, 20), f"{lesson.settings.model.name}, scored in simulation", size=19)
    _draw_curve(canvas, lesson)
    _draw_arm(canvas, lesson)
    canvas.image.reduce(SMOOTHING).save(path)


def _draw_curve(canvas: Canvas, lesson: Lesson) -> None:
    points = np.array(lesson.curve) / (lesson.settings.rate_hz, 1)
    last_s = points[-1, 0]

    def on_page(seconds_and_rates: ArrayLike) -> NDArray[np.float64]:
        shares = np.asarray(seconds_and_rates) / (last_s, 1)
        return np.asarray(CURVE_CORNERS[0] + shares * (CURVE_CORNERS[1] - CURVE_CORNERS[0]))

    for rate in np.linspace(0, 1, 6):
        canvas.line(on_page([(0, rate), (last_s, rate)]), GRID if rate else TEXT, 1)
        canvas.text(on_page((0, rate)) - (12, 0), f"{rate:.0%}", "rm")
    for seconds in round_marks(0, last_s):
        canvas.text(on_page((seconds, 0)) + np.array([0, 17]), f"{seconds:g}")
    canvas.text((CURVE_CORNERS[:, 0].mean(), 462), "seconds of practice")
    tolerance = tolerance_text(lesson.settings)
    canvas.text((CURVE_CORNERS[0, 0], 52), f"Unseen goals reached within {tolerance}", "lm")
    canvas.line(on_page(points), INK, 2, dot_radius=5)


def _draw_arm(canvas: Canvas, lesson: Lesson) -> None:
    shown = demonstrate(lesson.settings, lesson.learned(), SHOWN_GOALS)
    goals_m, lines_m, path_m = shown.goals_m, shown.table_m, shown.arms_m[:, -1]
    arms_m = [visit[-1] for visit in np.array_split(shown.arms_m, SHOWN_GOALS)]
    seen = np.vstack([path_m, goals_m, *arms_m, *lines_m]) @ VIEW
    scale, middle = (ARM_ROOM / np.ptp(seen, axis=0)).min(), (seen.min(0) + seen.max(0)) / 2

    def on_page(points_m: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.asarray(ARM_CENTRE + (points_m @ VIEW - middle) * scale)

    for line_m in lines_m:
        canvas.line(on_page(line_m), GRID, 1)
    for arm_m in arms_m:
        canvas.line(on_page(arm_m), INK if arm_m is arms_m[-1] else FAINT, 6, dot_radius=5)
    canvas.line(on_page(path_m), ACCENT, 1)
    for goal in on_page(goals_m):
        for stroke in np.array([(7, 7), (7, -7)]):
            canvas.line([goal - stroke, goal + stroke], ACCENT, 3)
    canvas.text((ARM_CENTRE[0], 52), f"The tip's path to {SHOWN_GOALS} unseen goals")
