"""Where the tip should be, and how the tool should be turned."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from gibbsarm.controller import checks
from gibbsarm.controller.errors import BadInputError
from gibbsarm.controller.motion.chain import Chain, carried
from gibbsarm.controller.motion.model import ArmModel, Triple
from gibbsarm.controller.motion.shapes import ORIGIN, last_turning_frame

FREE: Triple = (0.0, 0.0, 0.0)
DIRECTIONS = {
    "down": (0.0, 0.0, -1.0),
    "up": (0.0, 0.0, 1.0),
    "forward": (1.0, 0.0, 0.0),
    "back": (-1.0, 0.0, 0.0),
    "left": (0.0, 1.0, 0.0),
    "right": (0.0, -1.0, 0.0),
}
AXES = np.vstack([np.eye(3), -np.eye(3)])
LEAST_APART = math.sin(math.radians(10))


class Aim(NamedTuple):
    """The directions are unit vectors at right angles, or FREE."""

    point_m: Triple
    pointing: Triple = FREE  # the way that the tool points
    facing: Triple = FREE  # the way that its jaw opens

    @classmethod
    def checked(cls, point: Any, pointing: Any = None, facing: Any = None) -> Self:
        point_m, pointing = checks.vector("a point", point, 3), _direction("pointing", pointing)
        if (facing := _direction("facing", facing)) != FREE:
            across = np.subtract(facing, np.dot(facing, pointing) * np.array(pointing))
            if math.hypot(*across) < LEAST_APART:
                raise BadInputError("facing must be across the way that the tool points")
            facing = unit(across)
        return cls(point_m, pointing, facing)


def unit(vector: Any) -> Triple:
    size = math.hypot(*vector) or 1.0
    return tuple(float(part / size) for part in vector)


def _direction(name: str, given: Any) -> Triple:
    if given is None:
        return FREE
    if isinstance(given, str):
        return DIRECTIONS[checks.choice(name, given, DIRECTIONS)]
    if (direction := unit(checks.vector(name, given, 3))) == FREE:
        raise BadInputError(f"{name} must be a direction, and 0,0,0 is none")
    return direction


def tool_axes(model: ArmModel) -> tuple[Triple, Triple]:
    """The axes of the tip's frame that run along the last link, and toward where the jaw opens."""
    chain, zeros = Chain(model), [0.0] * len(model.joints)
    to_tip, links_m = chain.tip_rotation(zeros).T, np.diff(chain.points_m(zeros), axis=0)
    last_m = next((link for link in links_m[::-1] if np.abs(link).max() > 1e-6), links_m[-1])
    pointing = AXES[(AXES @ to_tip @ last_m).argmax()]
    across = AXES[AXES @ pointing == 0]
    if not model.jaw:
        return unit(pointing), unit(across[0])
    ends = [ORIGIN, model.jaw.axis or ORIGIN]
    for joint in [*model.chain[: last_turning_frame(model)], model.jaw][::-1]:
        ends = [*carried(joint, ends)]
    opening = np.cross(to_tip @ np.subtract(ends[1], ends[0]), pointing)
    return unit(pointing), unit(across[(across @ opening).argmax()])
