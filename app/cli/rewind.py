"""`gibbsarm rewind`."""

from pathlib import Path

import click

from gibbsarm.cli.console import Console, Exit, with_console
from gibbsarm.controller import BadInputError
from gibbsarm.storage.run import Run


@click.command()
@click.argument("run", type=Run)
@click.option("--to", type=int, metavar="N", help="The stretch to go back before.")
@click.option("--out", type=Path, metavar="RUN", help="A new run folder (default runs/1, 2...).")
@with_console
def rewind(console: Console, /, run: Run, to: int | None, out: Path | None) -> int:
    if to is not None:
        console.result["run"] = path = str(run.rewound(to, out).path)
        console.say(f"{path} is {run.path} as it was before stretch {to}.")
        return Exit.DONE
    if out:
        raise BadInputError("--out needs --to N")
    console.result["stretches"] = beginnings = run.beginnings()
    if not beginnings:
        console.say(f"{run.path} keeps no earlier checkpoint.")
    for each in beginnings:
        score = "" if each["success_rate"] is None else ", last scored at {success_rate:.1%}"
        console.say(("Stretch {stretch} began at tick {tick:,}" + score).format(**each))
    return Exit.DONE
