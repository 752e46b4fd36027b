"""Runs a user's task whose actions are steps of the tip, and whose resets move by geometry."""

import dataclasses
import math
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gibbsarm.controller import BadInputError, checks
from gibbsarm.controller.motion.routes import Pose
from gibbsarm.controller.steering.aim import Aim
from gibbsarm.firmware_bridge.zeros import jaw_range_rad
from gibbsarm.outside.tasks import (
    MAX_VALUE,
    Exchange,
    Floats,
    Interpreter,
    Question,
    Stage,
    numbers,
)
from gibbsarm.outside.tip_geometry import TipGeometry

USUAL_DECISION_SECONDS = 0.1
MOST_ACTIONS, LONGEST_STEP_M = 8, 0.05
JAW_RAD_S, JAW_SETTLING_S = 0.8, 0.4
REHEARSED_DECISIONS = 300


class Order(NamedTuple):
    """An answer, as `tip_task.pyx` reads it."""

    moves: Floats  # the joints and the jaw: where to head, and then what each action adds
    state: Floats | None = None  # None between episodes
    reward: float | None = None  # for the last action
    is_done: bool = False
    is_over: bool = True
    has_failed: bool = False  # the last action lost the state, or met something


class Interruption(BaseException):
    """The arm stalled, or the guard barred its way. A task's own `except` must not hide that."""


class TaskArm:
    """What the task's methods are given: a `Reading` that stays fresh, and ways to move."""

    def __init__(self, interpreter: "TipInterpreter") -> None:
        self._interpreter, self.random = interpreter, interpreter.random
        self.goal = interpreter.stage.goal

    def __getattr__(self, name: str) -> Any:
        return getattr(self._interpreter.reading, name)

    @property
    def aim_m(self) -> Floats:
        return self._interpreter.aim_m.copy()

    @property
    def gripper(self) -> float:
        return self._interpreter.question.opening

    def lowest_m(self, place: ArrayLike) -> float:
        return self._interpreter.geometry.lowest_m(checks.vector("a place", place, 2))

    def can_reach(self, point: ArrayLike) -> bool:
        return self._interpreter.geometry.is_usable(checks.vector("a point", point, 3))

    def move_to(
        self, point: ArrayLike, pointing: Any = None, straight: bool = False, *, facing: Any = None
    ) -> None:
        self._interpreter.move_to(Aim.checked(point, pointing, facing), straight)

    def grip(self, opening: float) -> None:
        self._interpreter.grip(checks.number("the opening", opening, *self._interpreter.openings))

    def wait(self, seconds: float) -> None:
        self._interpreter.wait(checks.number("seconds", seconds, 0, 1e6))


class TipInterpreter(Interpreter):
    methods = (*Interpreter.methods, "tip_steps", "tip_drift")
    values = (*Interpreter.values, "decision_seconds", "openings", "step_cost")

    def __init__(self, kind: Any, stage: Stage) -> None:
        super().__init__(kind, stage)
        model, task = stage.model, self.task
        if not model.has_geometry or hasattr(task, "joints"):
            raise BadInputError(
                "a task with tip_steps needs a model of the arm, and names no joints"
            )
        given_s = getattr(task, "decision_seconds", USUAL_DECISION_SECONDS)
        self.ticks = max(
            round(checks.number("decision_seconds", given_s, 0.02, 2) * stage.rate_hz), 1
        )
        self.step_cost = checks.number("step_cost", getattr(task, "step_cost", 0), 0, MAX_VALUE)
        self.openings = checks.numbers("openings", getattr(task, "openings", (0, 0)), 2, 0, 1)
        if self.openings[0] > self.openings[1] or (self.openings[1] and not stage.jaw_span_rad):
            raise BadInputError(
                "openings are the least and then the most, of a jaw that can be driven"
            )
        if model.jaw and stage.jaw_span_rad:
            angles_rad = np.multiply(self.openings, stage.jaw_span_rad).tolist()
            range_rad = jaw_range_rad(model.jaw, stage.jaw_span_rad, *angles_rad)
            model = dataclasses.replace(model, jaw_range_rad=range_rad)
        self.geometry = TipGeometry(model, stage.limits, stage.first.aim_rad)
        self._count = len(model.joints)
        self.low, self.high = self._state_range()
        self.arm, self.actions = TaskArm(self), 0
        self._start()

    def _start(self) -> None:
        self.geometry.stand(self.stage.first.aim_rad)
        self._may_move, self._steps_m = False, np.zeros((0, 3))
        sample = np.resize(
            self.stage.first.sample if len(self.stage.first.sample) else np.nan,
            self.stage.sensor.width,
        )
        self.hear(self.stage.first._replace(sample=sample, opening=self.openings[0]))

    def try_out(self) -> None:
        """On an arm that goes wherever it is told, so that most mistakes show before any motion."""
        poses_rad = list[Pose]()

        def obey(order: Order) -> Question:
            poses_rad.append(order.moves[0])
            if len(poses_rad) > REHEARSED_DECISIONS:
                raise TimeoutError
            pose_rad, later_s = order.moves[0, :-1], self.question.seconds + self._period_s
            return self.question._replace(
                seconds=later_s,
                opening=order.moves[0, -1],
                tip_m=self.geometry.tip_m(pose_rad),
                joints_rad=pose_rad,
                aim_rad=pose_rad,
            )

        self.carry_out = obey
        try:
            self.hear(obey(self.begin()))
            self.judge()
        except TimeoutError:
            # Things do not move here, so a reset that is busy moving one never ends.
            if not np.ptp(poses_rad[REHEARSED_DECISIONS // 2 :], axis=0).round(6).any() or not all(
                self.reading.things or [None]
            ):
                raise BadInputError(
                    f"no episode began in {REHEARSED_DECISIONS} steps of rehearsal: "
                    "check that the sensor sees what the task needs, and that it is within reach"
                ) from None
            self._state()
            self._moves()
        self.task = type(self.task)()
        self._start()

    @property
    def shape(self) -> dict[str, Any]:
        ranges = {"low": self.low.tolist(), "high": self.high.tolist()}
        names = "actions", "ticks", "openings", "step_cost"
        return ranges | {name: getattr(self, name) for name in names}

    def serve(self, exchange: Exchange) -> None:
        def send(order: Order) -> Question:
            ending = order.is_done - order.has_failed
            flags = order.reward or 0, order.reward is not None, ending, order.is_over
            goal_m = np.resize(np.append(getattr(self.task, "goal_m", ()), np.zeros(3)), 3)
            moves = np.pad(order.moves, [(0, 1 + self.actions - len(order.moves)), (0, 0)])
            state = self.low if order.state is None else order.state
            return exchange(np.concatenate([flags, state, goal_m, moves.ravel()]))

        self.carry_out = send
        self.hear(exchange(None))
        while True:
            order = self.begin()
            while not order.is_over:
                self.hear(send(order))
                order = self.judge()
            self.hear(send(order))

    @property
    def _period_s(self) -> float:
        return self.ticks / self.stage.rate_hz

    def hear(self, question: Question) -> None:
        """Of a step, only what lies along the task's own steps counts, so no error builds up."""
        self.question, self.reading = question, self._reading(question)
        tip_m, steps_m = self.geometry.tip_m(self._pose_rad), self._steps_m
        if len(steps_m) and not question.has_stalled:
            tip_m = self.aim_m + (tip_m - self.aim_m) @ np.linalg.pinv(steps_m, 1e-6) @ steps_m
        self.aim_m: Floats = tip_m
        self._steps_m = np.zeros((0, 3))

    @property
    def _pose_rad(self) -> Pose:
        return self.question.aim_rad[: self._count]

    def begin(self) -> Order:
        """Reset until there is a state to act on."""
        while True:
            self._may_move = True
            with suppress(Interruption):
                getattr(self.task, "reset", id)(self.arm)
                self._may_move, self._began_s = False, self.reading.seconds
                if (state := self._state()) is not None:
                    return Order(self._moves(), state, is_over=False)
                self._may_move = True
                self._go([self._pose_rad])

    @property
    def holding(self) -> Order:
        return Order(np.array([[*self._pose_rad, self.question.opening]]))

    def judge(self) -> Order:
        if self.question.has_stalled or (state := self._state()) is None:
            # The learner cannot know where the hand will hide a thing from the camera.
            has_failed = self.question.has_stalled or all(self.reading.things)
            return self.holding._replace(has_failed=has_failed)
        reward, is_done = self._judge(self.arm)
        is_over = is_done or self.reading.seconds - self._began_s >= self._episode_seconds
        return Order(
            self.holding.moves if is_over else self._moves(), state, reward, is_done, is_over
        )

    def _state(self) -> Floats | None:
        if not hasattr(self.task, "observe"):
            return self.reading.joints_rad
        state = self.task.observe(self.arm)
        return None if state is None else numbers("observe", state, len(self.low))

    def _moves(self) -> Floats:
        steps = self._checked_steps(self.task.tip_steps(self.arm))
        self._steps_m, self.actions = steps[:, :3], len(steps)
        if hasattr(self.task, "tip_drift"):
            drift_m = numbers("tip_drift", self.task.tip_drift(self.arm), 3)
            self.aim_m = self.aim_m + drift_m.clip(-LONGEST_STEP_M, LONGEST_STEP_M)
        pose_at = self.geometry.pose_at
        poses_rad = [pose_at(self.aim_m)] + [
            (pose_at(self.aim_m + step_m) - pose_at(self.aim_m - step_m)) / 2
            for step_m in self._steps_m
        ]
        return np.column_stack([poses_rad, [self.question.opening, *steps[:, 3]]])

    def _checked_steps(self, given: Any) -> Floats:
        with suppress(ValueError, TypeError):
            steps = np.array([[*row, 0][:4] for row in given if len(row) in (3, 4)], float)
            is_whole = len(steps) == len(given) == (self.actions or len(steps))
            if (
                is_whole
                and 0 < len(steps) <= MOST_ACTIONS
                and (np.abs(steps) <= (*[LONGEST_STEP_M] * 3, 1)).all()
            ):
                return steps
        raise BadInputError(
            f"tip_steps must return the same number of rows each time, 1 to {MOST_ACTIONS}, of x, "
            f"y and z within {LONGEST_STEP_M} m and perhaps an opening, not {given!r:.80}"
        )

    def move_to(self, aim: Aim, straight: bool) -> None:
        timetable = self.geometry.route(aim, straight, self._pose_rad.copy())
        self._go((poses_rad := timetable.poses_rad(self._period_s))[1:])
        if not self.geometry.keeps_stance(aim):
            self.geometry.stand(poses_rad[-1], aim)

    def grip(self, opening: float) -> None:
        turn_rad = abs(opening - self.question.opening) * self.stage.jaw_span_rad
        self.wait(
            turn_rad / min(JAW_RAD_S, self.stage.limits.speed_rad_s) + JAW_SETTLING_S, opening
        )

    def wait(self, seconds: float, opening: float | None = None) -> None:
        for _ in range(math.ceil(seconds / self._period_s - 1e-9)):
            self._go([self._pose_rad], opening)

    def _go(self, poses_rad: Any, opening: float | None = None) -> None:
        if not self._may_move:
            raise BadInputError("only reset may move the arm or wait")
        for pose_rad in poses_rad:
            jaw = self.question.opening if opening is None else opening
            self.hear(self.carry_out(Order(np.array([[*pose_rad, jaw]]))))
            if self.question.has_stalled:
                raise Interruption
