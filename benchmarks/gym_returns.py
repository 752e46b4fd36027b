"""Scores on Gymnasium's tasks with no settings, beside two neural learners. Exits 1 for a miss.

The peers take most of the time, so their scores are kept in build/peers until their code changes.
"""

import sys
from concurrent.futures import ProcessPoolExecutor

import gym_learners
import gym_step_cost
import gymnasium
import joblib
import numpy as np
from blas import set_up_blas
from gymnasium.wrappers import TransformReward
from tables import Findings, heading, row

SEEDS, PEER_SEEDS = range(300, 310), range(200, 210)  # no default was chosen on SEEDS
# The mean to reach after each number of steps, if any.
TARGETS = {
    "Pendulum-v1": {1500: -175, 6000: None, 10_000: None},
    "InvertedPendulum-v5": {5000: 950},
    "CartPole-v1": {5000: 475},
    "Reacher-v5": {10_000: -5.9},
    "Acrobot-v1": {20_000: -100},
    "MountainCarContinuous-v0": {20_000: 85},
    "gibbsarm/Fingertip-v0": {6000: 90},
    # Held out: chosen before any tuning, and never used for it.
    "MountainCar-v0": {20_000: None},
    "InvertedDoublePendulum-v5": {10_000: None},
    "Pusher-v5": {20_000: None},
}
KEPT = joblib.Memory("build/peers", verbose=0)
OURS, BASELINES, RLTOOLS = "gibbsarm", "Stable-Baselines3", "RLtools SAC"
# Stable-Baselines3 needs a quarter of an hour for each seed.
LEARNERS = {
    OURS: (gym_learners.gibbsarm, SEEDS),
    BASELINES: (KEPT.cache(gym_learners.stable_baselines), PEER_SEEDS[:3]),
    RLTOOLS: (KEPT.cache(gym_learners.rltools_sac), PEER_SEEDS),
}


class LateActions(gymnasium.Wrapper):
    def reset(self, *, seed=None, options=None):
        self.waiting = [np.zeros(1, np.float32)] * 2
        return self.env.reset(seed=seed, options=options)

    def step(self, action):
        self.waiting.append(action)
        return self.env.step(self.waiting.pop(0))


def pendulum(wrap):
    return lambda: wrap(gymnasium.make("Pendulum-v1"))


gymnasium.register("Scaled-v0", pendulum(lambda env: TransformReward(env, lambda r: 1000 * r)))
gymnasium.register("Raised-v0", pendulum(lambda env: TransformReward(env, lambda r: r + 100)))
gymnasium.register("Late-v0", pendulum(LateActions))
# The environment, its settings, and how to get Pendulum's own return back.
VARIANTS = {
    "Rewards times 1,000": ("Scaled-v0", {}, lambda total: total / 1000),
    "Rewards plus 100": ("Raised-v0", {}, lambda total: total - 100 * 200),
    "Actions two steps late": ("Late-v0", {}, float),
    "`replay_updates = 32`": ("Pendulum-v1", {"replay_updates": 32}, float),
    "`imagined_share = 0`": ("Pendulum-v1", {"imagined_share": 0}, float),
    '`layout = "tables"`': ("Pendulum-v1", {"layout": "tables"}, float),
}
VARIANT_MARKS = 1500, 4000


def scores(learner, name, marks, **settings):
    """A row for each mark and a column for each seed, or None if it cannot do the task."""
    learn, seeds = LEARNERS[learner]
    if learner == RLTOOLS and gym_learners.is_discrete(name):
        return None
    # RLtools keeps its environment in a global, and two must not compile it at once.
    with ProcessPoolExecutor(max_tasks_per_child=1 if learner == RLTOOLS else None) as pool:
        runs = []
        for seed in seeds:
            runs.append(pool.submit(learn, name, tuple(marks), seed, **settings))
            if learner == RLTOOLS:
                runs[0].result()
        return np.transpose([run.result() for run in runs])


def cell(values):
    digits = 1 if abs(np.mean(values)) < 200 else 0
    return f"{np.mean(values):,.{digits}f} ({np.min(values):,.{digits}f})"


def compare(findings):
    print(heading("Task", "Steps", *LEARNERS))
    for name, targets in TARGETS.items():
        found = {learner: scores(learner, name, targets) for learner in LEARNERS}
        for place, (steps, target) in enumerate(targets.items()):
            cells = ("" if each is None else cell(each[place]) for each in found.values())
            print(row(name, f"{steps:,}", *cells), flush=True)
            if target is not None:
                is_met = found[OURS][place].mean() >= target
                findings.target(f"{name}: {target} by {steps:,} steps", is_met)
        if name == "Pendulum-v1":
            best = max(found[peer].mean(axis=1).max() for peer in (BASELINES, RLTOOLS))
            is_met = found[OURS][1].mean() >= best - 3
            findings.target(f"{name}: within 3 of SAC's best by 6,000 steps", is_met)


def vary():
    print(heading("Pendulum-v1 with", *(f"{steps:,} steps" for steps in VARIANT_MARKS)))
    for label, (name, settings, restored) in VARIANTS.items():
        found = np.vectorize(restored)(scores(OURS, name, VARIANT_MARKS, **settings))
        print(row(label, *map(cell, found)), flush=True)


if __name__ == "__main__":
    set_up_blas()
    findings = Findings()
    compare(findings)
    vary()
    gym_step_cost.measure(findings)
    print(heading("Target", ""), *findings.verdicts, sep="\n")
    sys.exit(any("Missed" in verdict for verdict in findings.verdicts))
