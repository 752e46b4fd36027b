"""A run's settings, and the TOML file that holds them."""

import dataclasses
import tomllib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import tomli_w

from gibbsarm.controller import BadInputError, checks
from gibbsarm.controller.checks import bounded
from gibbsarm.controller.files import read_toml
from gibbsarm.controller.learning.controller import MAX_SEED
from gibbsarm.controller.learning.settings import Settings
from gibbsarm.controller.motion.model import ArmModel, MotionLimits
from gibbsarm.controller.tasks.settings import (
    REACH_CONTROLLER,
    ReachSettings,
    reach_controller_settings,
)
from gibbsarm.sim.arm import SERVO_KINDS
from gibbsarm.sim.builtin_arms import BUILT_IN_ARMS
from gibbsarm.sim.urdf import load_urdf

FORMAT_VERSION = 1
DEFAULT_MINUTES = 2.0
MAX_STEPS = 10**9


@dataclass(frozen=True)
class RunSettings:
    """docs/settings.md explains each setting."""

    arm: str = "so101"
    tip: str = ""
    servo: str = "realistic"
    seed: int = bounded(0, 0, MAX_SEED)
    steps: int = bounded(2400, 1, MAX_STEPS)
    rate_hz: float = bounded(20.0, 5, 1000)
    checkpoint_seconds: float = bounded(30.0, 0.01, 86_400)
    controller: Settings = REACH_CONTROLLER
    limits: MotionLimits = field(default_factory=MotionLimits)
    task: ReachSettings = field(default_factory=ReachSettings)

    def __post_init__(self) -> None:
        checks.check_bounds(self)
        checks.choice("servo", self.servo, SERVO_KINDS)
        for name, value in (("arm", self.arm), ("tip", self.tip)):
            if not isinstance(value, str):
                raise BadInputError(f"{name} must be text in quotes, not {value!r}")

    @cached_property
    def model(self) -> ArmModel:
        if self.arm in BUILT_IN_ARMS:
            if self.tip:
                raise BadInputError(f"tip is for URDF files: the tip of {self.arm} is fixed")
            return BUILT_IN_ARMS[self.arm]
        if not Path(self.arm).is_file():
            raise BadInputError(
                f"arm {self.arm!r} is neither a URDF file nor one of {', '.join(BUILT_IN_ARMS)}"
            )
        return load_urdf(Path(self.arm), self.tip or None)

    def to_toml(self) -> str:
        return tomli_w.dumps({"format": FORMAT_VERSION, **dataclasses.asdict(self)})


def load_settings(path: Path | None, **options: Any) -> RunSettings:
    """The defaults, overridden by the file, overridden by the options that are not None."""
    values = read_toml(path, FORMAT_VERSION) if path else {}
    if path:
        arm = values.get("arm")
        if isinstance(arm, str) and arm not in BUILT_IN_ARMS:
            values["arm"] = str(path.parent / arm)
        try:
            _parse(values)
        except BadInputError as error:
            raise BadInputError(f"{path}: {error}") from None
    options = {name: value for name, value in options.items() if value is not None}
    if options.keys() & {"steps", "minutes"}:
        values = {name: values[name] for name in values.keys() - {"steps", "minutes"}}
    return _parse(values | options)


def settings_from_toml(text: str) -> RunSettings:
    """The reverse of `RunSettings.to_toml`."""
    return _parse({name: value for name, value in tomllib.loads(text).items() if name != "format"})


def _parse(given: dict[str, Any]) -> RunSettings:
    values = dict(given)
    checks.check_names(values, [*_field_names(RunSettings), "minutes"])
    for name, kind in (("controller", Settings), ("limits", MotionLimits), ("task", ReachSettings)):
        section = values.get(name, {})
        if not isinstance(section, dict):
            raise BadInputError(f"{name} must be a [{name}] section, not {section!r}")
        if kind is Settings:
            values[name] = reach_controller_settings(**section)
        else:
            checks.check_names(section, _field_names(kind), f"[{name}] setting")
            values[name] = kind(**section)
    if "steps" in values:
        if "minutes" in values:
            raise BadInputError("give steps or minutes, not both")
        return RunSettings(**values)
    minutes = checks.number("minutes", values.pop("minutes", DEFAULT_MINUTES), 0.001, 1e6)
    settings = RunSettings(**values)
    return dataclasses.replace(settings, steps=max(round(minutes * 60 * settings.rate_hz), 1))


def _field_names(kind: Any) -> list[str]:
    return [member.name for member in dataclasses.fields(kind)]
