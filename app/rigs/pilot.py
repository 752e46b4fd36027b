"""Moves a session's arm by geometry: plans in the caller's thread, and has the loop follow."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from gibbsarm.controller.errors import ArmFault, BadInputError, Unreachable
from gibbsarm.controller.fitting.hanging import Hanging
from gibbsarm.controller.loop.task import Outcome, Task
from gibbsarm.controller.motion.fitted import Eye
from gibbsarm.controller.motion.routes import Pose
from gibbsarm.controller.motion.trajectories import Timetable
from gibbsarm.controller.steering.aim import Aim
from gibbsarm.controller.steering.planner import OBSTACLES, Planner
from gibbsarm.controller.tasks.follow import Follow, Target, Trajectory
from gibbsarm.controller.tasks.tip_task import TipTask
from gibbsarm.controller.tasks.transit import Hold
from gibbsarm.rigs.rig import UNTIL_DONE, ArmRig
from gibbsarm.rigs.session import Session
from gibbsarm.storage.records import Records, has_sample

TRIES = 3
MISSED_RAD, SWEEP_RAD = 0.03, 0.15
SIGHTING_SECONDS, SIGHTINGS = 0.5, 4
# A sensor that is farther than this from the model does not share its frame, or sees another thing.
MOST_DISAGREEMENT_M = 0.08
STALLED, BLOCKED = "a joint stalled against something", f"the guard held it back from {OBSTACLES}"

Way = Callable[[Planner, Aim, Pose], Timetable]


@dataclass(frozen=True)
class Arrival:
    """`error_m` is by the tip sensor if there is one, and otherwise by the joints and the model."""

    error_m: float
    seconds: float
    by: str = "geometry"  # or "policy"
    escapes: int = 0  # how often geometry took the policy out of a dead end
    why_missed: str | None = None


class Pilot:
    """A job that is stopped, or that ends the session, raises ArmFault."""

    def __init__(self, session: Session, rig: ArmRig) -> None:
        self.session, self.rig, self.guard = session, rig, rig.loop.guard
        self._frictions, self.hanging = np.zeros(self.guard.joint_count), Hanging(self.guard.model)
        self._planner, self.has_risen, self.seconds = (
            Planner(self.guard.model, self.guard.limits),
            False,
            0.0,
        )

    @property
    def planner(self) -> Planner:
        if self._planner.model is not self.guard.model:
            self._planner = Planner(self.guard.model, self.guard.limits)
        return self._planner

    @property
    def pose_rad(self) -> Pose:
        """Where the next move will start."""
        return self.rig.angles_rad()[0] if self.has_risen else self.rig.raised_rad

    def insist(self, outcome: Outcome) -> None:
        if outcome != Outcome.FINISHED:
            outcome, cause = self.session.fault or (outcome, "the arm was stopped")
            raise ArmFault(cause, outcome.name.lower())

    def run(self, task: Any, ticks: int = UNTIL_DONE) -> None:
        self.insist(self.session.run(task, ticks))

    @contextmanager
    def job(self) -> Iterator[None]:
        """For work that counts ticks, keeps records or starts a user's task."""
        try:
            yield
        finally:
            if self.has_risen:
                self.session.do(self.rig.end_job)
            if not self.session.is_ending:  # or else its trouble may yet be asked for
                self.rig.end_task_process()

    def following(self, target: Target) -> Follow:
        return Follow(self.guard, target, self._frictions)

    def rise(self) -> None:
        if not self.has_risen:
            self.run(Hold(), 1)
            self.has_risen = True

    def look_for_things(self) -> None:
        """So that a task is rehearsed on where they are now."""
        if self.rig.settings.sensor.extras:
            self.look()

    def begin_raised(self, work: str, within_rad: float) -> None:
        self.rise()
        is_away = np.abs(self.pose_rad - self.rig.raised_rad).max() > within_rad
        if is_away and (why := self.move_joints(self.rig.raised_rad).why_missed):
            raise ArmFault(f"{work} could not begin: {why}", "missed")

    def ready_for(self, task: Any) -> None:
        """A task of tip steps first sets the jaw, and was tried out from the raised pose."""
        if isinstance(task, TipTask):
            self.begin_raised("the task", MISSED_RAD)
        else:
            self.rise()

    def wait(self, seconds: float) -> None:
        if self.rig.can_wait:
            self.run(Hold(), round(seconds * self.rig.settings.rate_hz))
        else:
            self.insist(self.session.pause(seconds))

    def go(self, plan: Callable[[Pose], Pose]) -> tuple[Pose, str | None]:
        """Plan a pose for each tick from where the arm is, and again if it is held back.

        Returns the pose aimed for, and what stopped it, if anything did.
        """
        poses_rad, rate_hz = plan(self.pose_rad), self.rig.settings.rate_hz
        if not self.has_risen:
            self.rise()
            poses_rad = plan(self.pose_rad)
        for _ in range(TRIES):
            follow = self.following(Trajectory(poses_rad, rate_hz))
            self.run(follow)
            self.seconds += follow.seconds
            if follow.has_stalled or not follow.was_blocked:
                return poses_rad[-1], STALLED if follow.has_stalled else None
            try:
                poses_rad = plan(self.pose_rad)
            except Unreachable:
                break
        return poses_rad[-1], BLOCKED

    def error_m(self, aim: Aim, off_m: Pose | float = 0.0) -> float:
        return math.dist(aim.point_m, self.hanging.tip_m(self.pose_rad) + off_m)

    def _to_aim(self, way: Way, aim: Aim, start_rad: Pose) -> Pose:
        """Planned for the links, which may sag past their encoders."""
        timetable = way(self.planner, aim, self.hanging.links_rad(start_rad))
        return self.hanging.readings_rad(self.each_tick(timetable))

    def each_tick(self, timetable: Timetable) -> Pose:
        return timetable.poses_rad(1 / self.rig.settings.rate_hz)

    def move_to(self, aim: Aim, *, straight: bool = False) -> Arrival:
        plan, began_s = Planner.along_line if straight else Planner.to_point, self.seconds
        _, why = self.go(partial(self._to_aim, plan, aim))
        error_m, sensor = self.error_m(aim), self.rig.settings.sensor
        if why == BLOCKED and error_m <= self.rig.settings.task.tolerance_m:
            why = None
        if not why and sensor and (sensor.measures, sensor.dimensions) == ("tip", 3):
            error_m, why = self._finish_on_sensor(aim)
        if error_m > self.rig.settings.task.tolerance_m:
            why = why or "it came to rest short of the goal"
        return Arrival(error_m, self.seconds - began_s, why_missed=why)

    def _finish_on_sensor(self, aim: Aim) -> tuple[float, str | None]:
        """Aim off by as much as the model is seen to be out."""
        for moves_left in reversed(range(SIGHTINGS)):
            if (off_m := self._sighting()) is None:
                return self.error_m(aim), "the sensor did not see the tip"
            error_m = self.error_m(aim, off_m)
            if (size_m := math.hypot(*off_m)) > MOST_DISAGREEMENT_M:
                return error_m, (
                    f"the sensor puts the tip {size_m:.3g} from where the model does: it must "
                    "give metres, in the base's frame or the one that `gibbsarm fit` found"
                )
            if error_m < 0.3 * self.rig.settings.task.tolerance_m or not moves_left:
                break
            offset = aim._replace(point_m=tuple(aim.point_m - off_m))
            try:
                _, why = self.go(partial(self._to_aim, Planner.along_line, offset))
            except Unreachable as error:
                why = f"to finish on the sensor, {error}"
            if why:
                return error_m, why
        return error_m, None

    def look(self) -> Records:
        """The ticks that had a sample, while the arm holds for a moment."""
        self.rise()
        ring, ticks = self.rig.record(), round(SIGHTING_SECONDS * self.rig.settings.rate_hz)
        with self.job():
            self.run(Task().look_on(), ticks)
        self.seconds += SIGHTING_SECONDS
        rows = ring.drain()
        return np.extract(has_sample(rows), rows)

    def _sighting(self) -> Pose | None:
        """How far the sensor's tip is from the model's."""
        if not len(rows := self.look()):
            return None
        fit, settings = self.guard.model.fit, self.rig.settings
        eye, followed_m = Eye(), self.hanging.tip_m
        # A simulated tracker with no other arm to look at sees the model itself.
        if (
            fit
            and not fit.eye.lens
            and (settings.simulated_arm or not settings.sensor.is_simulated)
        ):
            eye, followed_m = fit.eye, self.hanging.marker_m
        markers_m = [*map(followed_m, rows["sample_joints_rad"])]
        return np.asarray(np.median(eye.point_m(rows["sample"][:, :3]) - markers_m, axis=0))

    def move_joints(self, pose_rad: Pose) -> Arrival:
        began_s, tip_m = self.seconds, self.guard.chain.tip_m
        _, why = self.go(lambda start: self.each_tick(self.planner.to_pose(pose_rad, start)))
        if not why and np.abs(self.pose_rad - pose_rad).max() > MISSED_RAD:
            why = "it came to rest short of the pose"
        error_m = math.dist(tip_m(pose_rad), tip_m(self.pose_rad))
        return Arrival(error_m, self.seconds - began_s, why_missed=why)

    def grip(self, opening: float) -> bool:
        """Returns whether the jaw has closed on something."""
        if not self.rig.jaw_span_rad:
            raise BadInputError(
                "the guard knows of no jaw on this arm: it needs an SO-100 or SO-101 whose "
                "gripper servo gives its position, and opens as that rises"
            )
        self.rise()
        wanted_rad, now_rad = opening * self.rig.jaw_span_rad, self.rig.angles_rad()[1]
        # The hull of a long sweep is much wider than the sweep, so its pieces get a second look.
        is_clear = self.rig.jaw_clearance(self.pose_rad)
        pieces = (
            0 if is_clear(now_rad, wanted_rad) else int(abs(wanted_rad - now_rad) / SWEEP_RAD) + 1
        )
        for first_rad, last_rad in pairwise(np.linspace(now_rad, wanted_rad, pieces + 1)):
            if not is_clear(first_rad, last_rad):
                most, way = (
                    first_rad / self.rig.jaw_span_rad,
                    "open" if wanted_rad > now_rad else "shut",
                )
                raise Unreachable(
                    f"the jaw cannot {way} past {most:.2f} here, as it would come too near "
                    f"{OBSTACLES}: try with the tip higher, or farther from them"
                )
        self.insist(self.session.do(lambda: self.rig.grip(wanted_rad)))
        return self.rig.holds_something
