"""Reaching, with the tip found by the arm's model."""

import dataclasses
import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from gibbsarm.controller import BadInputError, Controller, checks
from gibbsarm.controller.checkpoint import Checkpoint
from gibbsarm.controller.errors import Unreachable
from gibbsarm.controller.loop.task import Outcome
from gibbsarm.controller.motion.chain import Chain
from gibbsarm.controller.motion.guard import Guard
from gibbsarm.controller.motion.model import MotionLimits
from gibbsarm.controller.numerics import Random
from gibbsarm.controller.steering import stance
from gibbsarm.controller.steering.aim import Aim
from gibbsarm.controller.steering.planner import listed, plainly_wrong
from gibbsarm.controller.tasks.goals import draw_goals, draw_poses
from gibbsarm.controller.tasks.practice import Practice
from gibbsarm.controller.tasks.reaching import Reaching
from gibbsarm.controller.tasks.settings import REACH_CONTROLLER, ReachSettings, reach_controller
from gibbsarm.controller.tasks.tour import Tour, Visit
from gibbsarm.findings import Finding
from gibbsarm.rigs.arm_session import open_session
from gibbsarm.rigs.pilot import Arrival, Pilot
from gibbsarm.rigs.rig import UNTIL_DONE, ArmRig
from gibbsarm.rigs.simulated import SimulatedRig
from gibbsarm.rigs.wiring import Venue
from gibbsarm.settings import RunSettings
from gibbsarm.settings.files import Values
from gibbsarm.skills.escapes import Memory, with_escapes
from gibbsarm.skills.exhibits import Curve, Exhibit, Floats, Motion, Section
from gibbsarm.skills.on_arm import ArmSkill, is_within
from gibbsarm.skills.score import METRES, Score, Units
from gibbsarm.skills.skill import Performance
from gibbsarm.skills.stepper import Stepper
from gibbsarm.skills.visits import visit_each
from gibbsarm.storage.records import Records
from gibbsarm.storage.run import tick_of

PRACTICE_GOALS, SCORED_GOALS, REPORTED_GOALS, SHOWN_GOALS, MAX_GOALS = 2048, 200, 400, 5, 100_000
GLANCED_GOALS = 50
# MuJoCo is far slower, so scores that nobody asked for use this many times fewer goals.
SLOWER = 5
# The learning curve gets a point after this much practice, and then at every doubling. Damage
# starts the doubling again.
FIRST_SCORE_SECONDS = 1.25

Leaning = TypeVar("Leaning", bound=Reaching)


class ReachSkill(ArmSkill):
    what, part, usual_controller = "reaching", "practice", REACH_CONTROLLER
    eval_options = ("goals", "seed", "min_success")
    error_source = "Errors are by the arm model's kinematics, from the {angles} joint angles."

    @staticmethod
    def claims(values: Values) -> bool:
        return True

    @property
    def units(self) -> Units:
        return METRES

    def changes(self, own: RunSettings) -> Iterable[tuple[str, bool]]:
        yield from super().changes(own)
        model, began = self.settings.model, self.controller()
        then = [
            ends[: len(began.action_low)].tolist() for ends in (began.state_low, began.state_high)
        ]
        now = [model.lower_rad, model.upper_rad]
        # A box may shrink, since one of its corners may turn out unsafe.
        yield "arm", not (is_within(now, then) if self.settings.arm_is_box else now == then)

    def controller(self) -> Controller:
        """A copy of what was learned, or else a new one."""
        settings = self.settings
        if not self.is_new:
            return Controller.from_checkpoint(self.learned)
        if not (settings.sensor or settings.model.has_geometry):
            raise BadInputError("with no model of the arm, reaching needs a [sensor] on the tip")
        dimensions = settings.sensor.dimensions or 3
        return reach_controller(settings.model, settings.controller, settings.seed, dimensions)

    def practice(self, rig: ArmRig) -> tuple[Practice, Controller]:
        controller = self.controller()
        return self.practice_task(controller, rig.loop.guard), controller

    def practice_task(
        self, controller: Controller, guard: Guard, goals_m: Floats | None = None
    ) -> Practice:
        settings = self.settings
        if goals_m is None:
            random = Random(settings.seed, "practice goals")
            goals_m = draw_goals(guard.model, guard.limits, settings.task, PRACTICE_GOALS, random)
        basics = controller, guard, settings.task, settings.rate_hz
        return self._leaning(Practice(*basics, goals_m, settings.model.length_m))

    def _leaning(self, task: Leaning) -> Leaning:
        """Toward the stance that the run began with, if it has one."""
        settings = self.settings
        if self.is_new and not settings.sensor:
            rule = settings.model, settings.limits, settings.task, stance.GOALS
            poses_rad = draw_poses(*rule, Random(0, "stance"), Chain(settings.model).tip_m)
            task.steering.stance_rad[:] = stance.find_stance(*rule[:2], poses_rad)
        elif not self.is_new and "stance_rad" in (goals := self.learned.part("goals")):
            task.steering.stance_rad[:] = goals["stance_rad"]
        return task

    def fixed_parts(self, task: Practice, checkpoint: Checkpoint) -> None:
        """The goals depend on the calibration, which a replay does not have."""
        super().fixed_parts(task, checkpoint)
        checkpoint.add("goals", {"points_m": task.goals, "stance_rad": task.steering.stance_rad})

    def tour(self, guard: Guard, goals: Floats) -> Tour:
        return self._leaning(Tour(*self._steering(guard), goals, *self._scales()))

    def _steering(self, guard: Guard) -> tuple[Controller, Guard, ReachSettings, float]:
        return self._frozen, guard, self.settings.task, self.settings.rate_hz

    @cached_property
    def _frozen(self) -> Controller:
        return self.controller()

    def _scales(self) -> tuple[float, ...]:
        return (self.settings.model.length_m,)

    def _tip_m(self, rig: Any, pose_rad: Floats) -> Floats | None:
        """None if it would make no goal."""
        return np.asarray(rig.loop.guard.chain.tip_m(pose_rad))

    def _unseen_poses(self, rig: ArmRig, count: int, seed: int) -> Floats:
        """Drawn by the rule for goals, from a stream that practice does not use."""
        guard, random = rig.loop.guard, Random(seed, "evaluation goals")
        rule = guard.model, guard.limits, self.settings.task
        return draw_poses(*rule, count, random, lambda pose: self._tip_m(rig, pose))

    def unseen_goals(self, rig: ArmRig, count: int, seed: int) -> Floats:
        return np.array([self._tip_m(rig, pose) for pose in self._unseen_poses(rig, count, seed)])

    def _errors(self, rig: Any, tour: Tour) -> Floats:
        return tour.errors

    def score_of(self, rig: ArmRig, tour: Tour, fault: str | None = None) -> Score:
        errors = self._errors(rig, tour)
        reached = errors <= self.settings.tolerance
        return Score(tour.goals[: tour.visited], errors, reached, self.units, fault)

    def simulated_score(self, goals: int = SCORED_GOALS) -> Score:
        rig = SimulatedRig(self.settings, self.learned)
        goals //= SLOWER if self.settings.physics else 1
        tour = self.tour(rig.loop.guard, self.unseen_goals(rig, goals, self.settings.seed))
        return self.score_of(rig, tour, rig.explain(rig.run(tour, UNTIL_DONE)))

    def score(self) -> Finding | None:
        found = self.simulated_score().finding
        return Finding(found.figures, [f"in simulation, {found.lines[0]}"])

    def glance(self) -> Finding | None:
        return self.simulated_score(GLANCED_GOALS).finding

    def next_scoring(self, tick: int) -> float:
        damage = self.settings.damage
        since = damage.tick if damage and damage.tick <= tick else 0
        ticks = round(FIRST_SCORE_SECONDS * self.settings.rate_hz)
        while since + ticks <= tick:
            ticks *= 2
        return min(since + ticks, damage.tick if damage and damage.tick > tick else math.inf)

    def evaluate(self, venue: Venue, **options: Any) -> Performance:
        count, min_success, seed = self.goal_options(options, SCORED_GOALS, MAX_GOALS)
        with venue.open_rig(self.settings, self.learned) as rig:
            tour = self.tour(rig.loop.guard, self.unseen_goals(rig, count, seed))
            with (
                open_session(rig, venue.attendant) as session,
                venue.attendant.progress("Reaching", count) as show,
            ):
                session.run(tour, UNTIL_DONE, lambda: show(tour.visited))
        score = self.score_of(rig, tour)
        found = score.finding if tour.visited else Finding()
        found.add(self.error_source.format(angles=rig.angles))
        return Performance(found, session.ending, score.success_rate < min_success)

    def checked_goal(self, point: Any, limits: MotionLimits) -> Floats:
        settings = self.settings
        goal = checks.vector("a point", point, settings.sensor.dimensions or 3)
        if not settings.sensor and (why := plainly_wrong(settings.model, limits, goal)):
            raise Unreachable(f"goal {listed(goal)} is unreachable: {why}")
        return np.array(goal)

    def perform(self, pilot: Pilot, goal: Any, **options: Any) -> Arrival:
        if options or goal is None:
            raise BadInputError("reaching takes a goal, such as goal=[0.25, 0, 0.1], and no more")
        skill, goal = self.suited_to(pilot.rig), self.checked_goal(goal, pilot.guard.limits)
        pilot.rise()

        def visit(stance_rad: Floats | None) -> tuple[Visit, float]:
            task = skill._leaning(
                Visit(*skill._steering(pilot.guard), goal[None], *skill._scales())
            )
            if stance_rad is not None:
                task.steering.stance_rad[0] = stance_rad
            with pilot.job():
                pilot.run(task)
                pilot.seconds += pilot.rig.tick_count / skill.settings.rate_hz
            return task, float(skill._errors(pilot.rig, task)[0])

        practice = self.learned.part(self.part)
        moves = practice["moves"][: practice["moves_seen"][0], 1]
        aim = None if self.settings.sensor else Aim(tuple(goal))
        return with_escapes(pilot, visit, Memory(moves, goal), self.settings.tolerance, aim)

    def reach(self, venue: Venue, points: Sequence[Sequence[float]]) -> Performance:
        with venue.open_rig(self.settings, self.learned) as rig:
            goals = [self.checked_goal(point, rig.settings.limits) for point in points]
            done = visit_each(rig, venue, goals, self.perform, self.units)
        done.finding.add(self.error_source.format(angles=rig.angles))
        return done

    @cached_property
    def _stepper(self) -> Stepper:
        return Stepper(self.settings, lambda guard, goal: self.tour(guard, goal[None]))

    def next_joints(self, joints_rad: Any, goal: Any) -> Floats:
        if self.settings.sensor:
            return super().next_joints(joints_rad, goal)
        pose_rad = checks.vector("joints_rad", joints_rad, len(self.settings.model.joints))
        return self._stepper.step(np.array(pose_rad), self.checked_goal(goal, self.settings.limits))

    def _demonstration(self, caption: str) -> Motion:
        settings, rig = self.settings, SimulatedRig(self.settings, self.learned)
        ring, points_m = rig.record(), rig.world.shape.points_m
        tour = self.tour(rig.loop.guard, self.unseen_goals(rig, SHOWN_GOALS, settings.seed))
        outcome, poses_rad = Outcome.FINISHED, []
        while tour.visited < SHOWN_GOALS and outcome == Outcome.FINISHED:
            outcome = rig.run(tour, 1000)
            poses_rad.append(ring.drain()["joints_rad"])
        shown_rad = np.vstack(poses_rad)[1:]
        goals_m = np.array(
            [points_m(p)[-1] for p in self._unseen_poses(rig, SHOWN_GOALS, settings.seed)]
        )
        visits = np.arange(len(shown_rad)) * SHOWN_GOALS // max(len(shown_rad), 1)
        body = settings.body
        if settings.damage and tick_of(self.learned) > settings.damage.tick:
            body = settings.damage.reshape(body)
            shown_rad = np.array([*map(rig.world.shape.links_rad, shown_rad)])
        return Motion(caption, body, shown_rad, settings.rate_hz, goals_m[visits])

    def goals_m(self, rows: Records) -> Floats | None:
        return None if self.settings.sensor else rows["target_m"]

    def _success_curve(self) -> Curve:
        settings, curve = self.settings, self.learned.description["curve"]
        tolerance = self.units.text(settings.tolerance).replace(".0 ", " ")
        caption = f"Per cent of unseen goals within {tolerance}"
        if settings.damage:
            caption += f"; damage from {settings.damage.tick / settings.rate_hz:g} s"
        points = [(tick / settings.rate_hz, rate * 100) for tick, rate in curve]
        return Curve(
            f"{caption}, in simulation", points, "seconds of practice", "reached (%)", (0, 100)
        )

    def picture(self) -> list[Exhibit]:
        return [self._success_curve(), self._demonstration(f"{self.subject} on unseen goals")]

    def curves(self, stretches: list[Records]) -> Iterable[Section]:
        yield Section("Learning", [self._success_curve()])

    def report(self, stretches: list[Records]) -> Iterable[str | Section]:
        score, untrained = self.simulated_score(REPORTED_GOALS), type(self)(self.settings)
        blank = untrained.controller().checkpoint()
        blank = dataclasses.replace(blank, arrays=self.learned.arrays | blank.arrays)
        yield (
            f"After {tick_of(self.learned):,} ticks of practice: {score.finding.lines[0]}. Scores "
            "and motions here are from simulation; timings and events are from the run's records."
        )
        before = self.knowing(blank)._demonstration("Before: it only leans toward its stance")
        yield Section("Before and after", [before, self._demonstration("After")])
        yield from self.curves(stretches)
        yield Section("Errors across the workspace", score.scatters("missed goals are orange"))
        yield from self.loop_sections(stretches)
