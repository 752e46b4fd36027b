"""`gibbsarm paper arm` and `gibbsarm paper sweeping`."""

from pathlib import Path
from typing import Any

import click

from gibbsarm.cli.console import Console, with_console
from gibbsarm.papers import experiments

seed_option = click.option(
    "--seed", type=click.IntRange(0, 10**12), default=0, metavar="S", help="Default 0."
)
jobs_option = click.option(
    "--jobs", type=click.IntRange(1, 256), metavar="N", help="Workers (default: one a core)."
)


@click.group()
def paper() -> None:
    pass


@paper.command()
@seed_option
@click.option("--trials", type=click.IntRange(2, 1000), default=10, metavar="N", help="Default 10.")
@click.option(
    "--thousands", type=click.IntRange(1, 1000), default=10, metavar="N", help="Of decisions (10)."
)
@click.option("--draw", type=Path, default="paper-arm.png", help="Default paper-arm.png.")
@jobs_option
@with_console
def arm(console: Console, /, **options: Any) -> int:
    """Kimura's planar arm: random tiles against a grid."""
    return console.show(experiments.planar_arm(**options))


@paper.command()
@seed_option
@click.option(
    "--runs", type=click.IntRange(50, 10**6), default=10_000, metavar="N", help="Default 10000."
)
@click.option(
    "--maze-runs", type=click.IntRange(2, 10**6), default=200, metavar="N", help="Default 200."
)
@click.option("--draw", type=Path, default="paper-sweeping.png", help="Default paper-sweeping.png.")
@jobs_option
@with_console
def sweeping(console: Console, /, **options: Any) -> int:
    """Prioritized sweeping with confidence intervals."""
    return console.show(experiments.sweeping(**options))
