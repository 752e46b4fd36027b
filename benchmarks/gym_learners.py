"""Each learner on a Gymnasium task, as its greedy score after so many steps."""

import contextlib
import itertools
import re
import sys
from collections import deque

import gymnasium
import numpy as np
from gymnasium.wrappers import DtypeObservation, RescaleAction

from gibbsarm.skills.gym import EnvSettings
from gibbsarm.skills.gym_environment import Training

# Every learner and seed is scored on the same starts, which no tuning used.
STARTS = range(50_000, 50_100)
SCORED_BY_SUCCESS = "gibbsarm/Fingertip-v0"
# From RL Baselines3 Zoo. The rest get the library's defaults: the Zoo's MuJoCo settings differ only
# in learning nothing for 10,000 steps. Exploration fades over the steps given, not the Zoo's.
WIDE = {"policy_kwargs": {"net_arch": [256, 256]}}
ZOO = {
    "Pendulum-v1": {"learning_rate": 1e-3},
    "MountainCarContinuous-v0": {
        **{"buffer_size": 50_000, "batch_size": 512, "ent_coef": 0.1, "gamma": 0.9999},
        **{"train_freq": 32, "gradient_steps": 32, "tau": 0.01, "learning_starts": 0},
        **{"use_sde": True, "policy_kwargs": {"log_std_init": -3.67, "net_arch": [64, 64]}},
    },
    "CartPole-v1": {
        **{"learning_rate": 2.3e-3, "batch_size": 64, "learning_starts": 1000, **WIDE},
        **{"target_update_interval": 10, "train_freq": 256, "gradient_steps": 128},
        **{"exploration_fraction": 0.16, "exploration_final_eps": 0.04},
    },
    "Acrobot-v1": {
        **{"learning_rate": 6.3e-4, "batch_size": 128, "learning_starts": 0, **WIDE},
        **{"target_update_interval": 250, "train_freq": 4, "gradient_steps": -1},
        **{"exploration_fraction": 0.12, "exploration_final_eps": 0.1},
    },
    "MountainCar-v0": {
        **{"learning_rate": 4e-3, "batch_size": 128, "learning_starts": 1000, **WIDE},
        **{"target_update_interval": 600, "train_freq": 16, "gradient_steps": 8, "gamma": 0.98},
        **{"exploration_fraction": 0.2, "exploration_final_eps": 0.07, "buffer_size": 10_000},
    },
}


def is_discrete(name):
    return isinstance(gymnasium.make(name).action_space, gymnasium.spaces.Discrete)


def score(env, act):
    """The mean return; or for the fingertip, the percentage of cubes that arrive."""
    returns, arrivals = [], []
    for start in STARTS:
        observation, total, terminated, truncated = env.reset(seed=start)[0], 0.0, False, False
        while not (terminated or truncated):
            observation, reward, terminated, truncated, _ = env.step(act(observation))
            total += reward
        returns.append(total)
        arrivals.append(100 * terminated)
    return float(np.mean(arrivals if env.spec.id == SCORED_BY_SUCCESS else returns))


def gibbsarm(name, marks, seed, **controller):
    """As `gibbsarm learn --env` learns it."""
    training = Training(EnvSettings(name, seed, controller=controller), None, 0)
    env, native = gymnasium.make(name), (lambda a: round(a[0])) if is_discrete(name) else np.float32
    scores = []
    for steps in np.diff([0, *marks]).tolist():
        deque(itertools.islice(training.steps, steps), maxlen=0)
        scores.append(score(env, lambda seen: native(training.controller.act(seen, greedy=True))))
    return scores


def stable_baselines(name, marks, seed):
    """SAC, or DQN for discrete actions."""
    import stable_baselines3
    import torch

    torch.set_num_threads(1)
    kind = stable_baselines3.DQN if is_discrete(name) else stable_baselines3.SAC
    model = kind("MlpPolicy", gymnasium.make(name), seed=seed, device="cpu", **ZOO.get(name, {}))
    env, scores = gymnasium.make(name), []
    for steps in np.diff([0, *marks]).tolist():
        model.learn(steps, reset_num_timesteps=False)
        scores.append(score(env, lambda seen: model.predict(seen, deterministic=True)[0][()]))
    return scores


def for_rltools(name):
    return DtypeObservation(RescaleAction(gymnasium.make(name), -1, 1), np.float32)


def rltools_state(name, make_env, steps, seed):
    """Its SAC at its defaults. The first call for a name compiles it."""
    import rltools

    with contextlib.redirect_stdout(sys.stderr):
        interface = re.sub(r"\W", "_", f"gym_{name}")
        sac = rltools.SAC(
            make_env, interface_name=interface, enable_evaluation=False, STEP_LIMIT=steps
        )
    return sac.State(seed)


def rltools_sac(name, marks, seed):
    practice = for_rltools(name)
    practice.reset(seed=seed)
    state = rltools_state(name, lambda: practice, marks[-1], seed)
    env, scores = for_rltools(name), []
    for steps in np.diff([0, *marks]).tolist():
        for _ in range(steps):
            state.step()
        scores.append(score(env, state.action))
    return scores
