"""Plain descriptions of an arm and of the limits on its motion."""

import dataclasses
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from gibbsarm.controller import checks
from gibbsarm.controller.checks import bounded
from gibbsarm.controller.errors import BadInputError
from gibbsarm.controller.motion.chain import MAX_FRAMES, MAX_JOINTS, Chain
from gibbsarm.controller.motion.fitted import Fitted

MAX_BOXES = 16
MAX_SOLIDS = 96

Triple = tuple[float, ...]
Boxes = tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class Solid:
    """The convex hull of some points, grown by a radius: a sphere, a capsule, a box or more."""

    points_m: tuple[Triple, ...]
    radius_m: float = 0.0

    @classmethod
    def box(cls, low_then_high_m: Sequence[float]) -> Self:
        sides = zip(low_then_high_m[:3], low_then_high_m[3:], strict=True)
        return cls(tuple(itertools.product(*sides)))


@dataclass(frozen=True)
class Link:
    """What a frame carries, in that frame. Inertia is xx, yy, zz, xy, xz, yz about the centre."""

    solids: tuple[Solid, ...] = ()
    is_shape_known: bool = False  # the solids hold all of it
    mass_kg: float = 0.0
    centre_m: Triple = (0.0, 0.0, 0.0)
    inertia_kg_m2: tuple[float, ...] = (0.0,) * 6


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
    link: Link = field(default=Link(), repr=False)
    doubt_rad: float = 0.0  # how far its calibrated zero may be from the true one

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
    """A serial chain from base to tip. A jaw hangs on the last turning joint's frame."""

    name: str
    chain: tuple[Joint, ...]
    base: Link = field(default=Link(), repr=False)
    jaw: Joint | None = None
    jaw_range_rad: tuple[float, float] = (0.0, 0.0)  # where the jaw, which is held still, may be
    kit: str = ""  # the built-in arm that this is, whatever its name
    fit: Fitted | None = field(default=None, repr=False)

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
        if (count := sum(len(link.solids) for link in self.links)) > MAX_SOLIDS:
            raise BadInputError(
                f"an arm may have {MAX_SOLIDS} collision shapes, and {self.name!r} has {count}"
            )

    @property
    def links(self) -> list[Link]:
        """One for each frame, the base's first."""
        return [self.base, *(joint.link for joint in self.chain)]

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

    @cached_property
    def has_geometry(self) -> bool:
        return self.length_m > 0

    @property
    def is_boxed(self) -> bool:
        """Whether only the joints' limits keep the arm from hitting anything."""
        return not self.has_geometry or bool(self.fit and self.fit.is_boxed)

    @cached_property
    def length_m(self) -> float:
        """The links' total length: no point farther from the mount can be reached."""
        return math.fsum(
            math.sqrt(math.fsum(part * part for part in joint.xyz_m))
            for joint in self.chain[self.mount_frame :]
        )

    @cached_property
    def mount_m(self) -> Triple:
        """The origin of the link that holds the first turning joint, where the arm stands."""
        return tuple(Chain(self).points_m([0] * len(self.joints))[self.mount_frame].tolist())

    def as_drawn(self) -> "ArmModel":
        """With true zeros and the jaw shut, as in simulation."""
        chain = tuple(dataclasses.replace(joint, doubt_rad=0.0) for joint in self.chain)
        shut_rad = self.jaw.lower_rad if self.jaw else 0.0
        return dataclasses.replace(self, chain=chain, jaw_range_rad=(shut_rad, shut_rad))

    @property
    def mount_frame(self) -> int:
        return self.chain.index(self.joints[0])


@dataclass(frozen=True)
class MotionLimits:
    """What the guard enforces. A keep-out box is its low x, y, z, then its high x, y, z."""

    speed_rad_s: float = bounded(1.5, 0.01, 10)
    acceleration_rad_s2: float = bounded(20.0, 0.1, 1000)
    lead_rad: float = bounded(0.12, 0.02, 0.3)
    torque_share: float = bounded(0.7, 0.05, 1)
    link_radius_m: float | None = bounded(None, 0.001, 0.5)
    table_z_m: float | None = bounded(None, -100, 100)
    keep_out: Boxes = ()

    def __post_init__(self) -> None:
        checks.check_bounds(self)
        object.__setattr__(self, "keep_out", checked_boxes("keep_out", self.keep_out))

    def table_under(self, model: ArmModel) -> float:
        """The table's height: as stated, or else where the arm stands."""
        return model.mount_m[2] if self.table_z_m is None else self.table_z_m


def checked_boxes(name: str, given: Any) -> Boxes:
    if not isinstance(given := checks.plain(given), list | tuple) or len(given) > MAX_BOXES:
        raise BadInputError(f"{name} must be a list of at most {MAX_BOXES} boxes")
    boxes = tuple(checks.numbers(f"a {name} box", box, 6, -100, 100) for box in given)
    for box in boxes:
        if any(low >= high for low, high in zip(box[:3], box[3:], strict=True)):
            raise BadInputError(
                f"{name} box {list(box)} is empty: give low x, y, z, then high x, y, z"
            )
    return boxes
