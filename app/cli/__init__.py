"""The `gibbsarm` command. Its own help loads nothing but Click, which saves seconds on a Pi."""

import importlib
from collections.abc import Sequence

import click

COMMANDS = {
    "move": "Take the tip to each point in turn by geometry, with no learning.",
    "fit": "Measure the arm and its sensor by geometry, and write a URDF.",
    "learn": "Learn by practice: to reach, to push, your own task, or a Gymnasium environment.",
    "eval": "Score a run's frozen policy, on unseen goals if it reaches.",
    "reach": "Have a run's learned policy take the tip to each point in turn.",
    "watch": "Serve a live page of a run, until Ctrl-C. It only shows.",
    "report": "Write a page about a run, or one that compares several.",
    "rewind": "List a run's stretches of practice, or copy it as it was before one.",
    "doctor": "Check ports, servos, calibration and timing. It only reads.",
    "teach": "Record directions, limits, the table and a rest pose, by hand.",
    "init": "Write a commented arm file to fill in.",
    "jog": "Move single joints by key, through the guard.",
    "release": "Turn every servo's torque off. An unsupported arm falls.",
    "firmware": "The Arduino sketch for hobby PWM servos.",
    "emulate": "Serve emulated servos on a pseudo-terminal, until Ctrl-C.",
    "replay": "Recompute a hardware run from its recorded readings.",
    "bench": "Time the loop on this machine, and find its highest safe rate. Nothing moves.",
    "plan": "Plan on a gridworld, from sampled moves.",
    "paper": "Repeat the experiments of the two papers behind gibbsarm.",
    "validate": "Check the controller against the exact optimum on gridworlds.",
}


class Commands(click.Group):
    """Loads only the command that is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        members = vars(importlib.import_module(f"gibbsarm.cli.{cmd_name}")).values()
        command = next(m for m in members if isinstance(m, click.Command) and m.name == cmd_name)
        command.help = COMMANDS[cmd_name]
        return command


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="gibbsarm")
def gibbsarm() -> None:
    """A small robot arm learns on the spot."""


def run(arguments: Sequence[str]) -> int:
    """Run a command line, and return its exit code."""
    if list(arguments) in (["-h"], ["--help"], ["--version"]):
        return int(gibbsarm.main(arguments, "gibbsarm", standalone_mode=False))
    from gibbsarm.cli.console import run_at_console

    return run_at_console(gibbsarm, arguments)
