"""`gibbsarm init`."""

from pathlib import Path
from typing import Any

import click

from gibbsarm.commands.output import Exit, Output, json_option
from gibbsarm.commands.wiring import arm_options, check_new_arm_file
from gibbsarm.controller.files import write_atomically
from gibbsarm.firmware_bridge.arm_template import arm_template
from gibbsarm.firmware_bridge.drivers import DRIVERS
from gibbsarm.firmware_bridge.kits import kit_for
from gibbsarm.settings import load_settings


@click.command()
@click.option("--bus", type=click.Choice(list(DRIVERS)), help="If not the arm's usual.")
@arm_options
@click.option("--out", type=Path, default="arm.toml", metavar="FILE", help="Default arm.toml.")
@json_option
@click.pass_obj
def init(output: Output, /, bus: str | None, out: Path, **options: Any) -> int:
    """Write a commented arm file to fill in."""
    check_new_arm_file(out)
    model = load_settings(None, **options).model
    write_atomically(out, [arm_template(model, DRIVERS[bus or kit_for(model).bus]).encode()])
    output.result["calibration"] = str(out)
    output.say(f"Wrote {out}. Edit it as its comments say, and check it with `gibbsarm jog`.")
    return Exit.DONE
