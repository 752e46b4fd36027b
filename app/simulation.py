"""Puts a simulated arm in the loop, and scores policies on it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller.checkpoint import Checkpoint
from gibbsarm.controller.loop.clock import Clock
from gibbsarm.controller.loop.loop import Loop
from gibbsarm.controller.loop.records import RecordRing
from gibbsarm.controller.loop.task import Outcome
from gibbsarm.controller.motion.guard import Guard
from gibbsarm.controller.tasks.goals import home_pose
from gibbsarm.reaching import Score, tour_task, unseen_goals, unseen_poses
from gibbsarm.settings import RunSettings
from gibbsarm.sim.arm import SimulatedArm
from gibbsarm.sim.sensor import SimulatedSensor

UNTIL_DONE = 2**62
# From metres to rightward and downward on a page: a view from in front, right and above.
VIEW = np.array([[0.77, 0.64, 0.0], [0.22, -0.26, -0.94]]).T


def simulated_loop(settings: RunSettings, frozen_at: Checkpoint | None = None) -> Loop:
    """A loop whose arm is at rest in its home pose.

    Given a run's checkpoint, the arm is as damaged as it was then, and stays so.
    """
    home_rad = home_pose(settings.model, settings.limits)
    guard = Guard(settings.model, settings.limits, settings.rate_hz)
    guard.start_at(home_rad)
    arm, sensor = SimulatedArm(home_rad, settings.servo, settings.rate_hz), settings.sensor
    loop = Loop(arm, guard, Clock(settings.rate_hz))
    if sensor.is_simulated:
        loop.sensor = SimulatedSensor(
            arm,
            settings.body,
            settings.damage,
            loop.clock,
            settings.seed,
            is_camera=sensor.source == "camera",
            noise=sensor.noise or 0,
            delay_s=sensor.delay_s,
            max_age_s=sensor.max_age_s,
        )
        if frozen_at:
            loop.sensor.freeze_like(frozen_at.part("sensor"))
    return loop


def score_in_simulation(settings: RunSettings, learned: Checkpoint, goals: int = 200) -> Score:
    loop = simulated_loop(settings, learned)
    unseen = unseen_goals(settings, loop, learned, goals, settings.seed)
    tour = tour_task(settings, learned, loop.guard, unseen)
    loop.run(tour, UNTIL_DONE)
    return Score.of(tour, settings, loop)


@dataclass(frozen=True)
class Demonstration:
    """A short tour, ready to draw."""

    goals_m: NDArray[np.float64]
    arms_m: NDArray[np.float64]  # the chain's points at each tick
    table_m: NDArray[np.float64]  # the two ends of each line of a grid


def demonstrate(settings: RunSettings, learned: Checkpoint, goals: int) -> Demonstration:
    loop = simulated_loop(settings, learned)
    ring = loop.records = RecordRing(loop.guard.joint_count)
    shape = loop.sensor if isinstance(loop.sensor, SimulatedSensor) else loop.guard.chain
    unseen = unseen_goals(settings, loop, learned, goals, settings.seed)
    tour, poses_rad = tour_task(settings, learned, loop.guard, unseen), []
    outcome = Outcome.FINISHED
    while tour.visited < goals and outcome == Outcome.FINISHED:
        outcome = loop.run(tour, 1000)
        poses_rad.append(ring.drain()["joints_rad"])
    arms_m = np.array([shape.points_m(pose) for pose in np.vstack(poses_rad)[1:]])
    goal_poses_rad = unseen_poses(settings, loop, goals, settings.seed)
    goals_m = np.array([shape.points_m(pose)[-1] for pose in goal_poses_rad])
    return Demonstration(goals_m, arms_m, table_lines_m(settings))


def table_lines_m(settings: RunSettings) -> NDArray[np.float64]:
    lines = [[(mark, side, 0) for side in (-0.5, 0.5)] for mark in np.linspace(-0.5, 0.5, 6)]
    lines += [[(y, x, z) for x, y, z in line] for line in lines]
    return np.asarray((np.array(lines) + np.array([0.3, 0, 0])) * settings.body.length_m)
