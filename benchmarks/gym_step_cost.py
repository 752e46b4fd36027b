"""What a default step and choice cost, with 10 state and 2 action dimensions."""

import time

import gymnasium
import numpy as np
from gym_learners import rltools_state
from tables import heading, row

from gibbsarm.controller import Controller

STATES, ACTIONS, ROUNDS, STEPS_PER_ROUND = 10, 2, 12, 250


class Drift(gymnasium.Env):
    """Linear, so that the model is trusted and every imagined step is paid for."""

    observation_space = gymnasium.spaces.Box(-1, 1, (STATES,))
    action_space = gymnasium.spaces.Box(-1, 1, (ACTIONS,))
    seconds = 0.0  # of its own

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = self.np_random.uniform(-1, 1, STATES).astype(np.float32)
        return self.state, {}

    def step(self, action):
        began = time.perf_counter()
        self.state = np.float32(0.95 * self.state + 0.05 * np.resize(action, STATES))
        reward = float(self.state[0] - np.square(action).sum())
        Drift.seconds += time.perf_counter() - began
        return self.state, reward, False, False, {}


gymnasium.register("Drift-v0", Drift, max_episode_steps=50, disable_env_checker=True)


def new_controller(**settings):
    return Controller([-1] * STATES, [1] * STATES, [-1] * ACTIONS, [1] * ACTIONS, **settings)


def steps_of(controller):
    env = Drift()
    while True:
        action = controller.act(env.reset()[0])
        for _ in range(50):
            state, reward, *_ = env.step(action)
            action = controller.step(reward, state)
            yield


def time_us(call, calls):
    began = time.perf_counter() - Drift.seconds
    for _ in range(calls):
        call()
    return (time.perf_counter() - Drift.seconds - began) * 1e6 / calls


def measure(findings):
    usual, tables = new_controller(), new_controller(layout="tables")
    costliest = usual.with_tiles(usual.tiles.everywhere())
    peer = rltools_state("Drift-v0", lambda: gymnasium.make("Drift-v0"), 10_000, 0)
    state = np.full(STATES, 0.1)
    # What to call, and how many calls to time at once.
    timed = {
        "RLtools SAC, a step": (peer.step, 1),
        "`step`": (steps_of(usual).__next__, 1),
        "`step`, with every tile hit": (steps_of(costliest).__next__, 1),
        '`step`, with `layout = "tables"`': (steps_of(tables).__next__, 1),
        "`act`": (lambda: usual.act(state), 20),
        '`act`, with `layout = "tables"`': (lambda: tables.act(state), 20),
    }
    rounds = [
        [[time_us(*each) for _ in range(STEPS_PER_ROUND)] for each in timed.values()]
        for _ in range(ROUNDS)
    ]
    medians, tails = np.percentile(np.hstack(rounds[2:]), [50, 99], axis=1)
    print(heading("Call", "Median", "p99"))
    for label, *times_us in zip(timed, medians, tails, strict=True):
        print(row(label, *(f"{each:,.{1 if each < 10 else 0}f} µs" for each in times_us)))
    print(
        f"\nModel trust: {usual.model_trust:.2f}; with every tile hit, {costliest.model_trust:.2f}"
    )
    findings.target("The costliest step is under ten RLtools steps", medians[2] < 10 * medians[0])
    findings.target("`act` is no slower than with tables", medians[4] <= medians[5])
