"""Puts the loop's questions to a user's task whose actions are steps of its joints."""

from typing import Any

import numpy as np

from gibbsarm.controller import BadInputError, checks
from gibbsarm.outside.tasks import Exchange, Floats, Interpreter, Question, Reading, Stage, numbers

# A start this far past a joint's limit is moved to the limit. Farther is a mistake, like degrees.
LIMIT_SLACK_RAD = 0.3
# The next episode begins once every joint is this close to its start, or none has come closer
# for this long, as when the guard bars the way.
ARRIVED_RAD = 0.03
STUCK_SECONDS = 0.5


class JointInterpreter(Interpreter):
    methods, values = (*Interpreter.methods, "tip_steps"), ("joints", *Interpreter.values)

    def __init__(self, kind: Any, stage: Stage) -> None:
        super().__init__(kind, stage)
        self._start_rad = np.zeros(0)  # of the next episode
        self._began_s: float | None = None  # None between episodes
        self._is_reset, self._closest = False, (np.inf, 0.0)
        known = [joint.name for joint in stage.model.joints]
        names = getattr(self.task, "joints", known)
        if not (isinstance(names, list | tuple) and 0 < len(set(names)) == len(names)):
            raise BadInputError(f"joints must be a list of different joint names, not {names!r}")
        checks.check_names(names, known, "joint")
        self._moved = [known.index(name) for name in names]
        self._limits_rad = self._limits_rad[:, self._moved]
        self._low, self._high = self._state_range()

    def try_out(self) -> None:
        """Call each method once where the arm lies, so that most mistakes show before it moves."""
        if len(self.stage.first.sample) == self.stage.sensor.width:
            arm = self._reading(self.stage.first)
            self._next_start_rad(arm)
            self._state(arm)
            self._judge(arm)

    @property
    def shape(self) -> dict[str, Any]:
        return {"low": self._low.tolist(), "high": self._high.tolist(), "moved": self._moved}

    def serve(self, exchange: Exchange) -> None:
        question = exchange(None)
        while True:
            question = exchange(self._answer(question))

    def _answer(self, question: Question) -> Floats:
        arm = self._reading(question)
        if question.has_stalled:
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
        return np.array([reward, *flags, *state, *left_rad], float)

    def _next_start_rad(self, arm: Reading) -> Floats:
        start_rad = self.task.reset(arm) if hasattr(self.task, "reset") else arm.random_pose_rad
        if start_rad is None:
            return np.asarray(arm.joints_rad[self._moved].clip(*self._limits_rad))
        asked_rad = numbers("reset", start_rad, len(self._moved))
        allowed_rad: Floats = asked_rad.clip(*self._limits_rad)
        if np.abs(asked_rad - allowed_rad).max() > LIMIT_SLACK_RAD:
            raise BadInputError(
                f"reset must return radians within the joints' limits, not {start_rad!r:.80}"
            )
        return allowed_rad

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
        if not hasattr(self.task, "observe"):
            return arm.joints_rad[self._moved]
        return numbers("observe", self.task.observe(arm), len(self._low))
