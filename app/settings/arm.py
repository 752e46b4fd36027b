"""The settings of a run on an arm."""

import dataclasses
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from gibbsarm.controller import BadInputError, checks
from gibbsarm.controller.checks import bounded
from gibbsarm.controller.learning.controller import MAX_SEED
from gibbsarm.controller.learning.settings import Settings
from gibbsarm.controller.motion.model import ArmModel, MotionLimits
from gibbsarm.controller.motion.shapes import could_touch
from gibbsarm.controller.tasks.settings import (
    REACH_CONTROLLER,
    SENSED_REACH,
    ReachSettings,
    controller_settings,
)
from gibbsarm.firmware_bridge.calibration_files import load_calibration
from gibbsarm.settings.files import MAX_STEPS, Values, field_names, load, section, without_nones
from gibbsarm.settings.sensor import OVERHEAD, SIMULATED, WEBCAM, SensorSettings
from gibbsarm.sim.builtin_arms import BUILT_IN_ARMS
from gibbsarm.sim.damage import Damage
from gibbsarm.sim.physics import Physics
from gibbsarm.sim.world import SERVO_KINDS

DEFAULT_MINUTES = 2.0
LEAST_RATE_HZ, MOST_RATE_HZ = 5, 1000
JAW_NAME = re.compile("gripper|jaw|finger", re.IGNORECASE)
SECTIONS = {
    "limits": MotionLimits,
    "task": ReachSettings,
    "sensor": SensorSettings,
    "damage": Damage,
    "physics": Physics,
}
# Left out of the file when they are not in use.
OPTIONAL = ("simulated_arm", "own_task", "sensor", "damage", "physics")


@dataclass(frozen=True)
class RunSettings:
    """docs/settings.md explains each setting."""

    arm: str = "so101"
    tip: str = ""
    simulated_arm: str = ""
    own_task: str = ""
    servo: str = "realistic"
    seed: int = bounded(0, 0, MAX_SEED)
    steps: int = bounded(2400, 1, MAX_STEPS)
    rate_hz: float = bounded(20.0, LEAST_RATE_HZ, MOST_RATE_HZ)
    checkpoint_seconds: float = bounded(30.0, 0.01, 86_400)
    controller: Settings = REACH_CONTROLLER
    limits: MotionLimits = field(default_factory=MotionLimits)
    task: ReachSettings = field(default_factory=ReachSettings)
    sensor: SensorSettings = field(default_factory=SensorSettings)
    damage: Damage = field(default_factory=Damage)
    physics: Physics | None = None

    def __post_init__(self) -> None:
        checks.check_bounds(self)
        checks.choice("servo", self.servo, SERVO_KINDS)
        for name in ("arm", "tip", "simulated_arm", "own_task"):
            checks.text(name, getattr(self, name))

    def check_whole(self) -> None:
        """Refuse parts that do not fit together."""
        sensor, is_box = self.sensor, self.arm_is_box
        for is_wrong, why in (
            (sensor != SensorSettings() and not sensor, "[sensor] needs a source"),
            (
                sensor and not sensor.width,
                f"sensor {Path(sensor.source).name!r} is not {WEBCAM}, {', '.join(SIMULATED)}, "
                "so it needs "
                "dimensions under [sensor] in a settings file",
            ),
            (
                self.damage != Damage() and not self.damage,
                "[damage] needs jammed, reversed, bent, tool_m or sag_degrees",
            ),
            (
                self.damage and not sensor.is_simulated,
                "damage is simulated, so the sensor must be tracker or camera",
            ),
            (
                sensor and sensor.max_age_s < 1 / self.rate_hz,
                "max_age_s is shorter than a tick, so samples would be late",
            ),
            (
                is_box and sensor.is_simulated and not self.simulated_arm,
                f"the {sensor.source} needs a shape to look at: set simulated_arm",
            ),
            (
                sensor.source == OVERHEAD and not (self.physics and self.physics.cubes),
                "the overhead camera needs something to see: give cubes under [physics]",
            ),
            (self.physics and self.damage, "damage is for the kinematic world, not for physics"),
            (
                self.physics and self.servo == "ideal",
                "ideal servos are for the kinematic world, not for physics",
            ),
            (
                self.physics and not self.simulated_arm and self.model.is_boxed,
                "physics needs the arm's shape: set simulated_arm",
            ),
            (
                self.limits.keep_out and self.model.is_boxed,
                "keep_out needs a model of the arm's links",
            ),
        ):
            if is_wrong:
                raise BadInputError(why)

    def idle_box(self) -> str | None:
        """What is wrong, if a keep-out box guards nothing."""
        for box in self.limits.keep_out:
            if not could_touch(self.model, self.limits, box):
                return (
                    f"the arm could never touch keep_out box {list(box)}, so it guards nothing: "
                    f"boxes are in metres, and the links add up to {self.model.length_m:.2f} m"
                )
        return None

    def check_new(self) -> None:
        """Refuse what is probably a slip, though a stored run may have it."""
        if idle := self.idle_box():
            raise BadInputError(idle)
        last = self.model.joints[-1].name
        if JAW_NAME.search(last) and self.model.has_geometry and not (self.tip or self.model.fit):
            raise BadInputError(
                f"the last joint, {last!r}, looks like the gripper's, and would be moved as the "
                "arm's: name the link before it with --tip, or its own link if that is meant"
            )

    def for_the_arm_alone(self) -> "RunSettings":
        return dataclasses.replace(
            self, own_task="", sensor=SensorSettings(), damage=Damage(), physics=None
        )

    @property
    def arm_is_box(self) -> bool:
        """Whether the arm is known only by an arm file, with its safe box of joint angles."""
        return self.arm.lower().endswith(".toml")

    @property
    def tolerance(self) -> float:
        """In metres, or in the sensor's units."""
        return self.sensor.tolerance if self.sensor else self.task.tolerance_m

    @cached_property
    def model(self) -> ArmModel:
        """What the guard and the controller know of the arm."""
        if self.arm_is_box:
            return load_calibration(Path(self.arm)).box_model(self.arm)
        return _shape(self.arm, self.tip)

    @cached_property
    def body(self) -> ArmModel:
        """The shape that the simulated arm really has."""
        body = _shape(self.simulated_arm, self.tip) if self.simulated_arm else self.model
        if len(body.joints) != len(self.model.joints):
            raise BadInputError(f"simulated_arm must have {len(self.model.joints)} joints")
        return body

    def as_values(self) -> Values:
        values = dataclasses.asdict(self)
        values |= {name: without_nones(values[name]) for name in ("sensor", "limits")}
        unused = [name for name in OPTIONAL if not getattr(self, name)]
        return {name: value for name, value in values.items() if name not in unused}


def _shape(arm: str, tip: str) -> ArmModel:
    if arm in BUILT_IN_ARMS:
        if tip:
            raise BadInputError(f"tip is for URDF files: the tip of {arm} is fixed")
        return BUILT_IN_ARMS[arm]
    if not Path(arm).is_file():
        raise BadInputError(
            f"arm {arm!r} is neither a URDF file nor one of {', '.join(BUILT_IN_ARMS)}"
        )
    from gibbsarm.sim.urdf import load_urdf  # lxml takes 4 MB

    return load_urdf(Path(arm), tip or None)


def load_settings(path: Path | None, **options: Any) -> RunSettings:
    """For work on the arm that learns nothing. `skills.new_skill` loads the rest."""
    return load(path, options, parse_settings)


def parse_settings(given: Values, usual: Settings = REACH_CONTROLLER) -> RunSettings:
    """The [controller] section changes the `usual` one."""
    values = dict(given)
    checks.check_names(values, [*field_names(RunSettings), "minutes"])
    if isinstance(values.get("task"), str):
        raise BadInputError("task is a [task] section: name your own with own_task")
    if "damage" in values:
        values["sensor"] = {"source": "tracker"} | section(values, "sensor")
    if section(values, "sensor"):
        values["task"] = SENSED_REACH | section(values, "task")
    for name, kind in SECTIONS.items():
        if name not in values:
            continue
        checks.check_names(section(values, name), field_names(kind), f"[{name}] setting")
        values[name] = kind(**section(values, name))
    changes = section(values, "controller")
    minutes = checks.number("minutes", values.get("minutes", DEFAULT_MINUTES), 0.001, 1e6)
    if {"steps", "minutes"} <= values.keys():
        raise BadInputError("give steps or minutes, not both")
    settings = RunSettings(
        **{name: values[name] for name in values.keys() - {"controller", "minutes"}}
    )
    settings = dataclasses.replace(
        settings,
        controller=controller_settings(usual, changes),
        steps=values.get("steps", max(round(minutes * 60 * settings.rate_hz), 1)),
    )
    settings.check_whole()
    return settings
