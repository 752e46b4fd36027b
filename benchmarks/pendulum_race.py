"""The processor time to SAC's score on Pendulum, with the environment's own time left out."""

import time
from concurrent.futures import ProcessPoolExecutor

import gym_learners
import gymnasium
import numpy as np
from tables import heading, row

from gibbsarm.skills.gym import EnvSettings
from gibbsarm.skills.gym_environment import Training

NAME, SEEDS = "Pendulum-v1", range(400, 410)  # no setting was chosen on these
# Within 5% of what Stable-Baselines3's SAC has after 6,000 steps.
SCORE = -150
MARKS = 1000, 1500, 2000, 3000, 4000, 5000, 6000, 8000, 10_000, 12_500, 15_000, 20_000
ENTRANTS = {
    "gibbsarm": {},
    "gibbsarm, `replay_updates = 48`, `tiles = 1024`": {"replay_updates": 48, "tiles": 1024},
    "RLtools SAC": None,
}


def environment_step_s():
    env, began = gymnasium.make(NAME), time.process_time()
    env.reset()
    for _ in range(5000):
        env.step(np.zeros(1, np.float32))
    return (time.process_time() - began) / 5000


def first_pass(settings, seed):
    """The steps and the seconds; or if it never passes, those of the last mark."""
    env, env_s, seconds = gym_learners.for_rltools(NAME), environment_step_s(), 0.0
    if settings is None:
        (practice := gym_learners.for_rltools(NAME)).reset(seed=seed)
        state = gym_learners.rltools_state(f"race_{NAME}", lambda: practice, MARKS[-1], seed)
        step, act = state.step, state.action
    else:
        training = Training(EnvSettings(NAME, seed, controller=settings), None, 0)
        step, env = training.steps.__next__, gymnasium.make(NAME)

        def act(seen):
            return training.controller.act(seen, greedy=True)

    for mark, steps in zip(MARKS, np.diff(MARKS, prepend=0), strict=True):
        began = time.process_time()
        for _ in range(steps):
            step()
        seconds += time.process_time() - began - steps * env_s
        if gym_learners.score(env, act) >= SCORE:
            return mark, seconds, True
    return MARKS[-1], seconds, False


def measure(findings):
    lines, medians_s = [heading("Learner", "Steps", "Seconds", "Slowest seed", "Passed")], []
    for name, settings in ENTRANTS.items():
        # RLtools keeps its environment in a global, and two must not compile it at once.
        with ProcessPoolExecutor(max_tasks_per_child=1) as pool:
            first = pool.submit(first_pass, settings, SEEDS[0]).result()
            rest = pool.map(first_pass, [settings] * len(SEEDS), SEEDS[1:])
            steps, seconds, passed = np.transpose([first, *rest])
        medians_s.append(np.median(seconds))
        cells = f"{np.median(steps):,.0f}", f"{medians_s[-1]:.2f}", f"{seconds.max():.2f}"
        lines.append(row(name, *cells, f"{passed.sum():.0f} of {len(SEEDS)}"))
    findings.table("pendulum", lines)
    share = medians_s[1] / medians_s[2]
    findings.target(f"Pendulum takes {share:.2f} of RLtools' processor time, of 0.5", share <= 0.5)
