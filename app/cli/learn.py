"""`gibbsarm learn`."""

import dataclasses
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from gibbsarm.cli.console import Console, Exit, with_console
from gibbsarm.cli.options import arm_options, settings_argument, task_option, venue_options
from gibbsarm.cli.watch import being_watched
from gibbsarm.controller import BadInputError
from gibbsarm.controller.loop.clock import PacedClock
from gibbsarm.rigs.wiring import Venue, Wiring
from gibbsarm.settings.files import assigned
from gibbsarm.skills.practise import practise
from gibbsarm.skills.seeds import MAX_SEEDS, practise_seeds
from gibbsarm.storage.run import Run


@click.command()
@settings_argument
@arm_options
@task_option
@click.option("--env", metavar="ID", help="A Gymnasium environment, instead of an arm.")
@click.option("--steps", type=int, metavar="N", help="Practise for this many ticks.")
@click.option("--minutes", type=float, metavar="M", help="Practise for this long (default 2).")
@click.option("--seed", type=int, metavar="S", help="The same seed learns the same (default 0).")
@click.option(
    "--seeds", type=click.IntRange(2, MAX_SEEDS), metavar="N", help="So many runs at once."
)
@click.option(
    "--set",
    "changes",
    multiple=True,
    callback=lambda _context, _option, texts: assigned(texts),
    metavar="KEY=VALUE",
    help="Any setting, as in controller.tiles=4096; may repeat.",
)
@click.option("--out", type=Path, metavar="RUN", help="A new run folder (default runs/1, 2...).")
@click.option("--resume", type=Run, metavar="RUN", help="Continue a run, or with --out a copy.")
@click.option("--watch", is_flag=True, help="Serve a live page; a simulation then keeps real time.")
@click.option("--dry-run", is_flag=True, help="Check the real arm and the timing; only read.")
@venue_options
@with_console
def learn(
    console: Console,
    /,
    venue: Venue,
    file: Path | None,
    resume: Run | None,
    watch: bool,
    **options: Any,
) -> int:
    if resume and file:
        raise BadInputError(f"--resume takes its settings from {resume.settings_path}")
    if file and file.is_dir():
        raise BadInputError(f"{file} is a folder: to continue a run, use --resume")
    if seeds := options.pop("seeds"):
        if resume or watch or venue.wiring != Wiring() or venue.only_reads:
            raise BadInputError(
                "--seeds makes new runs in simulation: leave out --resume, --watch and ports"
            )
        found, has_fault = practise_seeds(file, seeds, **options)
        console.show(found)
        return Exit.FAULT if has_fault else Exit.DONE
    if watch:
        venue, options["onlooker"] = dataclasses.replace(venue, clock=PacedClock), being_watched
    practised = practise(venue, file, resume, **options)
    code, run = console.show(practised.finding, practised.ending), practised.run
    if not run:
        return code
    overrides = {"--task": options["own_task"], "--sensor": options["sensor"]} if resume else {}
    words = [word for pair in overrides.items() if pair[1] for word in pair]
    again = shlex.join([str(run.path), *words]) + " --port ..." * bool(venue.wiring.port)
    if code >= Exit.SIGNAL:
        console.say(f"Continue with: gibbsarm learn --resume {again}")
    elif code == Exit.DONE and "after" not in console.result:
        console.say(f"Score it with: gibbsarm eval {again}")
    elif code == Exit.DONE:
        # The picture needs the lab extra's Pillow, and some room on the disk.
        with suppress(ImportError, OSError):
            from gibbsarm.views.picture import save_picture

            if exhibits := practised.skill.picture():
                save_picture(exhibits, run.picture_path)
                console.say(f"Picture: {run.picture_path}")
    return code
