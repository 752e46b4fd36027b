"""Runs the loop in a thread of its own, while the main thread shows progress and takes signals."""

import signal
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from types import FrameType

from gibbsarm.controller.loop.loop import Loop
from gibbsarm.controller.loop.task import Outcome, Task

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
REFRESH_SECONDS = 0.1


class Supervisor:
    def __init__(self, loop: Loop) -> None:
        self.loop = loop
        self.signal_number = 0

    @contextmanager
    def catching_signals(self) -> Iterator[None]:
        """A signal then stops the loop between two ticks, and cuts nothing else short."""
        earlier = {number: signal.signal(number, self._on_signal) for number in STOP_SIGNALS}
        try:
            yield
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)

    def _on_signal(self, number: int, _frame: FrameType | None) -> None:
        self.signal_number = self.signal_number or number
        self.loop.interrupt()

    def run(self, task: Task, ticks: int, show_progress: Callable[[], None]) -> Outcome:
        with ThreadPoolExecutor(1, "loop") as thread:
            outcome = thread.submit(self.loop.run, task, ticks)
            try:
                while not wait([outcome], REFRESH_SECONDS).done:
                    show_progress()
            except BaseException:
                self.loop.interrupt()
                raise
        show_progress()
        return outcome.result()
