"""What every user's task has: readings, states and rewards. This runs in the task's own process."""

import difflib
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller import BadInputError, checks
from gibbsarm.controller.learning.controller import checked_range
from gibbsarm.controller.learning.frontend import as_vector
from gibbsarm.controller.loop.records import MOST_SAMPLE_NUMBERS
from gibbsarm.controller.motion.chain import MAX_JOINTS
from gibbsarm.controller.motion.model import ArmModel, MotionLimits
from gibbsarm.outside.things import Thing, things_in
from gibbsarm.settings.sensor import SensorSettings

MAX_STATE_DIMENSIONS = 64
MAX_VALUE = 1e12
# Unless a task says otherwise, episodes are short and start anywhere. Left at its best pose, an
# arm would never learn the way there.
USUAL_EPISODE_SECONDS = 5
RANDOM_POSE_SHARE = 0.8

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Reading:
    """What a task's methods are given. docs/tasks.md explains each field."""

    joints_rad: Floats
    tip_m: Floats | None
    sensor: Floats | None
    seconds: float
    random_pose_rad: Floats
    things: tuple[Thing | None, ...] = ()


class Question(NamedTuple):
    """As `own_task.pxd` has it."""

    seconds: float
    has_stalled: bool
    opening: float
    tip_m: Floats
    sample: Floats
    joints_rad: Floats
    aim_rad: Floats

    @classmethod
    def unpacked(cls, question: bytes) -> Self:
        (seconds, has_stalled, opening), *rest = np.split(
            np.frombuffer(question).copy(), np.cumsum([3, 3, MOST_SAMPLE_NUMBERS, MAX_JOINTS])
        )
        return cls(float(seconds), bool(has_stalled), float(opening), *rest)


class Stage(NamedTuple):
    """What a task's process is told of the arm."""

    model: ArmModel  # as the guard has it
    limits: MotionLimits
    sensor: SensorSettings
    rate_hz: float
    jaw_span_rad: float
    seed: list[int]
    first: Question  # before anything has moved; its sample is empty if there was nothing in view
    goal: Any = None


# Sends the answer to the last question, if there was one, and waits for the next.
Exchange = Callable[[Floats | None], Question]


class FollowReward:
    """The task that goes with a sensor of reward."""

    def reward(self, arm: Any) -> float:
        return float(arm.sensor[0])


class Interpreter:
    methods: ClassVar[tuple[str, ...]] = ("reward", "observe", "done", "reset")
    values: ClassVar[tuple[str, ...]] = ("state_low", "state_high", "episode_seconds")

    def __init__(self, kind: Any, stage: Stage) -> None:
        if not (isinstance(kind, type) and hasattr(kind, "reward")):
            raise BadInputError("a task must be a class with a reward(self, arm) method")
        self.task, self.stage = kind(), stage
        self.random = np.random.default_rng(stage.seed)
        episode_seconds = getattr(self.task, "episode_seconds", USUAL_EPISODE_SECONDS)
        self._episode_seconds = checks.number("episode_seconds", episode_seconds, 0.05, math.inf)
        self._limits_rad = np.array([stage.model.lower_rad, stage.model.upper_rad])
        self._check_members()

    def _check_members(self) -> None:
        """A misspelt member would silently get its default, and `joints` then moves them all."""
        task, members = self.task, self.methods + self.values
        own = [name for name in dir(task) if name not in members]
        for name in members:
            if not hasattr(task, name) and (close := difflib.get_close_matches(name, own, 1, 0.85)):
                raise BadInputError(
                    f"the task has {close[0]!r}: did you mean {name!r}? Else rename it"
                )
            if name in self.methods and not callable(getattr(task, name, print)):
                raise BadInputError(f"{name} must be a method: def {name}(self, arm)")

    def _state_range(self) -> tuple[Floats, Floats]:
        ranges: list[Any] = [getattr(self.task, name, None) for name in ("state_low", "state_high")]
        if not hasattr(self.task, "observe"):
            ranges = [*self._limits_rad]
        elif any(bound is None for bound in ranges):
            raise BadInputError("a task with observe needs state_low and state_high")
        low, high = checked_range("state", *ranges)
        if len(low) > MAX_STATE_DIMENSIONS:
            raise BadInputError(f"a task may observe at most {MAX_STATE_DIMENSIONS} numbers")
        return low, high

    def _reading(self, question: Question) -> Reading:
        model, limits, sensor = self.stage[:3]
        shares = RANDOM_POSE_SHARE * (self.random.random(self._limits_rad.shape[1]) - 0.5)
        return Reading(
            question.joints_rad[: len(model.joints)],
            question.tip_m if model.has_geometry else None,
            question.sample[: sensor.width] if sensor.width else None,
            question.seconds,
            self._limits_rad.mean(axis=0) + np.ptp(self._limits_rad, axis=0) * shares,
            things_in(question.sample, sensor, model, limits),
        )

    def _judge(self, arm: Any) -> tuple[float, bool]:
        (reward,) = numbers("reward", self.task.reward(arm), 1)
        return float(reward), hasattr(self.task, "done") and bool(self.task.done(arm))


def numbers(method: str, returned: Any, count: int) -> Floats:
    values = as_vector(f"what {method} returns", returned)
    if len(values) != count or not (np.abs(values) <= MAX_VALUE).all():
        amount = "one number" if count == 1 else f"{count} numbers"
        raise BadInputError(f"{method} must return {amount} within ±1e12, not {returned!r:.80}")
    return values.copy()
