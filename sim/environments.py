"""The reach task, the planar arm and the gridworlds as Gymnasium environments.

Importing this module registers them.
"""

import os
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from gibbsarm.controller import BadInputError, checks
from gibbsarm.controller.motion.guard import Guard
from gibbsarm.controller.motion.model import MotionLimits
from gibbsarm.controller.numerics import Random
from gibbsarm.controller.steering.learned import LearnedSteering
from gibbsarm.controller.tasks.goals import draw_goals, home_pose
from gibbsarm.controller.tasks.settings import REACH_CONTROLLER, ReachSettings, reach_controller
from gibbsarm.sim.arm import SimulatedArm
from gibbsarm.sim.builtin_arms import BUILT_IN_ARMS
from gibbsarm.sim.gridworld import Gridworld
from gibbsarm.sim.gridworld.mdp import END
from gibbsarm.sim.gridworld.simulator import Simulator
from gibbsarm.sim.planar_arm import JOINT_LIMIT_RAD, LINKS, PlanarArm
from gibbsarm.sim.urdf import load_urdf
from gibbsarm.sim.world import KinematicWorld

RATE_HZ = 20

Floats = NDArray[np.float64]
Info = dict[str, Any]


def checked_action(action: Floats, size: int) -> Floats:
    values = np.asarray(action, float)
    if values.shape != (size,) or not np.isfinite(values).all():
        raise BadInputError(f"an action must be {size} finite numbers, not {action!r:.80}")
    return values.clip(-1, 1)


class ReachEnv(gymnasium.Env[Floats, Floats]):
    """The task of `gibbsarm learn`, behind the same guard.

    A seeded reset puts the arm at home. Any other gives it a new goal where it is.
    """

    def __init__(
        self,
        arm: str | os.PathLike[str] = "so101",
        tip: str | None = None,
        servo: str = "realistic",
        render_mode: None = None,
    ) -> None:
        self._model = BUILT_IN_ARMS.get(str(arm)) or load_urdf(Path(arm), tip)
        self._limits, self._settings, self._servo = MotionLimits(), ReachSettings(), servo
        self._guard = Guard(self._model, self._limits, RATE_HZ)
        # The steering supplies the state, the scales and the reward, as in `gibbsarm learn`.
        unused = reach_controller(self._model, REACH_CONTROLLER.changed({"tiles": 1}), 0)
        self._steering = LearnedSteering(
            unused, self._guard, self._settings, RATE_HZ, self._model.length_m
        )
        low, high = unused.state_low.copy(), unused.state_high.copy()
        self.observation_space = spaces.Box(low, high, dtype=np.float64)
        self.action_space = spaces.Box(-1, 1, (self._guard.joint_count,), np.float64)
        self._state_range = low, high
        self._go_home()

    def _go_home(self) -> None:
        home_rad = home_pose(self._model, self._limits)
        self._guard.start_at(home_rad)
        self._arm = SimulatedArm(KinematicWorld(self._model, home_rad, RATE_HZ, self._servo))

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        super().reset(seed=seed)
        if seed is not None:
            self._go_home()
        random = Random(int(self.np_random.integers(2**62)), "environment goals")
        self._goal_m = draw_goals(self._model, self._limits, self._settings, 1, random)[0]
        if options and "goal_m" in options:
            self._goal_m = np.array(checks.numbers("goal_m", [*options["goal_m"]], 3, -100, 100))
        return self._observe()

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, Info]:
        before_m, scale = self._error_m, self._steering.step_scale(self._error_m)
        full_rad = self._steering.tick_step_rad * scale
        steps_rad = checked_action(action, self._guard.joint_count) * full_rad
        wanted_rad = self._guard.state["goal_rad"] + steps_rad
        self._arm.move(self._guard.next_goal(self._arm.joints_rad(), wanted_rad)[0])
        observation, info = self._observe()
        return (
            observation,
            self._steering.reward(before_m, self._error_m, scale),
            False,
            False,
            info,
        )

    def _observe(self) -> tuple[Floats, Info]:
        joints_rad = self._arm.joints_rad()
        offset_m = self._goal_m - self._guard.chain.tip_m(joints_rad)
        self._error_m = float(np.linalg.norm(offset_m))
        state = self._steering.state(joints_rad, offset_m).clip(*self._state_range)
        reached = self._error_m <= self._settings.tolerance_m
        return state, {"error_m": self._error_m, "is_success": reached}


class PlanarArmEnv(gymnasium.Env[Floats, Floats]):
    """Our reconstruction of Kimura's task. Angles are scaled to -1..1."""

    def __init__(self, render_mode: None = None) -> None:
        self._arm = PlanarArm()
        self.observation_space = spaces.Box(-1, 1, (LINKS,), np.float64)
        self.action_space = spaces.Box(-1, 1, (LINKS,), np.float64)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        super().reset(seed=seed)
        self._arm.restart()
        return np.zeros(LINKS), {}

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, Info]:
        reached = self._arm.move(checked_action(action, LINKS) * JOINT_LIMIT_RAD)
        angles = (self._arm.pose_rad / JOINT_LIMIT_RAD).clip(-1, 1)
        return angles, 0.0 if reached else -1.0, reached, False, {}


class GridworldEnv(gymnasium.Env[Any, Any]):
    """Observes the state's number, and one past the last once the episode has ended."""

    def __init__(
        self,
        map: str | os.PathLike[str] = "trap",
        slip: float | None = None,
        render_mode: None = None,
    ) -> None:
        self._mdp = Gridworld.load(map, slip).mdp
        self.observation_space = spaces.Discrete(self._mdp.state_count + 1)
        self.action_space = spaces.Discrete(self._mdp.action_count)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[int, Info]:
        super().reset(seed=seed)
        self._simulator = Simulator(self._mdp, int(self.np_random.integers(2**62)))
        self._state = self._simulator.restart()
        return self._state, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, Info]:
        if self._state == END:
            return self._mdp.state_count, 0.0, True, False, {}
        self._state = self._simulator.move(self._state, action)
        ended = self._state == END
        observation = self._mdp.state_count if ended else self._state
        return observation, self._simulator.reward, ended, False, {}


gymnasium.register("gibbsarm/Reach-v0", f"{__name__}:ReachEnv", max_episode_steps=100)
gymnasium.register("gibbsarm/PlanarArm-v0", f"{__name__}:PlanarArmEnv", max_episode_steps=1000)
gymnasium.register("gibbsarm/Gridworld-v0", f"{__name__}:GridworldEnv", max_episode_steps=1000)
gymnasium.register(
    "gibbsarm/Fingertip-v0", "gibbsarm.sim.fingertip:FingertipEnv", max_episode_steps=200
)
gymnasium.register(
    "gibbsarm/Push-v0", "gibbsarm.skills.push_environment:PushEnv", max_episode_steps=75
)
