"""Runs a rig in a thread of its own, while the main thread shows progress and takes signals."""

import os
import signal
import sys
import termios
import tty
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import FrameType

from gibbsarm.controller.loop.emergency import EmergencyStop
from gibbsarm.controller.loop.task import Outcome, Task
from gibbsarm.outside.settings import STANDARD_INPUT
from gibbsarm.rigs.rig import Rig

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
TERMINAL = Path("/dev/tty")
REFRESH_SECONDS = 0.1


class Supervisor:
    def __init__(self, rig: Rig, tell: Callable[[str], None]) -> None:
        self.rig, self._tell = rig, tell
        self.signal_number = 0

    @contextmanager
    def on_watch(self, stop_keys: str = "Any key") -> Iterator[None]:
        """A signal then stops the rig in good order, and cuts nothing else short."""
        with ExitStack() as undo:
            for number in STOP_SIGNALS:
                undo.callback(signal.signal, number, signal.signal(number, self._on_signal))
            key_fd, real_time = -1, self.rig.loop.clock.real_time
            if real_time:
                is_piped = self.rig.settings.sensor.source == STANDARD_INPUT
                key_fd = undo.enter_context(_keyboard(is_piped))
            self.rig.loop.emergency_stop = undo.enter_context(EmergencyStop(key_fd))
            if key_fd >= 0:
                self._tell(f"{stop_keys} is the emergency stop. Ctrl-C parks.")
            elif real_time:
                self._tell(f"No key is watched. The emergency stop is: kill -USR1 {os.getpid()}")
            yield

    def _on_signal(self, number: int, _frame: FrameType | None) -> None:
        self.rig.request_stop(at_once=bool(self.signal_number) and number == signal.SIGINT)
        self.signal_number = self.signal_number or number

    def run(self, task: Task, ticks: int, show_progress: Callable[[], None]) -> Outcome:
        with ThreadPoolExecutor(1, "loop") as thread:
            outcome, done = thread.submit(self.rig.work, task, ticks), False
            try:
                while not done:
                    done = bool(wait([outcome], REFRESH_SECONDS).done)
                    show_progress()
                    while not self.rig.news.empty():
                        self._tell(self.rig.news.get())
            except BaseException:
                self.rig.request_stop(at_once=False)
                raise
        return outcome.result()


@contextmanager
def _keyboard(input_is_piped: bool) -> Iterator[int]:
    """The terminal, set to deliver keys at once; or -1 if this process has none to itself."""
    with ExitStack() as undo:
        try:
            fd = (
                undo.enter_context(TERMINAL.open()).fileno()
                if input_is_piped
                else sys.stdin.fileno()
            )
            earlier = termios.tcgetattr(fd) if os.tcgetpgrp(fd) == os.getpgrp() else None
        except OSError:
            earlier = None
        if earlier is None:
            yield -1
            return
        tty.setcbreak(fd)
        # Ctrl-S, Ctrl-Z and Ctrl-\ must stop the arm like any other key.
        mode = termios.tcgetattr(fd)
        mode[tty.IFLAG] &= ~termios.IXON
        mode[tty.CC][termios.VSUSP] = mode[tty.CC][termios.VQUIT] = os.fpathconf(fd, "PC_VDISABLE")
        termios.tcsetattr(fd, termios.TCSANOW, mode)
        try:
            yield fd
        finally:
            with suppress(termios.error):
                termios.tcsetattr(fd, termios.TCSAFLUSH, earlier)
