"""`gibbsarm release`."""

from typing import Any

import click

from gibbsarm.cli.console import Console, Exit, with_console
from gibbsarm.cli.options import arm_options, wiring_options
from gibbsarm.controller.errors import HardwareError
from gibbsarm.rigs.releasing import release_all
from gibbsarm.rigs.wiring import Venue, Wiring


@click.command()
@wiring_options
@arm_options
@click.option("--yes", is_flag=True, help="Do not ask whether the arm is supported.")
@with_console
def release(console: Console, /, wiring: Wiring, yes: bool, **options: Any) -> int:
    console.has_agreed = yes
    released, unconfirmed = release_all(Venue(wiring, console), **options)
    console.result["released"] = released
    if unconfirmed or not released:
        who = (
            f"servo {', '.join(map(str, unconfirmed))} did not" if unconfirmed else "no servo could"
        )
        raise HardwareError(f"{who} confirm torque off: support the arm and turn its power off")
    console.say(f"Torque is off on servos {', '.join(map(str, released))}.")
    return Exit.DONE
