"""`gibbsarm firmware export`."""

from importlib import resources
from pathlib import Path

import click

from gibbsarm.cli.console import Console, Exit, with_console
from gibbsarm.controller import BadInputError
from gibbsarm.controller.files import write_atomically

SKETCH = "gibbsarm_servos"


@click.group()
def firmware() -> None:
    pass


@firmware.command()
@click.argument("folder", type=Path, default=".")
@with_console
def export(console: Console, /, folder: Path) -> int:
    """Write the sketch into FOLDER, ready for the Arduino IDE."""
    shipped = resources.files("gibbsarm.firmware_bridge") / "arduino" / SKETCH / f"{SKETCH}.ino"
    path = folder / SKETCH / shipped.name
    if path.exists() and path.read_bytes() != shipped.read_bytes():
        raise BadInputError(f"{path} exists and differs: move it away first")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, [shipped.read_bytes()])
    console.result["sketch"] = str(path)
    console.say(f"Wrote {path}. Open it in the Arduino IDE, and upload it to an Uno or a Nano.")
    return Exit.DONE
