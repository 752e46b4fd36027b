"""Runs a user's task whose actions are steps of the tip, and whose resets move by geometry."""

import dataclasses
import math
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gibbsarm.controller import BadInputError, checks
from gibbsarm.controller.errors import Unreachable
from gibbsarm.controller.motion.routes import Pose
from gibbsarm.controller.steering.aim import FREE, Aim
from gibbsarm.controller.steering.jacobian import JacobianSteering
from gibbsarm.controller.steering.planner import Planner
from gibbsarm.firmware_bridge.zeros import jaw_range_rad
from gibbsarm.outside.tasks import Exchange, Floats, Interpreter, Question, Stage, numbers

USUAL_DECISION_SECONDS = 0.1
MOST_ACTIONS, LONGEST_STEP_M = 8, 0.05
JAW_RAD_S, JAW_SETTLING_S = 0.8, 0.4
REHEARSED_DECISIONS = 300
HEIGHT_HALVINGS, HIGHEST_FLOOR_M = 10, 0.2


class Order(NamedTuple):
    """An answer, as `tip_task.pyx` reads it."""

    moves: Floats  # the joints and the jaw: where to head, and then what each action adds
    state: Floats | None = None  # None between episodes
    reward: float | None = None  # for the last action
    is_done: bool = False
    is_over: bool = True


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
        return self._interpreter.lowest_m(checks.vector("a place", place, 2))

    def can_reach(self, point: ArrayLike) -> bool:
        return self._interpreter.is_usable(checks.vector("a point", point, 3))

    def move_to(self, point: ArrayLike, pointing: Any = None, straight: bool = False) -> None:
        self._interpreter.move_to(Aim.checked(point, pointing), straight)

    def grip(self, opening: float) -> None:
        self._interpreter.grip(checks.number("the opening", opening, *self._interpreter.openings))

    def wait(self, seconds: float) -> None:
        self._interpreter.wait(checks.number("seconds", seconds, 0, 1e6))


class TipInterpreter(Interpreter):
    """Tip steps keep as near as they can to the stance of the last move that had a pointing."""

    methods = (*Interpreter.methods, "tip_steps", "tip_drift")
    values = (*Interpreter.values, "decision_seconds", "openings")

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
        self.openings = checks.numbers("openings", getattr(task, "openings", (0, 0)), 2, 0, 1)
        if self.openings[0] > self.openings[1] or (self.openings[1] and not stage.jaw_span_rad):
            raise BadInputError(
                "openings are the least and then the most, of a jaw that can be driven"
            )
        if model.jaw and stage.jaw_span_rad:
            angles_rad = np.multiply(self.openings, stage.jaw_span_rad).tolist()
            range_rad = jaw_range_rad(model.jaw, stage.jaw_span_rad, *angles_rad)
            model = dataclasses.replace(model, jaw_range_rad=range_rad)
        self._planner, self._steering = Planner(model, stage.limits), JacobianSteering(model)
        self._chain, self._count = self._planner.passage.clearance.chain, len(model.joints)
        self.low, self.high = self._state_range()
        self.arm, self.actions = TaskArm(self), 0
        self._start()

    def _start(self) -> None:
        self._stance_rad, self._pointing, self._may_move = self.stage.first.aim_rad, FREE, False
        self._steps_m = np.zeros((0, 3))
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
                tip_m=self._chain.tip_m(pose_rad),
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
        return ranges | {"actions": self.actions, "ticks": self.ticks, "openings": self.openings}

    def serve(self, exchange: Exchange) -> None:
        def send(order: Order) -> Question:
            flags = order.reward or 0, order.reward is not None, order.is_done, order.is_over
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
        tip_m, steps_m = self._chain.tip_m(self._pose_rad), self._steps_m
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
            return self.holding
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

    def _pose_at(self, point_m: Any) -> Pose:
        """Halfway to the stance's pointing, since all the way may straighten the elbow."""
        aim, stance_rad = Aim(tuple(point_m)), self._stance_rad
        ways = aim, aim._replace(pointing=self._pointing)
        seed_rad = sum(self._steering.solve(way, stance_rad)[0] for way in ways) / 2
        return self._steering.solve(aim, seed_rad)[0]

    def _moves(self) -> Floats:
        steps = self._checked_steps(self.task.tip_steps(self.arm))
        self._steps_m, self.actions = steps[:, :3], len(steps)
        if hasattr(self.task, "tip_drift"):
            drift_m = numbers("tip_drift", self.task.tip_drift(self.arm), 3)
            self.aim_m = self.aim_m + drift_m.clip(-LONGEST_STEP_M, LONGEST_STEP_M)
        poses_rad = [self._pose_at(self.aim_m)] + [
            (self._pose_at(self.aim_m + step_m) - self._pose_at(self.aim_m - step_m)) / 2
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

    def is_usable(self, point_m: Any) -> bool:
        return self._planner.postures.near(Aim(tuple(point_m)), self._pose_at(point_m)).is_usable

    def lowest_m(self, place_m: tuple[float, ...]) -> float:
        low_m = self.stage.limits.table_under(self.stage.model)
        high_m = low_m + HIGHEST_FLOOR_M / 4
        while not self.is_usable((*place_m, high_m)):
            if (high_m := high_m + HIGHEST_FLOOR_M / 4) > low_m + HIGHEST_FLOOR_M:
                raise Unreachable(f"the tip cannot come near the table at {place_m}")
        for _ in range(HEIGHT_HALVINGS):
            middle_m = (low_m + high_m) / 2
            low_m, high_m = (
                (low_m, middle_m) if self.is_usable((*place_m, middle_m)) else (middle_m, high_m)
            )
        return high_m

    def move_to(self, aim: Aim, straight: bool) -> None:
        planner, here_rad = self._planner, self._pose_rad.copy()
        if straight:
            timetable = planner.along_line(aim, here_rad)
        elif aim == Aim(aim.point_m) and self.is_usable(aim.point_m):
            timetable = planner.to_pose(self._pose_at(aim.point_m), here_rad)
        else:
            timetable = planner.to_point(aim, here_rad)
        self._go((poses_rad := timetable.poses_rad(self._period_s))[1:])
        if aim != Aim(aim.point_m) or not self.is_usable(aim.point_m):
            self._stance_rad, self._pointing = poses_rad[-1], aim.pointing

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
