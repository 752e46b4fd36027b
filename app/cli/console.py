"""The user at the command line: what they are shown and asked, and how a command exits."""

import json
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from enum import IntEnum
from typing import Any

import click

from gibbsarm.cli.keyboard import lines_typed, single_keys, until_enter
from gibbsarm.controller.errors import BadInputError, HardwareError
from gibbsarm.controller.loop.task import Outcome
from gibbsarm.findings import Finding
from gibbsarm.rigs.attendant import Attendant
from gibbsarm.rigs.rig import Rig
from gibbsarm.rigs.session import Ending

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Exit(IntEnum):
    DONE = 0
    MISSED = 1
    BAD_INPUT = 2
    FAULT = 3
    SIGNAL = 128  # plus the signal's number


class Console(Attendant):
    """With --json, standard output gets one object at the end, and words go to standard error."""

    has_agreed = False  # to the first move, in advance
    stop_keys = "Any key"

    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self.result: dict[str, Any] = {}
        self._finished, self._signal_number, self._key_fd = False, 0, -1

    def say(self, text: str) -> None:
        self._print(text, to_errors=self.as_json)

    def warn(self, text: str) -> None:
        self._print(text, to_errors=True)

    def fail(self, cause: str) -> None:
        self.result["error"] = cause
        self.warn(f"gibbsarm: {cause}")

    def show(self, found: Finding, ending: Ending | None = None, falls_short: bool = False) -> int:
        """Returns the exit code."""
        for each in (found, *([ending.summary] if ending else [])):
            self.result |= each.figures
            for line in each.lines:
                self.say(line)
        if ending:
            self.result["stop_reason"] = ending.outcome.name.lower()
            if ending.fault:
                self.fail(ending.fault)
                return Exit.FAULT
            if ending.outcome == Outcome.INTERRUPTED:
                return Exit.SIGNAL + self._signal_number
        return Exit.MISSED if falls_short else Exit.DONE

    def finish(self) -> None:
        if self.as_json and not self._finished:
            self._print(json.dumps(self.result), to_errors=False)
        self._finished = True

    @staticmethod
    def _print(text: str, *, to_errors: bool) -> None:
        stream = sys.stderr if to_errors else sys.stdout
        try:
            print(text, file=stream, flush=True)
        except (
            OSError
        ):  # a closed terminal must not keep a run from saving, or change its exit code
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())

    @property
    def can_consent(self) -> bool:
        return self.has_agreed or self.lets_it_rise or sys.stdin.isatty()

    def consent(self, plan: str) -> None:
        if not self.can_consent:
            raise BadInputError("there is no terminal to ask before the arm moves: add --yes")
        self.warn(plan)
        question = "Is the space around it clear?"
        if not (self.has_agreed or self.lets_it_rise or click.confirm(question, err=True)):
            raise BadInputError("nothing was moved")

    def confirm_support(self) -> None:
        is_asked = sys.stdin.isatty() and not self.has_agreed
        if is_asked and not click.confirm("Is the arm supported?", err=True):
            raise BadInputError("torque was left as it was")

    def until_ready(self, instruction: str) -> Iterator[None]:
        self.warn(f"{instruction} Then press Enter.")
        return until_enter()

    @contextmanager
    def watching(self, rig: Rig, stop: Callable[[bool], None]) -> Iterator[None]:
        """A signal then stops the work in good order, and cuts nothing else short."""

        def on_signal(number: int, _frame: object) -> None:
            self.is_present &= number == signal.SIGINT
            is_again, self._signal_number = self._signal_number, self._signal_number or number
            stop(bool(is_again) and number == signal.SIGINT)

        with ExitStack() as undo:
            for number in STOP_SIGNALS:
                undo.callback(signal.signal, number, signal.signal(number, on_signal))
            undo.enter_context(rig.emergency_stop)
            if not rig.can_wait:
                keys = single_keys(input_is_taken=rig.takes_standard_input)
                rig.emergency_stop.key_fd = self._key_fd = undo.enter_context(keys)
                self.is_present = self._key_fd >= 0 and not self.lets_it_rise
                self.warn(
                    f"{self.stop_keys} is the emergency stop. Ctrl-C parks."
                    if self._key_fd >= 0
                    else f"No key is watched. The emergency stop is: kill -USR1 {os.getpid()}"
                )
            yield

    def listening(self) -> AbstractContextManager[Callable[[], str]]:
        return lines_typed(self._key_fd)

    @contextmanager
    def progress(self, label: str, total: int) -> Iterator[Callable[[int], None]]:
        """Yields a function that takes the count so far. Logs get a line for each tenth."""
        if not sys.stderr.isatty():
            tenths_shown = 0

            def log(count: int) -> None:
                nonlocal tenths_shown
                if tenths_shown < count * 10 // total:
                    tenths_shown = count * 10 // total
                    self.warn(f"{label}: {count:,} of {total:,}")

            yield log
            return
        from rich import console, progress

        columns = (
            progress.TextColumn(label),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
        )
        bar = progress.Progress(
            *columns, console=console.Console(stderr=True), transient=True, auto_refresh=False
        )
        row = bar.add_task(label, total=total)

        def draw(count: int) -> None:
            with suppress(OSError):
                bar.update(row, completed=count, refresh=True)

        bar.start()
        try:
            yield draw
        finally:
            with suppress(OSError):
                bar.stop()


def with_console(command: Callable[..., int]) -> Callable[..., int]:
    """Adds --json, and passes the console as the first argument."""
    meaning = "Print the result as one JSON object."
    option = click.option("--json", is_flag=True, expose_value=False, help=meaning)
    return option(click.pass_obj(command))


def run_at_console(command: click.Command, arguments: Sequence[str]) -> int:
    """Turns each kind of error into its message and its exit code."""
    console = Console(as_json="--json" in arguments)
    try:
        return int(command.main(arguments, "gibbsarm", standalone_mode=False, obj=console))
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
