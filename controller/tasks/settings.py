"""Settings of the reach task, and the controllers that suit an arm."""

from dataclasses import dataclass
from typing import Any

from gibbsarm.controller import checks
from gibbsarm.controller.checks import bounded
from gibbsarm.controller.learning.controller import Controller
from gibbsarm.controller.learning.settings import PAPER, PRESETS, Settings, default_settings
from gibbsarm.controller.motion.model import ArmModel

REACH_CONTROLLER = Settings(
    layout="smooth",
    tiles=1024,
    min_tile_order=4,
    max_tile_order=7,
    action_bins=15,
    smoothing=1,
    sweeps=2,
    temperature=0.4,
    discount=0,  # looking ahead gains under a point of success, and doubles an update's cost
    step_size=0.5,
    averaging=0.02,
    replay_size=0,
    replay_updates=0,
)
# Small steps average out a sensor's noise, and large, varied moves stand out from it.
SENSED_CONTROLLER = Settings(
    min_tile_order=3,
    max_tile_order=5,
    action_bins=5,
    smoothing=0.85,
    temperature=1.2,
    discount=0.5,
    step_size=0.1,
    averaging=0.02,
    replay_size=0,
    replay_updates=0,
)
# For a task whose [controller] names a layout of boxes, as those of runs from before 0.7.0 do.
OWN_TASK_BOXES = Settings(
    hit_probability=0.15,
    action_bins=5,
    smoothing=0.95,
    temperature=0.4,
    discount=0.8,
    step_size=0.1,
)

OWN_TASK_CONTROLLER = default_settings(7, 2, "smooth").changed(
    {
        "hit_probability": 0.28,
        "min_tile_order": 3,
        "max_tile_order": 6,
        "temperature": 0.5,
        "hold_chance": 0,
        "discount": 0.88,
        "step_size": 0.12,
        "gap_widening": 0.4,
        "settling": 4,
        "baseline_lessons": 0,
        "replay_updates": 96,
        "imagined_share": 0,
    }
)
PUSH_CONTROLLER = OWN_TASK_CONTROLLER.changed({"discount": 0.92, "step_size": 0.2})


@dataclass(frozen=True)
class ReachSettings:
    """docs/settings.md explains each setting."""

    goal_joint_share: float = bounded(0.8, 0.01, 1)
    goal_min_x_m: float = bounded(0.10, -100, 100)
    goal_min_z_m: float = bounded(0.03, -100, 100)
    goal_seconds: float = bounded(5.0, 0.5, 600)
    tolerance_m: float = bounded(0.005, 1e-4, 1)
    hindsight_updates: int = bounded(36, 0, 10_000)
    hindsight_moves: int = bounded(8192, 1, 2**20)
    reversed_share: float = bounded(0.5, 0, 1)
    centring: float = bounded(0.85, 0, 10)
    avoidance: float = bounded(0.0, 0, 10)

    def __post_init__(self) -> None:
        checks.check_bounds(self)


# A short memory, so that moves from before some damage do not hold recovery back.
SENSED_REACH = {"hindsight_updates": 48, "hindsight_moves": 1024, "centring": 0.5, "avoidance": 1.0}


def controller_settings(usual: Settings, changes: dict[str, Any]) -> Settings:
    """`changes` is a [controller] section, which may name a preset."""
    changes = dict(changes)
    preset = checks.choice("preset", changes.pop("preset", "default"), PRESETS)
    return (PAPER if preset == "paper" else usual).changed(changes)


def reach_controller(
    model: ArmModel, settings: Settings, seed: int, dimensions: int = 3
) -> Controller:
    """States are the joint angles and the direction to the target; actions are joint steps."""
    joints = len(model.joints)
    return Controller(
        [*model.lower_rad, *[-1] * dimensions],
        [*model.upper_rad, *[1] * dimensions],
        [-1] * joints,
        [1] * joints,
        seed,
        **vars(settings),
    )
