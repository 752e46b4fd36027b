"""`gibbsarm doctor`."""

from typing import Any

import click

from gibbsarm.cli.console import Console, Exit, with_console
from gibbsarm.cli.options import arm_options, rate_option, wiring_options
from gibbsarm.rigs.examination import examine
from gibbsarm.rigs.wiring import Wiring
from gibbsarm.settings import load_settings


@click.command()
@wiring_options
@arm_options
@rate_option
@click.option("--all-ids", is_flag=True, help="If servos are missing, scan every ID: slow.")
@with_console
def doctor(console: Console, /, wiring: Wiring, all_ids: bool, **options: Any) -> int:
    console.show(found := examine(load_settings(None, **options), wiring, all_ids=all_ids))
    return Exit.FAULT if found.figures["problems"] else Exit.DONE
