"""What commands print, and how they exit."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from typing import Any

import click


class Exit(IntEnum):
    DONE = 0
    MISSED = 1
    BAD_INPUT = 2
    FAULT = 3
    SIGNAL = 128  # plus the signal's number


class Output:
    """With --json, standard output gets one object at the end, and words go to standard error."""

    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self.result: dict[str, Any] = {}
        self._finished = False

    def say(self, text: str) -> None:
        self._print(text, to_errors=self.as_json)

    def warn(self, text: str) -> None:
        self._print(text, to_errors=True)

    def fail(self, cause: str) -> None:
        self.result["error"] = cause
        self.warn(f"gibbsarm: {cause}")

    def finish(self) -> None:
        if self.as_json and not self._finished:
            self._print(json.dumps(self.result), to_errors=False)
        self._finished = True

    @staticmethod
    def _print(text: str, *, to_errors: bool) -> None:
        # A closed terminal must not keep a run from saving.
        with suppress(OSError):
            print(text, file=sys.stderr if to_errors else sys.stdout, flush=True)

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


json_option = click.option(
    "--json", is_flag=True, expose_value=False, help="Print the result as one JSON object."
)
