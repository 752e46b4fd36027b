"""`gibbsarm jog`."""

import math
import sys
from pathlib import Path
from typing import Any

import click

from gibbsarm.cli.console import Console, with_console
from gibbsarm.cli.options import (
    arm_options,
    rate_option,
    settings_argument,
    wiring_options,
    yes_option,
)
from gibbsarm.controller.motion.clearance import Obstacle
from gibbsarm.controller.motion.guard import Restraint
from gibbsarm.controller.tasks.jog import Jog
from gibbsarm.findings import Finding
from gibbsarm.firmware_bridge.teaching import positive_way
from gibbsarm.rigs.arm_session import open_session
from gibbsarm.rigs.jogging import JoggingRig
from gibbsarm.rigs.rig import UNTIL_DONE
from gibbsarm.rigs.wiring import Venue, Wiring
from gibbsarm.settings import load_settings

HOLDS = {
    Obstacle.TABLE: "the table",
    Obstacle.LINK: "another link",
    Obstacle.KEEP_OUT: "a keep-out box",
    Restraint.JOINT_LIMIT: "its limit",
}
KEYS = "1 to 9 or n choose a joint, + and - turn it 2°, and q undoes the moves and lets go."


@click.command()
@settings_argument
@wiring_options
@arm_options
@rate_option
@yes_option
@with_console
def jog(console: Console, /, file: Path | None, wiring: Wiring, **options: Any) -> int:
    settings = load_settings(file, **options).for_the_arm_alone()
    console.stop_keys = "Any other key"
    with Venue(wiring, console).connect(settings, JoggingRig) as rig:
        for place, joint in enumerate(settings.model.joints):
            way = positive_way(settings.model, place)
            way = f": from the zero pose, + turns it {way}" if not settings.model.is_boxed else ""
            console.warn(f"  {place + 1} {joint.name}{way}")
        console.warn(KEYS)
        task, shown = Jog(rig.loop.guard, sys.stdin.fileno()), ""

        def show() -> None:
            nonlocal shown
            angle = math.degrees(rig.loop.monitor.latest["joints_rad"][task.joint])
            line = f"{settings.model.joints[task.joint].name} {round(angle):+}° ({rig.angles})"
            line += "".join(
                f", held by {what}" for bit, what in HOLDS.items() if task.restraints & bit
            )
            line = line if task.has_joint else "There is no such joint."
            if line != shown:
                console.warn(shown := line)

        with open_session(rig, console) as session:
            session.run(task, UNTIL_DONE, show)
    return console.show(Finding(), session.ending)
