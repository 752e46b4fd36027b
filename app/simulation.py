"""Puts a simulated arm in the loop, and scores policies on it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller import Controller
from gibbsarm.controller.loop.clock import Clock
from gibbsarm.controller.loop.loop import Loop
from gibbsarm.controller.loop.records import RecordRing
from gibbsarm.controller.motion.guard import Guard
from gibbsarm.controller.numerics import Random
from gibbsarm.controller.tasks.goals import draw_goals, home_pose
from gibbsarm.controller.tasks.practice import Practice
from gibbsarm.controller.tasks.tour import Tour
from gibbsarm.settings import RunSettings
from gibbsarm.sim.arm import SimulatedArm

PRACTICE_GOALS = 2048
UNTIL_DONE = 2**62
# From metres to rightward and downward on a page: a view from in front, right and above.
VIEW = np.array([[0.77, 0.64, 0.0], [0.22, -0.26, -0.94]]).T


def simulated_loop(settings: RunSettings) -> Loop:
    """A loop whose arm is at rest in its home pose."""
    home_rad = home_pose(settings.model, settings.limits)
    guard = Guard(settings.model, settings.limits, settings.rate_hz)
    guard.start_at(home_rad)
    arm = SimulatedArm(home_rad, settings.servo, settings.rate_hz)
    return Loop(arm, guard, Clock(settings.rate_hz))


def practice_task(settings: RunSettings, controller: Controller, guard: Guard) -> Practice:
    random = Random(settings.seed, "practice goals")
    goals_m = draw_goals(guard.model, settings.limits, settings.task, PRACTICE_GOALS, random)
    return Practice(controller, settings.model, guard, settings.task, settings.rate_hz, goals_m)


def unseen_goals(settings: RunSettings, guard: Guard, count: int, seed: int) -> NDArray[np.float64]:
    """Drawn by the same rule as the practice goals, from a separate stream."""
    random = Random(seed, "evaluation goals")
    return draw_goals(guard.model, settings.limits, settings.task, count, random)


def tour_task(
    settings: RunSettings, controller: Controller, guard: Guard, goals_m: NDArray[np.float64]
) -> Tour:
    """The tour uses a copy of the controller, which practice then never sees."""
    frozen = Controller.from_checkpoint(controller.checkpoint())
    return Tour(frozen, settings.model, guard, settings.task, settings.rate_hz, goals_m)


@dataclass(frozen=True)
class Score:
    goals: int
    success_rate: float
    median_error_mm: float

    @classmethod
    def of(cls, tour: Tour, settings: RunSettings) -> Self:
        errors_m = tour.errors_m
        reached = errors_m <= settings.task.tolerance_m
        return cls(len(errors_m), float(reached.mean()), float(np.median(errors_m)) * 1000)

    def __str__(self) -> str:
        return (
            f"{self.success_rate:.1%} of {self.goals:,} unseen goals reached, "
            f"median error {self.median_error_mm:.1f} mm"
        )


def tour_in_simulation(settings: RunSettings, controller: Controller, goals: int) -> Tour:
    loop = simulated_loop(settings)
    goals_m = unseen_goals(settings, loop.guard, goals, settings.seed)
    tour = tour_task(settings, controller, loop.guard, goals_m)
    loop.run(tour, UNTIL_DONE)
    return tour


def score_in_simulation(settings: RunSettings, controller: Controller) -> Score:
    return Score.of(tour_in_simulation(settings, controller, 200), settings)


@dataclass(frozen=True)
class Demonstration:
    """A short tour, ready to draw."""

    goals_m: NDArray[np.float64]
    arms_m: NDArray[np.float64]  # the chain's points at each tick
    table_m: NDArray[np.float64]  # the two ends of each line of a grid


def demonstrate(settings: RunSettings, controller: Controller, goals: int) -> Demonstration:
    loop = simulated_loop(settings)
    ring = loop.records = RecordRing(loop.guard.joint_count)
    goals_m = unseen_goals(settings, loop.guard, goals, settings.seed)
    tour, poses_rad = tour_task(settings, controller, loop.guard, goals_m), []
    while tour.visited < goals:
        loop.run(tour, 1000)
        poses_rad.append(ring.drain()["joints_rad"])
    arms_m = np.array([loop.guard.chain.points_m(pose) for pose in np.vstack(poses_rad)[1:]])
    lines = [[(mark, side, 0) for side in (-0.5, 0.5)] for mark in np.linspace(-0.5, 0.5, 6)]
    lines += [[(y, x, z) for x, y, z in line] for line in lines]
    table_m = (np.array(lines) + np.array([0.3, 0, 0])) * settings.model.length_m
    return Demonstration(goals_m, arms_m, table_m)
