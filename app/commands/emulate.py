"""`gibbsarm emulate`."""

import dataclasses
import re
import signal
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from gibbsarm.commands.output import Exit, Output, json_option
from gibbsarm.commands.wiring import Wiring, arm_options
from gibbsarm.controller import BadInputError, checks
from gibbsarm.emulation import EmulatedArm, made_up_calibration
from gibbsarm.firmware_bridge.emulator import EMULATORS
from gibbsarm.settings import load_settings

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
}
FAULT = re.compile(r"(?P<name>[a-z-]+)(:(?P<id>\d+))?(=(?P<value>\d*\.?\d+))?(@(?P<at>\d*\.?\d+))?")


@click.command()
@arm_options
@click.option("--bus", type=click.Choice(list(EMULATORS)), help="If not the arm's usual.")
@click.option("--baud", type=click.IntRange(300, 10**7), metavar="N", help="If not the usual.")
@click.option(
    "--calibration", type=Path, metavar="FILE", help="Match it, or write it if it is new."
)
@click.option(
    "--fault",
    "faults",
    multiple=True,
    metavar="NAME[:ID][=VALUE][@SECONDS]",
    help=f"One of {', '.join(BUS_FAULTS | SERVO_FAULTS)}; may repeat.",
)
@json_option
@click.pass_obj
def emulate(
    output: Output,
    /,
    bus: str | None,
    baud: int | None,
    calibration: Path | None,
    faults: tuple[str, ...],
    **options: Any,
) -> int:
    """Serve emulated servos on a pseudo-terminal, until Ctrl-C."""
    settings = load_settings(None, **options)
    model, calibration = (
        settings.model,
        Wiring(calibration=calibration).for_arm(settings).calibration,
    )
    given = calibration if calibration and calibration.exists() else None
    servos = Wiring(calibration=given, bus=bus).load_for(model) or made_up_calibration(model, bus)
    servos = dataclasses.replace(servos, baud=baud or servos.baud)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as folder, EmulatedArm(model, servos) as arm:
        schedule = sorted((_parse_fault(text, arm) for text in faults), key=lambda pair: pair[0])
        path = given or arm.write_calibration(calibration or Path(folder, "arm.toml"))
        output.result |= {"port": arm.port, "calibration": str(path)}
        output.say(f"Emulating {model.name}. Use: --port {arm.port} --calibration {path}")
        output.finish()
        began_s = time.monotonic()
        try:
            for at_s, inject in schedule:
                time.sleep(max(began_s + at_s - time.monotonic(), 0))
                inject()
            while True:
                time.sleep(1)
        except KeyboardInterrupt:
            return Exit.DONE


def _parse_fault(text: str, arm: EmulatedArm) -> tuple[float, Callable[[], None]]:
    match = FAULT.fullmatch(text)
    if not match:
        raise BadInputError(f"--fault takes NAME[:ID][=VALUE][@SECONDS], not {text!r}")
    known = BUS_FAULTS | SERVO_FAULTS
    name = checks.choice("fault", match["name"], known)
    most = known[name]
    if (most is None) != (match["value"] is None):
        raise BadInputError(f"fault {name} takes {'no' if most is None else 'a'} value")
    value = checks.number(name, float(match["value"]), 0, most) if most else 0.0
    if match["id"] and (name in BUS_FAULTS or int(match["id"]) not in arm.servos):
        raise BadInputError(f"fault {name} cannot apply to servo {match['id']}")
    servos = [arm.servos[int(match["id"])]] if match["id"] else list(arm.servos.values())
    changes: dict[str, tuple[list[Any], str, Any]] = {
        "corrupt": ([arm.bus], "corrupt_share", value),
        "delay-ms": ([arm.adapter], "delay_s", value / 1000),
        "echo": ([arm.adapter], "echo", True),
        "silent": (servos, "silent", True),
        "cut": (servos, "cut_short", True),
        "heat": (servos, "temperature_c", round(value)),
        "volts": (servos, "voltage_v", value),
        "flags": (servos, "fault_bits", round(value)),
    }

    def inject() -> None:
        if name == "unplug":
            arm.unplug()
        elif name in ("jam", "reboot"):
            for servo in servos:
                getattr(servo, name)()
        else:
            targets, attribute, new = changes[name]
            for target in targets:
                setattr(target, attribute, new)

    return checks.number("its time", float(match["at"] or 0), 0, 1e6), inject
