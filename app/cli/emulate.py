"""`gibbsarm emulate`."""

import dataclasses
import re
import signal
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import click

from gibbsarm.cli.console import Console, Exit, with_console
from gibbsarm.cli.options import arm_options, baud_option, physics_option, settings_argument
from gibbsarm.controller import BadInputError, checks
from gibbsarm.firmware_bridge.emulator import EMULATORS
from gibbsarm.rigs.emulated import EmulatedArm, made_up_calibration
from gibbsarm.rigs.wiring import Wiring
from gibbsarm.settings import load_settings

Switch = tuple[Callable[[], None], ...]  # what starts a fault, and what ends it
Event = tuple[float, Callable[[], None]]  # when, and what

# Each fault's largest value, or None if it takes none.
BUS_FAULTS = {"corrupt": 1, "delay-ms": 1000, "echo": None, "unplug": None}
SERVO_FAULTS = {
    "jam": None,
    "reboot": None,
    "silent": None,
    "cut": None,
    "heat": 255,
    "volts": 25,
    "flags": 255,
    "id": 253,
}
SYNTAX = "NAME[:ID][=VALUE][@SECONDS[-SECONDS]]"
NUMBER = r"\d*\.?\d+"
FAULT = re.compile(
    rf"(?P<name>[a-z-]+)(:(?P<id>\d+))?(=(?P<value>{NUMBER}))?(@(?P<at>{NUMBER})(-(?P<end>{NUMBER}))?)?"
)


@click.command()
@settings_argument
@arm_options
@physics_option
@click.option("--bus", type=click.Choice(list(EMULATORS)), help="If not the arm's usual.")
@baud_option
@click.option(
    "--calibration", type=Path, metavar="FILE", help="Match it, or write it if it is new."
)
@click.option(
    "--fault",
    "faults",
    multiple=True,
    metavar=SYNTAX,
    help=f"One of {', '.join(BUS_FAULTS | SERVO_FAULTS)}; may repeat.",
)
@with_console
def emulate(
    console: Console,
    /,
    file: Path | None,
    bus: str | None,
    baud: int | None,
    calibration: Path | None,
    faults: tuple[str, ...],
    **options: Any,
) -> int:
    settings = load_settings(file, **options)
    model, calibration = (
        settings.model,
        Wiring(calibration=calibration).for_arm(settings).calibration,
    )
    given = calibration if calibration and calibration.exists() else None
    servos = Wiring(calibration=given, bus=bus).load_for(model) or made_up_calibration(model, bus)
    servos = dataclasses.replace(servos, baud=baud or servos.baud)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    arm = EmulatedArm(
        model, servos, physics=settings.physics, limits=settings.limits, body=settings.body
    )
    with tempfile.TemporaryDirectory() as folder, arm:
        schedule = sorted(
            (event for text in faults for event in _parse_fault(text, arm)), key=lambda e: e[0]
        )
        path = given or arm.write_calibration(calibration or Path(folder, "arm.toml"))
        while schedule and schedule[0][0] == 0:  # before anyone can know of the port
            schedule.pop(0)[1]()
        console.result |= {"port": arm.port, "calibration": str(path)}
        console.say(f"Emulating {model.name}. Use: --port {arm.port} --calibration {path}")
        console.finish()
        began_s = time.monotonic()
        with suppress(KeyboardInterrupt):
            for at_s, inject in schedule:
                time.sleep(max(began_s + at_s - time.monotonic(), 0))
                inject()
            while True:
                time.sleep(1)
    if forces_n := arm.world.peak_forces_n:
        peaks = ", ".join(f"{kind} {force_n:.1f} N" for kind, force_n in forces_n.items())
        console.warn(f"Peak contact with torque on: {peaks}.")
    return Exit.DONE


def _parse_fault(text: str, arm: EmulatedArm) -> list[Event]:
    match = FAULT.fullmatch(text)
    if not match:
        raise BadInputError(f"--fault takes {SYNTAX}, not {text!r}")
    known = BUS_FAULTS | SERVO_FAULTS
    name = checks.choice("fault", match["name"], known)
    most = known[name]
    if (most is None) != (match["value"] is None):
        raise BadInputError(f"fault {name} takes {'no' if most is None else 'a'} value")
    value = checks.number(name, float(match["value"]), 0, most) if most else 0.0
    if match["id"] and (name in BUS_FAULTS or float(match["id"]) not in arm.servos):
        raise BadInputError(f"fault {name} cannot apply to servo {match['id']}")
    servos = [arm.servos[int(match["id"])]] if match["id"] else list(arm.servos.values())

    def change(parts: list[Any], attribute: str, new: Any) -> list[Switch]:
        return [
            tuple(partial(setattr, part, attribute, to) for to in (new, getattr(part, attribute)))
            for part in parts
        ]

    switches: dict[str, list[Switch]] = {
        "corrupt": change([arm.bus], "corrupt_share", value),
        "delay-ms": change([arm.adapter], "delay_s", value / 1000),
        "echo": change([arm.adapter], "echo", True),
        "unplug": [(arm.unplug, arm.plug_in)],
        "jam": [(servo.jam, servo.free) for servo in servos],
        "reboot": [(servo.reboot,) for servo in servos],
        "silent": change(servos, "silent", True),
        "cut": change(servos, "cut_short", True),
        "heat": change(servos, "temperature_c", value),
        "volts": change(servos, "voltage_v", value),
        "flags": change(servos, "fault_bits", round(value)),
        "id": change(servos, "id", round(value)),
    }
    times_s = [checks.number("its time", float(match["at"] or 0), 0, 1e6)]
    if match["end"]:
        if len(switches[name][0]) == 1:
            raise BadInputError(f"fault {name} is over at once, so it takes no end")
        times_s.append(checks.number("its end", float(match["end"]), times_s[0], 1e6))
    return [event for switch in switches[name] for event in zip(times_s, switch, strict=False)]
