"""`gibbsarm move`."""

from pathlib import Path
from typing import Any

import click

from gibbsarm.cli.console import Console, with_console
from gibbsarm.cli.options import (
    Option,
    arm_options,
    comma_separated,
    points_option,
    settings_argument,
    venue_options,
)
from gibbsarm.controller.steering.aim import DIRECTIONS, Aim
from gibbsarm.rigs.wiring import Venue
from gibbsarm.settings import load_settings
from gibbsarm.skills import visits


def direction_option(name: str, meaning: str) -> Option:
    return click.option(
        name,
        type=lambda text: comma_separated(text) if "," in text else text,
        metavar="WAY",
        help=f"{meaning}: {', '.join(DIRECTIONS)} or X,Y,Z.",
    )


@click.command()
@settings_argument
@points_option
@direction_option("--pointing", "The way that the tool points")
@direction_option("--facing", "The way that the jaw opens")
@click.option("--straight", is_flag=True, help="Go in straight lines between the points.")
@arm_options
@venue_options
@with_console
def move(
    console: Console,
    /,
    file: Path | None,
    to: list[list[float]],
    pointing: Any,
    facing: Any,
    straight: bool,
    venue: Venue,
    **options: Any,
) -> int:
    settings = load_settings(file, **options)
    settings.check_new()
    aims = [Aim.checked(point, pointing, facing) for point in to]
    done = visits.move(venue, settings, aims, straight)
    return console.show(done.finding, done.ending, done.falls_short)
