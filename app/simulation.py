"""Puts a simulated arm in the loop, and scores policies on it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller import Controller
from gibbsarm.controller.loop.clock import Clock
from gibbsarm.controller.loop.loop import Loop
from gibbsarm.controller.motion.guard import Guard
from gibbsarm.controller.numerics import Random
from gibbsarm.controller.tasks.goals import draw_goals, home_pose
from gibbsarm.controller.tasks.practice import Practice
from gibbsarm.controller.tasks.tour import Tour
from gibbsarm.settings import RunSettings
from gibbsarm.sim.arm import SimulatedArm

PRACTICE_GOALS = 2048
UNTIL_DONE = 2**62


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


def score_in_simulation(settings: RunSettings, controller: Controller, goals: int = 200) -> Score:
    loop = simulated_loop(settings)
    tour = tour_task(
        settings, controller, loop.guard, unseen_goals(settings, loop.guard, goals, settings.seed)
    )
    loop.run(tour, UNTIL_DONE)
    return Score.of(tour, settings)
