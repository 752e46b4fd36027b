"""Pushing as a Gymnasium environment: the same task, arm, guard and camera as `learn` has."""

import math
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from gibbsarm.controller.errors import ArmFault, BadInputError
from gibbsarm.controller.loop.task import Outcome
from gibbsarm.controller.tasks.settings import PUSH_CONTROLLER
from gibbsarm.controller.tasks.tip_task import Gliding
from gibbsarm.outside.push import Push
from gibbsarm.outside.tasks import Floats, Question
from gibbsarm.outside.tip_tasks import Order, TipInterpreter
from gibbsarm.rigs.simulated import SimulatedRig
from gibbsarm.settings import load_settings
from gibbsarm.settings.files import PUSH, PUSH_SETTINGS
from gibbsarm.sim.environments import Info, checked_action
from gibbsarm.skills.own import stage_of

# A reset that takes longer than this has lost its thing for good.
LONGEST_RESET_S = 120


class PushEnv(gymnasium.Env[Floats, Floats]):
    """A seeded reset makes a new world. Any other costs ticks, and goes on from where all is."""

    task: type[Push] = Push
    rig: Any = None  # until the first reset

    def __init__(self, render_mode: None = None, **physics: Any) -> None:
        self._physics = physics
        low, high = np.array([self.task.state_low, self.task.state_high], float)
        self.observation_space = spaces.Box(low, high, dtype=np.float64)
        self.action_space = spaces.Box(-1, 1, (2,), np.float64)

    def _begin(self, seed: int) -> None:
        # `learn` asks its question a tick later than this can, so its samples are as old.
        delay_s = PUSH_SETTINGS["sensor"]["delay_s"] - 1 / 20
        options = {"physics": self._physics, "sensor": {"delay_s": delay_s}}
        self.rig = rig = SimulatedRig(load_settings(None, own_task=PUSH, seed=seed, **options))
        self._ring, self._gliding = (
            rig.record(),
            Gliding(rig.loop.guard, rig.settings.rate_hz).look_on(),
        )
        self.interpreter = TipInterpreter(self.task, stage_of(rig, [seed]))
        self.interpreter.carry_out, self._sample = self._carry_out, np.array(rig.first_sample())

    def _carry_out(self, order: Order, action: Floats | None = None) -> Question:
        rig, gliding, ticks = self.rig, self._gliding, self.interpreter.ticks
        aim = order.moves[0] if action is None else order.moves[0] + action @ order.moves[1:]
        gliding.head_for(aim[:-1].copy(), ticks)
        outcome, seconds = rig.run(gliding, ticks), rig.tick_count / rig.settings.rate_hz
        if outcome != Outcome.FINISHED or (action is None and seconds > self._given_up_s):
            raise ArmFault(rig.explain(outcome) or "the thing is out of reach")
        self._sample = next(
            (row["sample"] for row in self._ring.drain()[::-1] if row["sample"].any()), self._sample
        )
        joints_rad, gave_up, gliding.gave_up = rig.angles_rad()[0], gliding.gave_up, False
        pose_rad = rig.loop.guard.state["goal_rad"].copy() if gave_up else gliding.pose_rad
        tip_m = rig.loop.guard.chain.tip_m(joints_rad)
        return Question(seconds, gave_up, 0.0, tip_m, self._sample, joints_rad, pose_rad)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        super().reset(seed=seed)
        if seed is not None or not self.rig:
            self._begin(int(self.np_random.integers(2**31)))
        self._given_up_s = self.interpreter.question.seconds + LONGEST_RESET_S
        self._order = self.interpreter.begin()
        self._level, self._state = (
            self.interpreter.task.reward(self.interpreter.arm),
            self._order.state,
        )
        return self._observation, self._info()

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, Info]:
        """The reward is that of the learner's lessons, in centimetres."""
        if self._order.is_over:
            raise BadInputError("the episode is over: call reset")
        self.interpreter.hear(self._carry_out(self._order, checked_action(action, 2)))
        order = self._order = self.interpreter.judge()
        reward = -self.task.step_cost / (1 - PUSH_CONTROLLER.discount)
        if order.reward is not None:
            reward = order.reward - self._level - self.task.step_cost
            self._level, self._state = order.reward, order.state
        has_ended = order.is_done or order.has_failed
        is_cut = order.is_over and not has_ended
        return self._observation, 100 * reward, has_ended, is_cut, self._info()

    def settle(self, seconds: float) -> Info:
        """Hold, as after an episode, to see where the thing comes to rest."""
        self._given_up_s, holding = math.inf, self.interpreter.holding
        for _ in range(math.ceil(seconds * self.rig.settings.rate_hz / self.interpreter.ticks)):
            self.interpreter.hear(self._carry_out(holding))
        return self._info()

    @property
    def _observation(self) -> Floats:
        return np.array(self._state, float)

    def _info(self) -> Info:
        error_m = np.linalg.norm(self.rig.world.cubes_m[0, :2] - self.interpreter.task.goal_m[:2])
        return {"ticks": self.rig.tick_count, "error_m": float(error_m)}
