"""The values in a settings file, before anything makes sense of them."""

import dataclasses
import tomllib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import tomli_w

from gibbsarm.controller import BadInputError, checks
from gibbsarm.controller.files import read_toml
from gibbsarm.settings.sensor import OVERHEAD, SIMULATED, STANDARD_INPUT, WEBCAM
from gibbsarm.sim.builtin_arms import BUILT_IN_ARMS

FORMAT_VERSION = 2
# Format 1 wrote these defaults out, where format 2 leaves them to the arm's model.
FORMAT_1_LIMITS = {"link_radius_m": 0.025, "table_z_m": 0.0}
FORMAT_1_TASK = {"reversed_share": 0.0}
ARM_KEYS = ("arm", "simulated_arm")
MAX_STEPS = 10**9
PUSH = "push"
# Where pushing may leave its thing. A real arm rises and parks round that.
PUSHED_THINGS_BOX_M = (0.13, -0.21, -0.01, 0.4, 0.21, 0.06)
# What pushing has unless it is told otherwise.
PUSH_SETTINGS: dict[str, Any] = {
    "minutes": 10,
    "physics": {
        "cubes": [[0.255, 0.0, 0.0]],
        "thing_height_m": 0.05,
        "thing_kg": 0.06,
        "thing_friction": 0.4,
    },
    "sensor": {
        "source": OVERHEAD,
        "measures": "other",
        "extras": 3,
        "things": ["red"],
        "delay_s": 0.1,
    },
}

Values = dict[str, Any]
Parsed = TypeVar("Parsed")


def load(path: Path | None, options: Values, parse: Callable[[Values], Parsed]) -> Parsed:
    """Parse the file's values, overridden by any `changes`, then the options that are not None."""
    if path and path.suffix.lower() == ".urdf":
        raise BadInputError(f"{path} is an arm, and not a settings file: give it as --arm")
    filed, options = read_values(path) if path else {}, without_nones(options)
    changes = options.pop("changes", {})
    try:
        if (filed | changes | options).get("own_task") == PUSH:
            filed = _for_pushing(filed, is_real=options.get("physics") is False)
        return parse(_overridden(_overridden(filed, changes), options))
    except BadInputError as error:
        if path is None or changes or any(name in str(error) for name in options):
            raise
        raise BadInputError(f"{path}: {error}") from None


def _for_pushing(filed: Values, is_real: bool) -> Values:
    filed = _merged(
        {k: v for k, v in PUSH_SETTINGS.items() if k != "minutes" or "steps" not in filed}, filed
    )
    source = section(filed, "sensor")["source"]
    usual = WEBCAM if is_real else OVERHEAD
    return _merged(filed, {"sensor": {"source": usual if source in (WEBCAM, OVERHEAD) else source}})


def assigned(assignments: Iterable[str]) -> Values:
    """From lines such as `controller.tiles=4096`. What is not a TOML value is taken as text."""
    values: Values = {}
    for assignment in assignments:
        key, equals, text = map(str.strip, assignment.partition("="))
        if not (key and equals):
            raise BadInputError(f"--set takes KEY=VALUE, not {assignment!r}")
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            value = text
        for name in reversed(key.split(".")):
            value = {name: value}
        values = _merged(values, value)
    return values


def _merged(values: Values, changes: Values) -> Values:
    return values | {
        name: _merged(values[name], new)
        if isinstance(new, dict) and isinstance(values.get(name), dict)
        else new
        for name, new in changes.items()
    }


def read_values(path: Path) -> Values:
    """In the newest format, with paths that hold from the present folder."""
    values = upgraded(read_toml(path, FORMAT_VERSION))
    for name in ARM_KEYS:
        if isinstance(arm := values.get(name), str) and arm and arm not in BUILT_IN_ARMS:
            values[name] = str(path.parent / arm)
    return with_sources(values, lambda source: str(path.parent.absolute() / source))


def toml_text(values: Values) -> str:
    return tomli_w.dumps({"format": FORMAT_VERSION, **values})


def upgraded(values: Values) -> Values:
    if values.pop("format", FORMAT_VERSION) == 1 and "env" not in values:
        stated = section(values, "limits").items()
        values["limits"] = {key: v for key, v in stated if FORMAT_1_LIMITS.get(key) != v}
        values["task"] = FORMAT_1_TASK | section(values, "task")
    return values


def with_sources(values: Values, change: Callable[[str], str]) -> Values:
    """Change the paths of the user's task and sensor."""

    def changed(holder: Values, key: str) -> Values:
        source = holder.get(key)
        if not isinstance(source, str) or source in ("", STANDARD_INPUT, WEBCAM, PUSH, *SIMULATED):
            return holder
        return holder | {key: checks.text(key, change(source))}

    sensor = {"sensor": changed(section(values, "sensor"), "source")} if "sensor" in values else {}
    return changed(values, "own_task") | sensor


def _overridden(filed: Values, options: Values) -> Values:
    """The option `sensor` is the sensor's source, and `physics` may be true or false."""
    if options.keys() & {"steps", "minutes"}:
        filed = {name: filed[name] for name in filed.keys() - {"steps", "minutes"}}
    if isinstance(options.get("sensor"), str):
        options = options | {"sensor": {"source": options["sensor"]}}
    values = _merged(filed, with_sources(options, lambda source: str(Path.cwd() / source)))
    if "source" in section(options, "sensor"):
        sensor = section(filed, "sensor")
        replaced = str(sensor.get("source", "tracker" if "damage" in filed else ""))
        if replaced in SIMULATED and values["sensor"]["source"] not in SIMULATED:
            dimensions, _, tolerance = SIMULATED[replaced]
            values["sensor"] = {"dimensions": dimensions, "tolerance": tolerance} | values["sensor"]
    if isinstance(options.get("physics"), bool):
        values["physics"] = filed.get("physics", {}) if options["physics"] else None
    return without_nones(values)


def section(values: Values, name: str) -> Values:
    found = values.get(name, {})
    if not isinstance(found, dict):
        raise BadInputError(f"{name} must be a [{name}] section, not {found!r}")
    return found


def field_names(kind: Any) -> list[str]:
    return [member.name for member in dataclasses.fields(kind)]


def without_nones(values: Values) -> Values:
    return {name: value for name, value in values.items() if value is not None}
