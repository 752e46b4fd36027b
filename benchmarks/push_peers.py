"""SAC from Stable-Baselines3 and from RLtools, on gibbsarm/Push-v0 with its states scaled."""

import contextlib
import sys

import gymnasium
import numpy as np
from gymnasium.wrappers import DtypeObservation, RescaleObservation
from push_scoring import NAME, score

from gibbsarm import ArmFault


class Counted(gymnasium.Wrapper):
    """Counts the arm's ticks. A fault costs the peer nothing but a new world."""

    earlier_ticks = 0

    @property
    def ticks(self):
        return self.earlier_ticks + self.unwrapped.rig.tick_count

    def reset(self, *, seed=None, options=None):
        try:
            return super().reset(seed=None if self.unwrapped.rig else seed)
        except ArmFault:
            self.earlier_ticks = self.ticks
            return super().reset(seed=self.ticks)

    def step(self, action):
        try:
            return super().step(action)
        except ArmFault:
            self.earlier_ticks = self.ticks
            return super().reset(seed=self.ticks)[0], 0.0, False, True, {}


class NeverTruncated(gymnasium.Wrapper):
    """RLtools would step on past a truncation, so it is told of a termination."""

    def step(self, action):
        state, reward, is_done, is_cut, info = super().step(action)
        return state, reward, is_done or is_cut, False, info


def make_env(seed):
    counted = Counted(gymnasium.make(NAME))
    counted.reset(seed=seed)
    return counted, DtypeObservation(RescaleObservation(counted, -1.0, 1.0), np.float32)


def scores(counted, step, act, marks, goals, seed):
    low, high, rates = counted.observation_space.low, counted.observation_space.high, []
    for mark in marks:
        while counted.ticks < mark:
            step()
        rates.append(
            score(lambda s: act(np.float32(2 * (s - low) / (high - low) - 1)), goals, seed).rate
        )
    return rates


def stable_baselines(settings, marks, goals, seed):
    import stable_baselines3
    import torch

    torch.set_num_threads(1)
    counted, env = make_env(seed)
    small = {"policy_kwargs": {"net_arch": [128, 128]}, "batch_size": 128, "learning_rate": 1e-3}
    model = stable_baselines3.SAC("MlpPolicy", env, seed=seed, device="cpu", **small | settings)

    def act(state):
        return model.predict(state, deterministic=True)[0]

    return scores(
        counted, lambda: model.learn(20, reset_num_timesteps=False), act, marks, goals, seed
    )


def rltools_sac(settings, marks, goals, seed):
    import rltools

    counted, env = make_env(seed)
    env = NeverTruncated(env)
    name = "push_" + "_".join(f"{value:g}".replace(".", "p") for value in settings.values())
    with contextlib.redirect_stdout(sys.stderr):
        sac = rltools.SAC(
            lambda: env, interface_name=name, enable_evaluation=False, STEP_LIMIT=20_000, **settings
        )
    state = sac.State(seed)
    return scores(counted, state.step, state.action, marks, goals, seed)


PEERS = {
    "Stable-Baselines3 SAC": (
        stable_baselines,
        [
            {"gamma": 0.99},
            {"gamma": 0.92},
            {"gamma": 0.92, "gradient_steps": 4},
            {"gamma": 0.92, "gradient_steps": 4, "ent_coef": "auto_0.1", "tau": 0.02},
        ],
    ),
    "RLtools SAC": (
        rltools_sac,
        [
            {"GAMMA": gamma, "N_WARMUP_STEPS": 100, "ALPHA": alpha}
            for gamma, alpha in ((0.99, 0.5), (0.92, 0.5), (0.92, 0.1), (0.92, 0.03))
        ],
    ),
}
