"""`gibbsarm reach`."""

from typing import Any

import click

from gibbsarm.cli.console import Console, with_console
from gibbsarm.cli.options import points_option, venue_options
from gibbsarm.rigs.wiring import Venue
from gibbsarm.skills import stored_skill
from gibbsarm.storage.run import Run


@click.command()
@click.argument("run", type=Run)
@points_option
@venue_options
@with_console
def reach(
    console: Console, /, run: Run, to: list[list[float]], venue: Venue, **options: Any
) -> int:
    done = stored_skill(run, **options).reach(venue, to)
    return console.show(done.finding, done.ending, done.falls_short)
