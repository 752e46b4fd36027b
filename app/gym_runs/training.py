"""Learning on a Gymnasium environment, and scoring the result."""

from collections.abc import Iterator

import numpy as np

from gibbsarm.controller import Controller
from gibbsarm.gym_runs.environment import Environment, Floats, Step
from gibbsarm.gym_runs.settings import EnvSettings

# A warm-up changes its vigour this often, so that it sees gentle play as well as wild.
STEPS_PER_VIGOUR = 50
# For environments with no time limit of their own.
LONGEST_SCORED_EPISODE = 10_000
SCORING_SEEDS = 2**63  # above every seed that learning uses


class Training:
    """Making one runs the warm-up, if that is needed to find the ranges of states."""

    def __init__(self, settings: EnvSettings, controller: Controller | None, tick: int) -> None:
        self.env = Environment(settings.env)
        self._state = self.env.reset((settings.seed + tick) % SCORING_SEEDS)
        self._warm_up: list[tuple[Floats, Floats, Step]] = []
        if controller is None and self.env.needs_warm_up(settings):
            self._play_at_random(settings)
        seen = [step.state for _, _, step in self._warm_up]
        self.controller = controller or self.env.new_controller(settings, seen)

    def _play_at_random(self, settings: EnvSettings) -> None:
        random = np.random.default_rng(settings.seed)
        for count in range(min(settings.warm_up_steps, settings.steps)):
            if count % STEPS_PER_VIGOUR == 0:
                vigour = random.random() ** 2
            action = self.env.random_action(random, vigour)
            step = self.env.step(action)
            self._warm_up.append((self._state, action, step))
            self._state = self.env.reset() if step.terminated or step.truncated else step.state

    def steps(self) -> Iterator[Step]:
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


def greedy_returns(name: str, controller: Controller, episodes: int, seed: int) -> list[float]:
    """On a fresh environment, with a copy of the controller."""
    env, frozen = Environment(name), Controller.from_checkpoint(controller.checkpoint())
    returns = []
    for episode in range(episodes):
        state, total = env.reset(None if episode else SCORING_SEEDS + seed), 0.0
        for _ in range(LONGEST_SCORED_EPISODE):
            state, reward, terminated, truncated = env.step(frozen.act(state, greedy=True))
            total += reward
            if terminated or truncated:
                break
        returns.append(total)
    env.close()
    return returns
