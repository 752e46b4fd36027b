"""`gibbsarm release`."""

import sys
from typing import Any

import click

from gibbsarm.commands.output import Exit, Output, json_option
from gibbsarm.commands.wiring import Wiring, arm_options, wiring_options
from gibbsarm.controller import BadInputError
from gibbsarm.controller.errors import HardwareError
from gibbsarm.settings import load_settings


@click.command()
@wiring_options
@arm_options
@click.option("--yes", is_flag=True, help="Do not ask whether the arm is supported.")
@json_option
@click.pass_obj
def release(output: Output, /, wiring: Wiring, yes: bool, **options: Any) -> int:
    """Turn every servo's torque off. An unsupported arm falls."""
    settings = load_settings(None, **options)
    family, baud, ids = wiring.for_arm(settings).expected_servos(settings.model)
    with wiring.open_bus(family, baud, read_only=False) as bus:
        # A script gets no question: a stop must never be refused.
        if sys.stdin.isatty() and not (yes or click.confirm("Is the arm supported?", err=True)):
            raise BadInputError("torque was left as it was")
        unconfirmed = bus.torque_off(ids)
    output.result["released"] = [servo_id for servo_id in ids if servo_id not in unconfirmed]
    if unconfirmed:
        raise HardwareError(
            f"servo {', '.join(map(str, unconfirmed))} did not confirm torque off: "
            "support the arm and turn its power off"
        )
    output.say(f"Torque is off on servos {', '.join(map(str, ids))}.")
    return Exit.DONE
