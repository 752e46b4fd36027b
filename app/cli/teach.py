"""`gibbsarm teach`."""

from pathlib import Path
from typing import Any

import click

from gibbsarm.cli.console import Console, Exit, with_console
from gibbsarm.cli.options import arm_file_option, arm_options, wiring_options
from gibbsarm.rigs.teaching import teach_arm
from gibbsarm.rigs.wiring import Venue, Wiring


@click.command(epilog="Given a calibration, it records only the table and the rest pose.")
@wiring_options
@arm_options
@click.option("--ids", metavar="1,2,...", help="Servo IDs from base to tip, then any gripper's.")
@click.option("--safe-box", is_flag=True, help="For an arm with no URDF; needs --ids.")
@arm_file_option
@with_console
def teach(console: Console, /, wiring: Wiring, safe_box: bool, out: Path, **options: Any) -> int:
    for servo in teach_arm(Venue(wiring, console), out, safe_box=safe_box, **options).servos:
        span = (servo.max_tick - servo.min_tick) * servo.tick_degrees
        console.say(
            f"{servo.name}: ticks {servo.min_tick} to {servo.max_tick}, a range of {span:.0f}°"
        )
    console.result["calibration"] = str(out)
    console.say(f"Saved. Use it with {'--arm' if safe_box else '--calibration'} {out}")
    return Exit.DONE
