"""The `gibbsarm` command."""

import signal
from collections.abc import Sequence

import click

from gibbsarm.commands.doctor import doctor
from gibbsarm.commands.emulate import emulate
from gibbsarm.commands.learn import learn
from gibbsarm.commands.output import Exit, Output
from gibbsarm.commands.paper import paper
from gibbsarm.commands.plan import plan
from gibbsarm.commands.release import release
from gibbsarm.commands.replay import replay
from gibbsarm.commands.teach import teach
from gibbsarm.commands.tours import evaluate, reach
from gibbsarm.commands.validate import validate
from gibbsarm.controller import BadInputError
from gibbsarm.controller.errors import HardwareError


@click.group(
    commands=[
        learn,
        evaluate,
        reach,
        doctor,
        teach,
        release,
        emulate,
        replay,
        plan,
        paper,
        validate,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="gibbsarm")
def gibbsarm() -> None:
    """A small robot arm learns on the spot."""


def run(arguments: Sequence[str]) -> int:
    """Run a command line, and return its exit code."""
    output = Output(as_json="--json" in arguments)
    try:
        return int(gibbsarm.main(arguments, "gibbsarm", standalone_mode=False, obj=output))
    except click.ClickException as error:
        output.result["error"] = error.format_message()
        error.show()
        return Exit.BAD_INPUT
    except BadInputError as error:
        output.fail(str(error))
        return Exit.BAD_INPUT
    except HardwareError as error:
        output.result.setdefault("stop_reason", "hardware_problem")
        output.fail(str(error))
        return Exit.FAULT
    except OSError as error:
        output.fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return Exit.FAULT if "stop_reason" in output.result else Exit.BAD_INPUT
    except click.Abort:
        output.result.setdefault("stop_reason", "interrupted")
        return Exit.SIGNAL + signal.SIGINT
    finally:
        output.finish()
