"""The picture that `learn` leaves: the learning curve, and the arm reaching."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gibbsarm.controller import Controller
from gibbsarm.controller.loop.records import RecordRing
from gibbsarm.settings import RunSettings
from gibbsarm.simulation import simulated_loop, tour_task, unseen_goals
from gibbsarm.storage.lesson import Lesson

SHOWN_GOALS = 5
INK, FAINT, ACCENT = "#1f4e79", "#b8c7d6", "#d9541e"


def draw_lesson(lesson: Lesson, path: Path) -> None:
    figure = Figure(figsize=(11, 4.4), layout="constrained")
    figure.suptitle(f"{lesson.settings.model.name}, scored in simulation", parse_math=False)
    _draw_curve(figure.add_subplot(1, 2, 1), lesson)
    _draw_arm(figure, lesson.settings, lesson.controller)
    figure.savefig(path, dpi=110)


def _draw_curve(axes: Axes, lesson: Lesson) -> None:
    ticks, success_rates = np.array(lesson.curve).T
    seconds = ticks / lesson.settings.rate_hz
    axes.plot(seconds, success_rates * 100, "o-", color=INK, clip_on=False)
    tolerance_mm = lesson.settings.task.tolerance_m * 1000
    axes.set(xlabel="seconds of practice", xlim=(0, None), ylim=(0, 100))
    axes.set_ylabel(f"unseen goals reached within {tolerance_mm:g} mm (%)")
    axes.grid(axis="y", color=FAINT, linewidth=0.5)
    axes.spines[["top", "right"]].set_visible(False)


def _draw_arm(figure: Figure, settings: RunSettings, controller: Controller) -> None:
    loop = simulated_loop(settings)
    ring = loop.records = RecordRing(loop.guard.joint_count)
    goals_m = unseen_goals(settings, loop.guard, SHOWN_GOALS, settings.seed)
    tour, path_m = tour_task(settings, controller, loop.guard, goals_m), []
    while tour.visited < SHOWN_GOALS:
        loop.run(tour, 1000)
        path_m.append(ring.drain()["tip_m"])

    axes = figure.add_subplot(1, 2, 2, projection="3d")
    axes.plot(*np.vstack(path_m).T, color=ACCENT, linewidth=1, label="path of the tip")
    for number, pose_rad in enumerate(tour.poses_rad, 1):
        colour = INK if number == SHOWN_GOALS else FAINT
        axes.plot(*loop.guard.chain.points_m(pose_rad).T, "o-", color=colour, linewidth=4)
    axes.plot(*goals_m.T, "x", color=ACCENT, markersize=11, markeredgewidth=2, label="unseen goals")
    axes.set(xlabel="x (m)", ylabel="y (m)", zlabel="z (m)", aspect="equal")
    axes.locator_params(nbins=4)
    axes.view_init(elev=18, azim=-40)
    axes.legend(loc="upper right", frameon=False, fontsize="small")
