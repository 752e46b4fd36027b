"""The settings of the physical world, and the servo's motor as identified."""

from dataclasses import dataclass
from typing import NamedTuple

from gibbsarm.controller import BadInputError, checks
from gibbsarm.controller.checks import bounded
from gibbsarm.controller.motion.model import MAX_BOXES, Boxes, checked_boxes
from gibbsarm.sim.things import SHAPES

# The STS3215's duty for each radian of error and each unit of its P register, and its most.
DUTY_PER_RAD = 0.166
TOP_DUTY = 0.97
# Above this supply, the servos are taken to be the 12 V kind rather than the 7.4 V one.
MOST_VOLTS_OF_THE_SMALL_KIND = 9.0


class Motor(NamedTuple):
    """Torque is kt * (duty * volts - kt * speed) / ohms, at the output shaft."""

    kt: float
    ohms: float
    gain_ratio: float
    armature_kg_m2: float
    viscous_nm_s: float
    dry_friction_nm: float
    load_friction: float  # more, for each N·m between the motor's torque and the load's


# The fits of github.com/Rhoban/bam (Apache-2.0), for the 7.4 V kind and then the 12 V one.
MOTORS = {
    "m1": (
        Motor(1.1776, 2.4787, 1.0049, 0.0261, 0.0599, 0.0515, 0),
        Motor(2.2262, 4.0618, 1.0438, 0.0280, 0.0385, 0.2000, 0),
    ),
    "m3": (
        Motor(1.2650, 2.4529, 1.1787, 0.0235, 0.0315, 0.0556, 0.2116),
        Motor(2.3048, 3.4481, 1.1070, 0.0226, 0.0168, 0.1699, 0.2107),
    ),
}


@dataclass(frozen=True)
class Physics:
    """The defaults are the maker's 5 V kit, as LeRobot sets it up. See docs/settings.md."""

    volts: float = bounded(5.0, 4.5, 14)
    gain: int = bounded(16, 1, 254)
    friction: str = "m3"
    stiffness_share: float = bounded(1.0, 0.1, 10)
    mass_share: float = bounded(1.0, 0.1, 10)
    load_kg: float = bounded(0.0, 0, 10)
    blocks: Boxes = ()
    cubes: Boxes = ()  # x and y in metres, and the turn in degrees
    shape: str = "cube"
    thing_height_m: float = bounded(0.03, 0.01, 0.2)
    thing_kg: float = bounded(0.025, 0.001, 2)
    thing_friction: float = bounded(1.0, 0.05, 2)

    def __post_init__(self) -> None:
        checks.check_bounds(self)
        checks.choice("friction", self.friction, MOTORS)
        checks.choice("shape", self.shape, SHAPES)
        object.__setattr__(self, "blocks", checked_boxes("blocks", self.blocks))
        if (
            not isinstance(given := checks.plain(self.cubes), list | tuple)
            or len(given) > MAX_BOXES
        ):
            raise BadInputError(f"cubes must be a list of at most {MAX_BOXES} places")
        cubes = tuple(checks.numbers("a cube's x, y and turn", c, 3, -360, 360) for c in given)
        for x_m, y_m, _ in cubes:
            checks.numbers("a cube's place (metres)", (x_m, y_m), 2, -3, 3)
        object.__setattr__(self, "cubes", cubes)

    @property
    def motor(self) -> Motor:
        motor = MOTORS[self.friction][self.volts > MOST_VOLTS_OF_THE_SMALL_KIND]
        return motor._replace(gain_ratio=motor.gain_ratio * self.stiffness_share)
