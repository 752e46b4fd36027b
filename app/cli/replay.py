"""`gibbsarm replay`."""

import click

from gibbsarm.cli.console import Console, Exit, with_console
from gibbsarm.skills.replay import replay_run
from gibbsarm.storage.run import Run


@click.command()
@click.argument("run", type=Run)
@with_console
def replay(console: Console, /, run: Run) -> int:
    verdicts = replay_run(run)
    for verdict in verdicts:
        finding = verdict.difference or "identical actions and weights"
        console.say(f"{verdict.file}: {verdict.ticks:,} ticks, {finding}")
    identical = not any(verdict.difference for verdict in verdicts)
    console.result |= {
        "identical": identical,
        "steps": sum(verdict.ticks for verdict in verdicts),
        "weights_sha256": verdicts[-1].weights_sha256,
        "differences": [verdict.difference for verdict in verdicts if verdict.difference],
    }
    return Exit.DONE if identical else Exit.MISSED
