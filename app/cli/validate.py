"""`gibbsarm validate`."""

from typing import Any

import click

from gibbsarm.cli.console import Console, with_console
from gibbsarm.cli.paper import jobs_option, seed_option
from gibbsarm.papers import validation


@click.command()
@seed_option
@click.option("--seeds", type=click.IntRange(1, 1000), default=10, metavar="N", help="Default 10.")
@click.option(
    "--steps", type=click.IntRange(1, 10**8), default=60_000, metavar="N", help="Default 60000."
)
@jobs_option
@with_console
def validate(console: Console, /, **options: Any) -> int:
    found = validation.validate(**options)
    return console.show(found, falls_short=not found.figures["passed"])
