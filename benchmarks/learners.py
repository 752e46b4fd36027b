"""Each learner on the reach task, behind one interface: `train` so many ticks, then `score`."""

import contextlib
import re
import sys
import time

import gymnasium
import numpy as np
from reach_success import new_lesson

from gibbsarm.controller import Controller
from gibbsarm.controller.loop.records import RecordRing
from gibbsarm.rigs.simulated import SimulatedRig
from gibbsarm.sim.environments import ReachEnv
from gibbsarm.skills import new_skill

GOALS, GOAL_TICKS, TOLERANCE_M = 200, 100, 0.005
PLAIN_REPLAY = {"replay_size": 32_768, "replay_updates": 48}


class Gibbsarm:
    """`gibbsarm learn`. Its times include the simulated arm and the guard."""

    def __init__(self, seed, **options):
        self.lesson = new_lesson(seed=seed, **options)
        self.lesson.rig.loop.records = RecordRing(5)

    def train(self, ticks):
        """Returns the seconds that each tick took."""
        loop, times_ns = self.lesson.rig.loop, []
        for done in range(0, ticks, 4000):
            loop.run(self.lesson.task, min(ticks - done, 4000))
            records = loop.records.drain()
            times_ns.append(records["compute_ns"] + records["bus_ns"])
        return np.concatenate(times_ns) / 1e9

    def score(self):
        return self.lesson.skill.simulated_score().success_rate


class WithoutHindsight(Gibbsarm):
    def __init__(self, seed):
        super().__init__(seed, task={"hindsight_updates": 0}, controller=PLAIN_REPLAY)


class TimedEnv(gymnasium.Wrapper):
    """In 32-bit floats, as the peers need. Its own time is not counted against them."""

    def __init__(self, seed, restarts):
        super().__init__(gymnasium.make("gibbsarm/Reach-v0", disable_env_checker=True))
        for name in ("observation_space", "action_space"):
            space = getattr(self.env, name)
            low, high = space.low.astype(np.float32), space.high.astype(np.float32)
            setattr(self, name, gymnasium.spaces.Box(low, high))
        self.env.reset(seed=seed)
        self.seconds, self.marks, self.restarts = 0.0, [], restarts

    def mark(self):
        self.marks.append(time.perf_counter() - self.seconds)

    def timed(self, method, *arguments):
        began = time.perf_counter()
        observation, *rest = method(*arguments)
        observation = observation.astype(np.float32)
        self.seconds += time.perf_counter() - began
        return observation, *rest

    def reset(self, **_):
        """A seed puts the arm at home. With none, it stays where it is."""
        seed = int(self.np_random.integers(2**31)) if self.restarts else None
        return self.timed(lambda: self.env.reset(seed=seed))

    def step(self, action):
        self.mark()
        return self.timed(self.env.step, action)


class ThroughGymnasium:
    """With `restarts` the arm jumps home for each goal, which makes the task easier."""

    def __init__(self, seed, restarts=False):
        self.seed, self.env = seed, TimedEnv(seed, restarts)

    def train(self, ticks):
        self.env.marks.clear()
        self.take_steps(ticks)
        self.env.mark()
        return np.diff(self.env.marks)

    def score(self):
        """On gibbsarm's goals, and with its rule for coming to rest at each."""
        skill, env = new_skill(), ReachEnv()
        goals_m = skill.unseen_goals(SimulatedRig(skill.settings), GOALS, self.seed)
        reached = 0
        for goal_m in goals_m:
            seed, resting = 0 if self.env.restarts else None, False
            observation, info = env.reset(seed=seed, options={"goal_m": goal_m})
            for tick in range(GOAL_TICKS):
                lateness = min(1.5 * tick / GOAL_TICKS, 1)
                resting = info["error_m"] < TOLERANCE_M * (resting or 0.3 + 0.6 * lateness**2)
                action = np.zeros(5) if resting else self.act(observation.astype(np.float32))
                observation, *_, info = env.step(action)
            reached += info["is_success"]
        return reached / GOALS


class BareController(ThroughGymnasium):
    """No hindsight, no centring, and lessons from the step asked for: just what the peers get."""

    def __init__(self, seed, **settings):
        super().__init__(seed)
        states = self.env.observation_space
        self.controller = Controller(states.low, states.high, [-1] * 5, [1] * 5, seed, **settings)
        self.action = self.controller.act(self.env.reset()[0])

    def take_steps(self, ticks):
        for _ in range(ticks):
            observation, reward, _, truncated, _ = self.env.step(self.action)
            self.action = self.controller.step(reward, observation)
            if truncated:
                self.action = self.controller.act(self.env.reset()[0])

    def act(self, observation):
        return self.controller.act(observation, greedy=True)


class RltoolsSac(ThroughGymnasium):
    """Its defaults, but for the discount."""

    def __init__(self, seed, discount=0.5, restarts=False, **changes):
        import rltools

        super().__init__(seed, restarts)
        with contextlib.redirect_stdout(sys.stderr):
            sac = rltools.SAC(
                lambda: self.env,
                interface_name=re.sub(r"\W", "_", f"reach{discount}{changes}"),
                enable_evaluation=False,
                GAMMA=discount,
                STEP_LIMIT=80_000,
                **changes,
            )
        self.state = sac.State(seed)

    def take_steps(self, ticks):
        for _ in range(ticks):
            self.state.step()

    def act(self, observation):
        return self.state.action(observation)


class StableBaselinesSac(ThroughGymnasium):
    """Its defaults, but for the discount."""

    def __init__(self, seed, discount=0.3, restarts=False, **changes):
        import stable_baselines3
        import torch

        super().__init__(seed, restarts)
        torch.set_num_threads(1)
        self.model = stable_baselines3.SAC(
            "MlpPolicy", self.env, gamma=discount, seed=seed, device="cpu", **changes
        )

    def take_steps(self, ticks):
        self.model.learn(ticks, reset_num_timesteps=False)

    def act(self, observation):
        return self.model.predict(observation, deterministic=True)[0]
