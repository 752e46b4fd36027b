"""`gibbsarm eval`."""

from typing import Any

import click

from gibbsarm.cli.console import Console, with_console
from gibbsarm.cli.options import task_option, venue_options
from gibbsarm.controller import BadInputError
from gibbsarm.rigs.wiring import Venue
from gibbsarm.settings.files import without_nones
from gibbsarm.skills import stored_skill
from gibbsarm.storage.run import Run

SETTINGS = ("servo", "physics", "rate_hz", "sensor", "own_task")


@click.command("eval")
@click.argument("run", type=Run)
@click.option("--goals", type=int, metavar="N", help="How many goals (default 200; 30 to push).")
@click.option("--seed", type=int, metavar="S", help="Picks the goals (default: the run's seed).")
@click.option("--min-success", type=float, metavar="RATE", help="Exit 1 below this (0 to 1).")
@click.option("--steps", type=int, metavar="N", help="Ticks of your own task (default 400).")
@click.option("--episodes", type=int, metavar="N", help="Of an environment (default 50).")
@task_option
@venue_options
@with_console
def evaluate(console: Console, /, run: Run, venue: Venue, **options: Any) -> int:
    skill = stored_skill(run, **{name: options.pop(name) for name in SETTINGS})
    for name in without_nones(options).keys() - skill.eval_options:
        raise BadInputError(
            f"--{name.replace('_', '-')} does not apply: this run learned {skill.what}"
        )
    done = skill.evaluate(venue, **without_nones(options))
    return console.show(done.finding, done.ending, done.falls_short)
