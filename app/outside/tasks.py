"""Puts the loop's questions to a user's task. This runs in the task's own process."""

import difflib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller import BadInputError, checks
from gibbsarm.controller.learning.controller import checked_range
from gibbsarm.controller.learning.frontend import as_vector
from gibbsarm.controller.loop.records import MOST_SAMPLE_NUMBERS
from gibbsarm.controller.tasks.own_task import QUESTION

MAX_STATE_DIMENSIONS = 64
MAX_VALUE = 1e12
METHODS = ("reward", "observe", "done", "reset")
VALUES = ("joints", "state_low", "state_high", "episode_seconds")
# A start this far past a joint's limit is moved to the limit. Farther is a mistake, like degrees.
LIMIT_SLACK_RAD = 0.3
# Unless a task says otherwise, episodes are short and start anywhere. Left at its best pose, an
# arm would never learn the way there.
USUAL_EPISODE_SECONDS = 5
RANDOM_POSE_SHARE = 0.8
# The next episode begins once every joint is this close to its start, or none has come closer
# for this long, as when the guard bars the way.
ARRIVED_RAD = 0.03
STUCK_SECONDS = 0.5

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Reading:
    """What a task's methods are given. docs/tasks.md explains each field."""

    joints_rad: Floats
    tip_m: Floats | None
    sensor: Floats | None
    seconds: float
    random_pose_rad: Floats


class FollowReward:
    """The task that goes with a sensor of reward."""

    def reward(self, arm: Any) -> float:
        return float(arm.sensor[0])


class Interpreter:
    def __init__(self, kind: Any, brief: dict[str, Any]) -> None:
        if not (isinstance(kind, type) and hasattr(kind, "reward")):
            raise BadInputError("a task must be a class with a reward(self, arm) method")
        self._task, self._brief = kind(), brief
        self._random = np.random.default_rng(brief["seed"])
        episode_seconds = getattr(self._task, "episode_seconds", USUAL_EPISODE_SECONDS)
        self._episode_seconds = checks.number("episode_seconds", episode_seconds, 0.05, np.inf)
        self._start_rad = np.zeros(0)  # of the next episode
        self._began_s: float | None = None  # None between episodes
        self._is_reset, self._closest = False, (np.inf, 0.0)
        _check_members(self._task)
        names = getattr(self._task, "joints", brief["joints"])
        if not (isinstance(names, list | tuple) and 0 < len(set(names)) == len(names)):
            raise BadInputError(f"joints must be a list of different joint names, not {names!r}")
        checks.check_names(names, brief["joints"], "joint")
        self._moved = [brief["joints"].index(name) for name in names]
        self._limits_rad = np.array([brief["lower_rad"], brief["upper_rad"]])[:, self._moved]
        ranges: list[Any] = [
            getattr(self._task, name, None) for name in ("state_low", "state_high")
        ]
        if not hasattr(self._task, "observe"):
            ranges = [*self._limits_rad]
        elif any(bound is None for bound in ranges):
            raise BadInputError("a task with observe needs state_low and state_high")
        self._low, self._high = checked_range("state", *ranges)
        if len(self._low) > MAX_STATE_DIMENSIONS:
            raise BadInputError(f"a task may observe at most {MAX_STATE_DIMENSIONS} numbers")

    def try_out(self) -> None:
        """Call each method once where the arm lies, so that most mistakes show before it moves."""
        joints_rad, tip_m, sample = map(np.array, self._brief["first_reading"])
        if len(sample) == self._brief["sample_width"]:
            arm = self._reading(0.0, tip_m, sample, joints_rad)
            self._next_start_rad(arm)
            self._state(arm)
            self._judge(arm)

    @property
    def shape(self) -> dict[str, Any]:
        return {"low": self._low.tolist(), "high": self._high.tolist(), "moved": self._moved}

    def answer(self, question: bytes) -> bytes:
        seconds, has_stalled, *rest = QUESTION.unpack(question)
        arm = self._reading(seconds, *np.split(np.array(rest), [3, 3 + MOST_SAMPLE_NUMBERS]))
        if has_stalled:
            self._began_s, self._is_reset = None, False
        reward, done = 0.0, False
        is_rewarded, left_rad = self._began_s is not None, np.zeros(len(self._moved))
        if self._began_s is None:
            left_rad = self._way_to_start(arm)
        state = self._low if self._began_s is None else self._state(arm)
        if is_rewarded:
            reward, done = self._judge(arm)
            if done or arm.seconds - (self._began_s or 0) >= self._episode_seconds:
                self._began_s, self._is_reset = None, False
        flags = [is_rewarded, done, self._began_s is None]
        return np.array([reward, *flags, *state, *left_rad], float).tobytes()

    def _judge(self, arm: Reading) -> tuple[float, bool]:
        (reward,) = _numbers("reward", self._task.reward(arm), 1)
        return float(reward), hasattr(self._task, "done") and bool(self._task.done(arm))

    def _next_start_rad(self, arm: Reading) -> Floats:
        start_rad = self._task.reset(arm) if hasattr(self._task, "reset") else arm.random_pose_rad
        if start_rad is None:
            return np.asarray(arm.joints_rad[self._moved].clip(*self._limits_rad))
        asked_rad = _numbers("reset", start_rad, len(self._moved))
        allowed_rad: Floats = asked_rad.clip(*self._limits_rad)
        if np.abs(asked_rad - allowed_rad).max() > LIMIT_SLACK_RAD:
            raise BadInputError(
                f"reset must return radians within the joints' limits, not {start_rad!r:.80}"
            )
        return allowed_rad

    def _reading(
        self, seconds: float, tip_m: Floats, sample: Floats, joints_rad: Floats
    ) -> Reading:
        shares = RANDOM_POSE_SHARE * (self._random.random(len(self._moved)) - 0.5)
        return Reading(
            joints_rad[: len(self._brief["joints"])],
            tip_m if self._brief["has_geometry"] else None,
            sample[: self._brief["sample_width"]] if self._brief["sample_width"] else None,
            seconds,
            self._limits_rad.mean(axis=0) + np.ptp(self._limits_rad, axis=0) * shares,
        )

    def _way_to_start(self, arm: Reading) -> Floats:
        """How far each joint has to go. Begins the episode if that is no farther."""
        pose_rad = arm.joints_rad[self._moved]
        if not self._is_reset:
            self._start_rad = self._next_start_rad(arm)
            self._is_reset, self._closest = True, (np.inf, arm.seconds)
        left_rad: Floats = self._start_rad - pose_rad
        if np.abs(left_rad).sum() < self._closest[0] - ARRIVED_RAD / 10:
            self._closest = np.abs(left_rad).sum(), arm.seconds
        if np.abs(left_rad).max() < ARRIVED_RAD or arm.seconds - self._closest[1] > STUCK_SECONDS:
            self._began_s = arm.seconds
        return left_rad

    def _state(self, arm: Reading) -> Floats:
        if not hasattr(self._task, "observe"):
            return arm.joints_rad[self._moved]
        return _numbers("observe", self._task.observe(arm), len(self._low))


def _check_members(task: object) -> None:
    """A misspelt member would silently get its default, and `joints` then moves them all."""
    own = [name for name in dir(task) if name not in METHODS + VALUES]
    for name in METHODS + VALUES:
        if not hasattr(task, name) and (close := difflib.get_close_matches(name, own, 1, 0.85)):
            raise BadInputError(f"the task has {close[0]!r}: did you mean {name!r}? Else rename it")
        if name in METHODS and not callable(getattr(task, name, print)):
            raise BadInputError(f"{name} must be a method: def {name}(self, arm)")


def _numbers(method: str, returned: Any, count: int) -> Floats:
    values = as_vector(f"what {method} returns", returned)
    if len(values) != count or not (np.abs(values) <= MAX_VALUE).all():
        amount = "one number" if count == 1 else f"{count} numbers"
        raise BadInputError(f"{method} must return {amount} within ±1e12, not {returned!r:.80}")
    return values.copy()
