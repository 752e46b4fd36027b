"""Damage to a simulated arm. The encoders show none of it, so only a sensor on the tip can tell."""

import dataclasses
import math
from dataclasses import dataclass

from gibbsarm.controller import checks
from gibbsarm.controller.checks import bounded
from gibbsarm.controller.motion.model import ArmModel, Joint, Triple


@dataclass(frozen=True)
class Damage:
    """docs/settings.md explains each setting."""

    tick: int = bounded(0, 0, 10**9)
    jammed: str = ""
    reversed: str = ""
    bent: str = ""
    bend_degrees: float = bounded(20.0, -90, 90)
    tool_m: Triple = (0.0, 0.0, 0.0)
    sag_degrees: float = bounded(0.0, 0, 45)

    def __post_init__(self) -> None:
        checks.check_bounds(self)
        object.__setattr__(self, "tool_m", checks.numbers("tool_m", self.tool_m, 3, -1, 1))

    def __bool__(self) -> bool:
        return any((self.jammed, self.reversed, self.bent, *self.tool_m, self.sag_degrees))

    def joint_place(self, kind: str, model: ArmModel) -> int:
        """Which joint is `jammed`, `reversed` or `bent`, or -1 if none is."""
        name, names = getattr(self, kind), [joint.name for joint in model.joints]
        return -1 if name == "" else names.index(checks.choice(f"{kind} joint", name, names))

    def reshape(self, model: ArmModel) -> ArmModel:
        """The model with its link bent and its tool on."""
        chain = [*model.chain, Joint("tool", self.tool_m)]
        if (place := self.joint_place("bent", model)) >= 0:
            joint = model.joints[place]
            after = chain.index(joint) + 1
            chain[after : after + 1] = self._bent_link(joint, chain[after])
        return dataclasses.replace(model, chain=tuple(chain))

    def _bent_link(self, start: Joint, end: Joint) -> list[Joint]:
        """Sideways, at its middle. A bend about the joint's own axis would be a mere offset."""
        length_m = math.hypot(*end.xyz_m) or 1.0
        along = zip(start.axis or (), end.xyz_m, strict=True)
        alignments = [abs(axis) + abs(offset_m) / length_m for axis, offset_m in along]
        rpy_rad = [0.0, 0.0, 0.0]
        rpy_rad[alignments.index(min(alignments))] = math.radians(self.bend_degrees)
        half_m = tuple(part / 2 for part in end.xyz_m)
        return [Joint("bend", half_m, tuple(rpy_rad)), dataclasses.replace(end, xyz_m=half_m)]
