"""`gibbsarm init`."""

from pathlib import Path
from typing import Any

import click

from gibbsarm.cli.console import Console, Exit, with_console
from gibbsarm.cli.options import arm_file_option, arm_options, bus_option
from gibbsarm.controller.files import write_atomically
from gibbsarm.firmware_bridge.arm_template import arm_template
from gibbsarm.firmware_bridge.drivers import DRIVERS
from gibbsarm.firmware_bridge.kits import kit_for
from gibbsarm.settings import load_settings


@click.command()
@bus_option
@arm_options
@arm_file_option
@with_console
def init(console: Console, /, bus: str | None, out: Path, **options: Any) -> int:
    model = load_settings(None, **options).model
    write_atomically(out, [arm_template(model, DRIVERS[bus or kit_for(model).bus]).encode()])
    console.result["calibration"] = str(out)
    console.say(f"Wrote {out}. Edit it as its comments say, and check it with `gibbsarm jog`.")
    return Exit.DONE
