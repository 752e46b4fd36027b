"""A Gymnasium environment as the controller sees it: flat numbers in, flat numbers out."""

from contextlib import suppress
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from numpy.typing import NDArray

import gibbsarm.sim.environments  # noqa: F401 (registers gibbsarm's own)
from gibbsarm.controller import BadInputError, Controller
from gibbsarm.controller.learning.tiles import Tiles
from gibbsarm.gym_runs.settings import EnvSettings

MAX_DISCRETE_STATES = 2**16
MAX_DISCRETE_ACTIONS = 64
UNBOUNDED = 1e30
# The rare extremes of a warm-up would make every bin coarse, so they are left to be clipped.
RANGE_PERCENTILES = (2, 98)
# Choices with no order share nothing, and with so few a cool draw would never explore.
FOR_DISCRETE_ACTIONS = {"smoothing": 0, "temperature": 0.5}
# Numbered states share nothing either. Small steps average out the chance in a transition.
FOR_DISCRETE_STATES = {"state_bins": 256, "step_size": 0.02, "temperature": 1.0}

Floats = NDArray[np.float64]


class EnvFailedError(Exception):
    """The environment raised, or returned what the controller cannot take."""


class Step(NamedTuple):
    state: Floats
    reward: float
    terminated: bool
    truncated: bool


class Environment:
    def __init__(self, name: str) -> None:
        try:
            self._env = gymnasium.make(name)
        except Exception as error:
            raise BadInputError(f"cannot make environment {name!r}: {error}") from None
        spaces: tuple[Any, Any] = self._env.observation_space, self._env.action_space
        self._states, self._actions = spaces
        for kind, space, most in (
            ("observation", self._states, MAX_DISCRETE_STATES),
            ("action", self._actions, MAX_DISCRETE_ACTIONS),
        ):
            if not isinstance(space, Box | Discrete):
                raise BadInputError(f"the {kind} space must be Box or Discrete, not {space!r:.80}")
            if isinstance(space, Discrete) and not 2 <= space.n <= most:
                raise BadInputError(f"a Discrete {kind} space may have 2 to {most:,} values")
        if isinstance(self._actions, Discrete):
            self.action_range = np.zeros(1), np.array([self._actions.n - 1.0])
        else:
            self.action_range = _flat(self._actions.low), _flat(self._actions.high)
        # Refuses too many dimensions, or unbounded actions, before any warm-up is spent on them.
        states = 2 if isinstance(self._states, Discrete) else self._states.low.size
        Controller([0] * states, [1] * states, *self.action_range, tiles=1)

    def close(self) -> None:
        with suppress(Exception):
            self._env.close()

    def reset(self, seed: int | None = None) -> Floats:
        try:
            return self._state(self._env.reset(seed=seed)[0])
        except Exception as error:
            raise EnvFailedError(f"{type(error).__name__} in reset: {error}") from None

    def step(self, action: Floats) -> Step:
        space = self._actions
        if isinstance(space, Discrete):
            native: Any = int(space.start) + round(action[0])
        else:
            native = np.rint(action) if space.dtype.kind != "f" else action
            native = native.astype(space.dtype).reshape(space.shape)
        try:
            observation, reward, terminated, truncated, _ = self._env.step(native)
            return Step(self._state(observation), float(reward), bool(terminated), bool(truncated))
        except Exception as error:
            raise EnvFailedError(f"{type(error).__name__} in step: {error}") from None

    def _state(self, observation: Any) -> Floats:
        if isinstance(self._states, Discrete):
            return np.array(divmod(int(observation) - int(self._states.start), 256), float)
        return _flat(observation)

    def needs_warm_up(self, settings: EnvSettings) -> bool:
        if isinstance(self._states, Discrete) or settings.state_low is not None:
            return False
        return bool((np.abs(_flat([self._states.low, self._states.high])) >= UNBOUNDED).any())

    def random_action(self, random: np.random.Generator, vigour: float) -> Floats:
        """`vigour` is the share of each range to use, about its middle."""
        low, high = self.action_range
        if isinstance(self._actions, Discrete):
            return random.integers(self._actions.n, size=1).astype(float)
        return _flat((low + high) / 2 + vigour * (high - low) * (random.random(len(low)) - 0.5))

    def new_controller(self, settings: EnvSettings, seen: list[Floats]) -> Controller:
        """`seen` holds the states of the warm-up, if one was needed."""
        changes: dict[str, Any] = {}
        if isinstance(self._actions, Discrete):
            changes = FOR_DISCRETE_ACTIONS | {"action_bins": int(self._actions.n)}
        if isinstance(self._states, Box):
            ranges = *self._state_range(settings, seen), *self.action_range
            return Controller(*ranges, settings.seed, **changes | settings.controller)
        if settings.state_low is not None:
            raise BadInputError("state_low and state_high are only for Box observations")
        changes |= FOR_DISCRETE_STATES | settings.controller
        like = Controller([0, 0], [256, 256], *self.action_range, settings.seed, **changes)
        each_state = np.transpose(np.divmod(np.arange(self._states.n), 256)).astype(np.uint8)
        return like.with_tiles(Tiles(each_state, each_state))

    def _state_range(self, settings: EnvSettings, seen: list[Floats]) -> tuple[Any, Any]:
        low, high = _flat(self._states.low), _flat(self._states.high)
        if settings.state_low is not None:
            if np.shape(settings.state_low) != low.shape:
                raise BadInputError(f"state_low and state_high must be {len(low)} numbers each")
            return settings.state_low, settings.state_high
        if seen:
            least, most = np.percentile(seen, RANGE_PERCENTILES, axis=0)
            low = np.where(np.abs(low) < UNBOUNDED, low, least)
            high = np.where(np.abs(high) < UNBOUNDED, high, most)
        is_constant = low >= high
        return low - is_constant, high + is_constant


def _flat(values: Any) -> Floats:
    return np.array(values, float).ravel()
