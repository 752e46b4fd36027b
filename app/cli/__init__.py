"""The `gibbsarm` command."""

import importlib
import signal
from collections.abc import Sequence

import click

from gibbsarm.cli.console import Console, Exit
from gibbsarm.controller.errors import BadInputError, HardwareError

COMMANDS = (
    *("move", "fit", "learn", "eval", "reach", "watch", "report", "rewind"),
    *("doctor", "teach", "init", "jog", "release", "firmware"),
    *("emulate", "replay", "bench"),
    *("plan", "paper", "validate"),
)


class Commands(click.Group):
    """Loads only the command that is asked for, which saves time and memory on a small board."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        members = vars(importlib.import_module(f"gibbsarm.cli.{cmd_name}")).values()
        return next(m for m in members if isinstance(m, click.Command) and m.name == cmd_name)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="gibbsarm")
def gibbsarm() -> None:
    """A small robot arm learns on the spot."""


def run(arguments: Sequence[str]) -> int:
    """Run a command line, and return its exit code."""
    console = Console(as_json="--json" in arguments)
    try:
        return int(gibbsarm.main(arguments, "gibbsarm", standalone_mode=False, obj=console))
    except click.ClickException as error:
        console.result["error"] = error.format_message()
        error.show()
        return Exit.BAD_INPUT
    except BadInputError as error:
        console.fail(str(error))
        console.result |= vars(error)
        return Exit.BAD_INPUT
    except HardwareError as error:
        console.result.setdefault("stop_reason", "hardware_problem")
        console.fail(str(error))
        return Exit.FAULT
    except OSError as error:
        console.fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return Exit.FAULT if "stop_reason" in console.result else Exit.BAD_INPUT
    except click.Abort:
        console.result.setdefault("stop_reason", "interrupted")
        return Exit.SIGNAL + signal.SIGINT
    finally:
        console.finish()
