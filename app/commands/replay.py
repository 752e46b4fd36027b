"""`gibbsarm replay`."""

from pathlib import Path

import click

from gibbsarm.commands.output import Exit, Output, json_option
from gibbsarm.controller import BadInputError
from gibbsarm.storage.folder import RunFolder
from gibbsarm.storage.replay import replay_run


@click.command()
@click.argument("run", type=Path)
@json_option
@click.pass_obj
def replay(output: Output, /, run: Path) -> int:
    """Recompute a hardware run from its recorded readings."""
    verdicts = replay_run(RunFolder(run))
    if not verdicts:
        raise BadInputError(
            f"{run} has no practice on hardware; its settings.toml repeats a simulation"
        )
    for verdict in verdicts:
        finding = verdict.difference or "identical actions and weights"
        output.say(f"{verdict.file}: {verdict.ticks:,} ticks, {finding}")
    identical = not any(verdict.difference for verdict in verdicts)
    output.result |= {
        "identical": identical,
        "steps": sum(verdict.ticks for verdict in verdicts),
        "weights_sha256": verdicts[-1].weights_sha256,
        "differences": [verdict.difference for verdict in verdicts if verdict.difference],
    }
    return Exit.DONE if identical else Exit.MISSED
