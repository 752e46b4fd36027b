"""Where the arm starts, and which points it practises on."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller.errors import BadInputError
from gibbsarm.controller.motion.chain import Chain
from gibbsarm.controller.motion.clearance import Clearance
from gibbsarm.controller.motion.model import ArmModel, MotionLimits
from gibbsarm.controller.numerics import Random
from gibbsarm.controller.tasks.settings import ReachSettings

HOME_GAP_M = 0.003
TRIES_PER_POSE = 200


def _random_poses(model: ArmModel, share: float, random: Random) -> Iterator[NDArray[np.float64]]:
    lower, upper = np.array(model.lower_rad), np.array(model.upper_rad)
    while True:
        yield (lower + upper) / 2 + (upper - lower) * share * (random.uniform(len(lower)) - 0.5)


def home_pose(model: ArmModel, limits: MotionLimits) -> NDArray[np.float64]:
    """The zero pose if it is clear, or else a clear pose near the middle of the joints' ranges."""
    clearance = Clearance(model, limits)
    pose = np.zeros(len(model.joints)).clip(model.lower_rad, model.upper_rad)
    random = Random(0, "home")
    for attempt in range(4000):
        if clearance.gap_m(pose) >= (HOME_GAP_M if attempt else 0):
            return pose
        pose = next(_random_poses(model, min(0.1 + attempt / 2000, 1), random))
    raise BadInputError(
        f"{model.name} has no pose clear of the table, itself and the keep-out boxes: "
        "check table_z_m, link_radius_m and keep_out"
    )


def facing(model: ArmModel) -> NDArray[np.float64]:
    """Of +x, -x, +y and -y, the way that the arm points at mid-range. An upright one faces +x."""
    middle_rad = np.add(model.lower_rad, model.upper_rad) / 2
    ways = np.array([(1.0, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)])
    reaches_m = ways @ (Chain(model).tip_m(middle_rad) - model.mount_m)
    return np.asarray(ways[reaches_m.argmax() if reaches_m.max() > model.length_m / 4 else 0])


def draw_goals(
    model: ArmModel, limits: MotionLimits, settings: ReachSettings, count: int, random: Random
) -> NDArray[np.float64]:
    tip_m = Chain(model).tip_m
    return np.array([*map(tip_m, draw_poses(model, limits, settings, count, random, tip_m))])


def draw_poses(
    model: ArmModel,
    limits: MotionLimits,
    settings: ReachSettings,
    count: int,
    random: Random,
    tip_m: Callable[[NDArray[np.float64]], NDArray[np.float64] | None],
) -> NDArray[np.float64]:
    """Random poses that are clear of everything, and have a tip in front of the base."""
    clearance, ahead, mount_m = Clearance(model, limits), facing(model), np.array(model.mount_m)
    goals: list[NDArray[np.float64]] = []
    has_no_up = model.is_boxed and model.has_geometry  # it may be in its sensor's frame
    poses = _random_poses(model, settings.goal_joint_share, random)
    for tries, pose in enumerate(poses):
        if len(goals) == count:
            break
        if tries > TRIES_PER_POSE * (len(goals) + 20):
            raise BadInputError(
                f"almost no clear pose of {model.name} has its tip over "
                f"{settings.goal_min_x_m:g} m ahead and {settings.goal_min_z_m:g} m up: "
                "change goal_min_x_m or goal_min_z_m under [task]"
            )
        tip = tip_m(pose)
        if tip is None:
            continue
        is_ahead = (tip - mount_m) @ ahead > settings.goal_min_x_m
        is_up = tip[2] - mount_m[2] > settings.goal_min_z_m
        if (has_no_up or (is_ahead and is_up)) and clearance.gap_m(pose, HOME_GAP_M) > 0:
            goals.append(pose)
    return np.array(goals)
