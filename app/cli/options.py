"""The options that several commands share."""

import dataclasses
import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from gibbsarm.controller import BadInputError
from gibbsarm.firmware_bridge.drivers import DRIVERS
from gibbsarm.rigs.wiring import Venue, Wiring
from gibbsarm.sim.builtin_arms import BUILT_IN_ARMS
from gibbsarm.sim.world import SERVO_KINDS

Command = Callable[..., int]
Option = Callable[[Command], Command]


def comma_separated(text: str) -> list[float]:
    return [float(part) for part in text.split(",")]


def _together(*options: Option) -> Option:
    return lambda command: functools.reduce(lambda f, option: option(f), reversed(options), command)


def _console_flag(name: str, attribute: str, meaning: str) -> Option:
    def note(context: click.Context, _: click.Parameter, is_given: bool) -> None:
        setattr(context.obj, attribute, is_given)

    return click.option(name, is_flag=True, expose_value=False, callback=note, help=meaning)


def _gathering_wiring(command: Command) -> Command:
    @functools.wraps(command)
    def gathered(*arguments: Any, **options: Any) -> int:
        given = {field.name: options.pop(field.name) for field in dataclasses.fields(Wiring)}
        return command(*arguments, wiring=Wiring(**given), **options)

    return gathered


def _gathering_venue(command: Command) -> Command:
    @functools.wraps(command)
    def gathered(*arguments: Any, wiring: Wiring, dry_run: bool = False, **options: Any) -> int:
        if wiring.port:
            for name in (name for name in ("servo", "physics") if options[name]):
                raise BadInputError(f"--{name} is for the simulated arm, so not with --port")
            options["physics"] = False
        venue = Venue(wiring, click.get_current_context().obj, only_reads=dry_run)
        return command(*arguments, venue=venue, **options)

    return gathered


settings_argument = click.argument("file", required=False, type=Path, metavar="[FILE.toml]")
bus_option = click.option("--bus", type=click.Choice(list(DRIVERS)), help="If not the arm's usual.")
baud_option = click.option(
    "--baud", type=click.IntRange(300, 10**7), metavar="N", help="If not the usual."
)
rate_option = click.option(
    "--rate", "rate_hz", type=float, metavar="HZ", help="Ticks a second (20)."
)
task_option = click.option(
    "--task", "own_task", metavar="push|FILE.py:NAME", help="Other than reaching."
)
points_option = click.option(
    "--to",
    type=comma_separated,
    multiple=True,
    required=True,
    metavar="X,Y,Z",
    help="In metres, or for reach as the run's goals were; may repeat.",
)
yes_option = _console_flag("--yes", "has_agreed", "Move the real arm without asking.")
physics_option = click.option(
    "--physics/--no-physics", default=None, help="Simulate gravity and contacts, in MuJoCo."
)
arm_options = _together(
    click.option(
        "--arm", metavar="NAME|FILE", help=f"{', '.join(BUILT_IN_ARMS)}, a URDF or a safe box."
    ),
    click.option("--tip", metavar="LINK", help="The last link, if the URDF branches."),
)
# These reach the command as one `wiring`.
wiring_options = _together(
    click.option("--port", metavar="DEVICE", help="The servos' serial port."),
    click.option("--calibration", type=Path, metavar="FILE", help="LeRobot's, or from teach."),
    click.option("--lerobot-id", metavar="NAME", help="Use LeRobot's file for this robot."),
    bus_option,
    baud_option,
    _gathering_wiring,
)
# With these, the wiring and any --dry-run reach it as one `venue`.
venue_options = _together(
    click.option("--servo", type=click.Choice(SERVO_KINDS), help="For the simulated arm."),
    physics_option,
    click.option(
        "--sensor", metavar="SOURCE", help="webcam, FILE.py:NAME, a pipe; tracker, camera."
    ),
    rate_option,
    wiring_options,
    yes_option,
    _console_flag("--unattended", "lets_it_rise", "Never ask, even to rise again after cooling."),
    _gathering_venue,
)


def _new_arm_file(_context: click.Context, _option: click.Parameter, path: Path) -> Path:
    if path.exists():
        raise BadInputError(f"{path} already exists: give --out a new .toml file")
    if path.suffix != ".toml" or not os.access(path.parent, os.W_OK):
        raise BadInputError(f"--out must be a new .toml file in a writable folder, not {path}")
    return path


arm_file_option = click.option(
    "--out", type=Path, default="arm.toml", callback=_new_arm_file, help="Default arm.toml."
)
