"""Plain descriptions of an arm and of the limits on its motion."""

import math
from dataclasses import dataclass

from gibbsarm.controller import checks
from gibbsarm.controller.checks import bounded
from gibbsarm.controller.errors import BadInputError
from gibbsarm.controller.motion.chain import MAX_FRAMES, MAX_JOINTS
from gibbsarm.controller.motion.clearance import MAX_BOXES

Triple = tuple[float, ...]


@dataclass(frozen=True)
class Joint:
    """A frame placed on the one before it, as in URDF. With no axis it is fixed."""

    name: str
    xyz_m: Triple
    rpy_rad: Triple = (0.0, 0.0, 0.0)
    axis: Triple | None = None
    lower_rad: float = 0.0
    upper_rad: float = 0.0
    speed_rad_s: float = math.inf

    def __post_init__(self) -> None:
        where = f"joint {self.name!r}"
        checks.numbers(f"the position of {where} (metres)", self.xyz_m, 3, -10, 10)
        checks.numbers(f"the rotation of {where} (radians)", self.rpy_rad, 3, -13, 13)
        if self.axis is None:
            return
        if math.hypot(*checks.numbers(f"the axis of {where}", self.axis, 3, -1e3, 1e3)) < 1e-6:
            raise BadInputError(f"the axis of {where} is zero")
        checks.number(f"the velocity limit of {where}", self.speed_rad_s, 0.01, math.inf)
        limits = (self.lower_rad, self.upper_rad)
        checks.numbers(f"the limits of {where} (radians)", limits, 2, -13, 13)
        if self.lower_rad >= self.upper_rad:
            raise BadInputError(f"{where} has an empty range: {limits[0]:g} to {limits[1]:g}")


@dataclass(frozen=True)
class ArmModel:
    """A serial chain from base to tip."""

    name: str
    chain: tuple[Joint, ...]

    def __post_init__(self) -> None:
        if not 1 <= len(self.joints) <= MAX_JOINTS:
            raise BadInputError(
                f"an arm needs 1 to {MAX_JOINTS} turning joints between base and tip, "
                f"and {self.name!r} has {len(self.joints)}"
            )
        if len(self.chain) > MAX_FRAMES:
            raise BadInputError(
                f"an arm may have {MAX_FRAMES} joints, fixed ones included, "
                f"and {self.name!r} has {len(self.chain)}"
            )

    @property
    def joints(self) -> list[Joint]:
        """The joints that turn."""
        return [joint for joint in self.chain if joint.axis is not None]

    @property
    def lower_rad(self) -> list[float]:
        return [joint.lower_rad for joint in self.joints]

    @property
    def upper_rad(self) -> list[float]:
        return [joint.upper_rad for joint in self.joints]

    @property
    def has_geometry(self) -> bool:
        """Without it, only the joints' limits keep the arm from hitting anything."""
        return self.length_m > 0

    @property
    def length_m(self) -> float:
        """The links' total length: no point farther from the base can be reached."""
        return math.fsum(
            math.sqrt(math.fsum(part * part for part in joint.xyz_m)) for joint in self.chain
        )


@dataclass(frozen=True)
class MotionLimits:
    """What the guard enforces. A keep-out box is its low x, y, z, then its high x, y, z."""

    speed_rad_s: float = bounded(1.5, 0.01, 10)
    acceleration_rad_s2: float = bounded(20.0, 0.1, 1000)
    lead_rad: float = bounded(0.12, 0.02, 0.3)
    torque_share: float = bounded(0.7, 0.05, 1)
    link_radius_m: float = bounded(0.025, 0.001, 0.5)
    table_z_m: float = bounded(0.0, -100, 100)
    keep_out: tuple[tuple[float, ...], ...] = ()

    def __post_init__(self) -> None:
        checks.check_bounds(self)
        if not isinstance(self.keep_out, list | tuple) or len(self.keep_out) > MAX_BOXES:
            raise BadInputError(f"keep_out must be a list of at most {MAX_BOXES} boxes")
        boxes = tuple(checks.numbers("a keep_out box", box, 6, -100, 100) for box in self.keep_out)
        for box in boxes:
            if any(low >= high for low, high in zip(box[:3], box[3:], strict=True)):
                raise BadInputError(
                    f"keep_out box {list(box)} is empty: give low x, y, z, then high x, y, z"
                )
        object.__setattr__(self, "keep_out", boxes)
