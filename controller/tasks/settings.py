"""Settings of the reach task, and the controller that suits it."""

from dataclasses import dataclass
from typing import Any

from gibbsarm.controller import checks
from gibbsarm.controller.checks import bounded
from gibbsarm.controller.learning.controller import Controller
from gibbsarm.controller.learning.settings import PRESETS, Settings
from gibbsarm.controller.motion.model import ArmModel

REACH_CONTROLLER = Settings(
    min_tile_order=3,
    max_tile_order=5,
    action_bins=5,
    smoothing=0.85,
    coupling=0.3,
    temperature=0.6,
    discount=0.5,
    step_size=0.25,
    averaging=0.02,
    replay_size=0,
    replay_updates=0,
)


@dataclass(frozen=True)
class ReachSettings:
    """docs/settings.md explains each setting."""

    goal_joint_share: float = bounded(0.8, 0.01, 1)
    goal_min_x_m: float = bounded(0.10, -100, 100)
    goal_min_z_m: float = bounded(0.03, -100, 100)
    goal_seconds: float = bounded(5.0, 0.5, 600)
    tolerance_m: float = bounded(0.005, 1e-4, 1)
    hindsight_updates: int = bounded(48, 0, 10_000)
    hindsight_moves: int = bounded(8192, 1, 2**20)
    centring: float = bounded(0.3, 0, 10)

    def __post_init__(self) -> None:
        checks.check_bounds(self)


def reach_controller_settings(preset: object = "default", **changes: Any) -> Settings:
    presets = {**PRESETS, "default": REACH_CONTROLLER}
    return presets[checks.choice("preset", preset, presets)].changed(changes)


def reach_controller(model: ArmModel, settings: Settings, seed: int) -> Controller:
    """States are the joint angles and the direction to the target; actions are joint steps."""
    joints = len(model.joints)
    return Controller(
        [*model.lower_rad, -1, -1, -1],
        [*model.upper_rad, 1, 1, 1],
        [-1] * joints,
        [1] * joints,
        seed,
        **vars(settings),
    )
