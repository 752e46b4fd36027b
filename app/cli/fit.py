"""`gibbsarm fit`."""

from pathlib import Path
from typing import Any

import click

from gibbsarm.cli.console import Console, with_console
from gibbsarm.cli.options import arm_options, settings_argument, venue_options
from gibbsarm.rigs.wiring import Venue
from gibbsarm.settings import load_settings
from gibbsarm.skills.fitting import Fitting, fit_arm


@click.command()
@settings_argument
@click.option(
    "--seconds", type=float, metavar="S", help="Of motion: 20, 30 in a box, 60 by camera."
)
@click.option("--out", type=Path, default="fitted.urdf", help="Default fitted.urdf.")
@click.option("--like", metavar="NAME|FILE", help="What the arm in a safe box is.")
@click.option("--keep-tip", is_flag=True, help="The sensor follows a marker, not the tool's point.")
@click.option("--seed", type=int, metavar="S", help="For the choice of poses (default 0).")
@arm_options
@venue_options
@with_console
def fit(
    console: Console,
    /,
    file: Path | None,
    seconds: float | None,
    out: Path,
    like: str | None,
    keep_tip: bool,
    venue: Venue,
    **options: Any,
) -> int:
    settings = load_settings(file, **options)
    settings.check_new()
    done = fit_arm(venue, settings, Fitting(settings, out, seconds, like, keep_tip))
    return console.show(done.finding, done.ending, done.falls_short)
