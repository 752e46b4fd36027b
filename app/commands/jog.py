"""`gibbsarm jog`."""

import math
import sys
from pathlib import Path
from typing import Any

import click

from gibbsarm.commands.output import Output, json_option
from gibbsarm.commands.wiring import (
    Wiring,
    arm_options,
    conclude,
    confirm_motion,
    open_rig,
    wiring_options,
)
from gibbsarm.controller import BadInputError
from gibbsarm.controller.motion.clearance import Obstacle
from gibbsarm.controller.motion.guard import Restraint
from gibbsarm.controller.tasks.jog import Jog
from gibbsarm.firmware_bridge.teaching import positive_way
from gibbsarm.rigs.jogging import JoggingRig
from gibbsarm.settings import load_settings
from gibbsarm.simulation import UNTIL_DONE
from gibbsarm.supervisor import Supervisor

HOLDS = {
    Obstacle.TABLE: "the table",
    Obstacle.LINK: "another link",
    Obstacle.KEEP_OUT: "a keep-out box",
    Restraint.JOINT_LIMIT: "its limit",
}
KEYS = "1 to 9 or n choose a joint, + and - turn it 2°, and q undoes the moves and lets go."


@click.command()
@click.argument("file", required=False, type=Path, metavar="[FILE.toml]")
@wiring_options
@arm_options
@click.option("--rate", "rate_hz", type=float, metavar="HZ", help="Ticks a second (20).")
@click.option("--yes", is_flag=True, help="Turn torque on without asking.")
@json_option
@click.pass_obj
def jog(output: Output, /, file: Path | None, wiring: Wiring, yes: bool, **options: Any) -> int:
    """Move single joints by key, through the guard."""
    settings = load_settings(file, **options).for_the_arm_alone()
    if wiring.port is None:
        raise BadInputError("jog needs --port DEVICE; `gibbsarm emulate` serves one to try")
    with open_rig(output, settings, wiring, yes=yes, kind=JoggingRig) as rig:
        confirm_motion(output, rig, yes=yes)
        for place, joint in enumerate(settings.model.joints):
            way = positive_way(settings.model, place)
            way = f": from the zero pose, + turns it {way}" if settings.model.has_geometry else ""
            output.warn(f"  {place + 1} {joint.name}{way}")
        output.warn(KEYS)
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
                output.warn(shown := line)

        supervisor = Supervisor(rig, output.warn)
        with supervisor.on_watch(stop_keys="Any other key"):
            outcome = supervisor.run(task, UNTIL_DONE, show)
        return conclude(output, supervisor, outcome)
