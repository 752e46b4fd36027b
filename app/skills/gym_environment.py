"""A Gymnasium environment as flat numbers in and out, and the controller's play on it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete, flatdim, flatten, flatten_space
from numpy.typing import NDArray

import gibbsarm.sim.environments  # noqa: F401 (registers gibbsarm's own)
from gibbsarm.controller import BadInputError, Controller
from gibbsarm.controller.learning.tiles import Tiles
from gibbsarm.skills.gym import EnvSettings

MAX_DISCRETE_STATES = 2**16
MAX_DISCRETE_ACTIONS = 64
UNBOUNDED = 1e30
# The rare extremes of a warm-up would make every tile coarse, so they are left out of the range.
RANGE_PERCENTILES = (2, 98)
# Choices with no order share nothing, and with so few a cool draw would never explore.
FOR_DISCRETE_ACTIONS = {"smoothing": 0, "temperature": 0.35}
# Numbered states share nothing either. Small steps average out the chance in a transition.
FOR_DISCRETE_STATES = {"layout": "tables", "state_bins": 256, "step_size": 0.02, "temperature": 1.0}
# A warm-up changes its vigour this often, so that it sees gentle play as well as wild.
STEPS_PER_VIGOUR = 50
# For environments with no time limit of their own.
LONGEST_SCORED_EPISODE = 10_000
SCORING_SEEDS = 2**63  # above every seed that learning uses

Floats = NDArray[np.float64]


class Step(NamedTuple):
    state: Floats
    reward: float
    terminated: bool
    truncated: bool


class Environment:
    def __init__(self, settings: EnvSettings) -> None:
        try:
            self._env = gymnasium.make(settings.env, **settings.env_options)
        except Exception as error:
            raise BadInputError(f"cannot make environment {settings.env!r}: {error}") from None
        spaces: tuple[Any, Any] = self._env.observation_space, self._env.action_space
        self._declared, self._actions = spaces
        self._states: Any = flatten_space(spaces[0]) if isinstance(spaces[0], Dict) else spaces[0]
        # Held except while the environment's own code runs, when the controller is whole.
        self._ours = threading.Lock()
        self._ours.acquire()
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
        states = 2 if isinstance(self._states, Discrete) else flatdim(self._states)
        Controller([0] * states, [1] * states, *self.action_range, tiles=1)

    def close(self) -> None:
        with suppress(Exception):
            self._env.close()

    def abandon(self) -> bool:
        """True if its code is running now, in which case that call will never return."""
        return self._ours.acquire(blocking=False)

    @contextmanager
    def _theirs(self, method: str) -> Iterator[None]:
        self._ours.release()
        try:
            yield
        except Exception as error:
            kind = "" if isinstance(error, BadInputError) else f"{type(error).__name__} "
            raise BadInputError(f"the environment failed: {kind}in {method}: {error}") from None
        finally:
            self._ours.acquire()

    def reset(self, seed: int | None = None) -> Floats:
        with self._theirs("reset"):
            return self._state(self._env.reset(seed=seed)[0])

    def step(self, action: Floats) -> Step:
        space = self._actions
        if isinstance(space, Discrete):
            native: Any = int(space.start) + round(action[0])
        else:
            native = np.rint(action) if space.dtype.kind != "f" else action
            native = native.astype(space.dtype).reshape(space.shape)
        with self._theirs("step"):
            observation, reward, terminated, truncated, _ = self._env.step(native)
            return Step(self._state(observation), float(reward), bool(terminated), bool(truncated))

    def _state(self, observation: Any) -> Floats:
        if isinstance(self._states, Discrete):
            return np.array(divmod(int(observation) - int(self._states.start), 256), float)
        is_dict = isinstance(self._declared, Dict)
        state = _flat(flatten(self._declared, observation) if is_dict else observation)
        if len(state) != self._states.low.size or not np.isfinite(state).all():
            raise BadInputError(
                f"it declares {self._states.low.size} finite numbers, and returned "
                f"{len(state)}: {observation!r:.60}"
            )
        return state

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


class Training:
    """Making one runs the warm-up, if that is needed to find the ranges of states."""

    def __init__(self, settings: EnvSettings, controller: Controller | None, tick: int) -> None:
        self.env = Environment(settings)
        self._state = self.env.reset((settings.seed + tick) % SCORING_SEEDS)
        self._warm_up: list[tuple[Floats, Floats, Step]] = []
        if controller is None and self.env.needs_warm_up(settings):
            self._play_at_random(settings)
        seen = [step.state for _, _, step in self._warm_up]
        self.controller = controller or self.env.new_controller(settings, seen)
        self.steps, self.state = self._steps(), dict[str, Any]()

    def start_afresh(self) -> None:
        """Each stretch begins with a reset anyway."""

    def _play_at_random(self, settings: EnvSettings) -> None:
        random = np.random.default_rng(settings.seed)
        for count in range(min(settings.warm_up_steps, settings.steps)):
            if count % STEPS_PER_VIGOUR == 0:
                vigour = random.random() ** 2
            action = self.env.random_action(random, vigour)
            step = self.env.step(action)
            self._warm_up.append((self._state, action, step))
            self._state = self.env.reset() if step.terminated or step.truncated else step.state

    def _steps(self) -> Iterator[Step]:
        """Each step once it has been learned from, those of the warm-up first. It never ends."""
        controller = self.controller
        for state, action, step in self._warm_up:
            controller.learn(state, action, step.reward, step.state, step.terminated)
            yield step
        action = controller.act(self._state)
        while True:
            step = self.env.step(action)
            action = controller.step(step.reward, step.state, step.terminated)
            yield step
            if step.terminated or step.truncated:
                action = controller.act(self.env.reset())


def greedy_returns(settings: EnvSettings, controller: Controller, episodes: int) -> list[float]:
    env, returns = Environment(settings), []
    for episode in range(episodes):
        state, total = env.reset(None if episode else SCORING_SEEDS + settings.seed), 0.0
        for _ in range(LONGEST_SCORED_EPISODE):
            state, reward, terminated, truncated = env.step(controller.act(state, greedy=True))
            total += reward
            if terminated or truncated:
                break
        returns.append(total)
    env.close()
    return returns
