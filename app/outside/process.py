"""Starts and ends the process that runs a user's sensor or task, and hears what went wrong."""

import json
import os
import pickle
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from gibbsarm.controller import BadInputError
from gibbsarm.settings.sensor import STANDARD_INPUT

# Importing OpenCV on a Pi takes a good part of this.
START_SECONDS = 30
EXIT_SECONDS = 0.3


class UsersProcess:
    """`fds` are the loop's ends of its pipes: incoming, then outgoing."""

    def __init__(self, child: subprocess.Popen[bytes], fds: tuple[int, int], news_fd: int) -> None:
        self.fds, self._child, self._news_fd = fds, child, news_fd
        self.news: dict[str, Any] = {}  # the latest under ready, problem and failure
        self._unread = b""

    def listen(self, seconds: float) -> bool:
        """Take in some news. False if there was none in that time, or never will be."""
        if not select.select([self._news_fd], [], [], max(seconds, 0))[0]:
            return False
        heard = os.read(self._news_fd, 2**16)
        *lines, self._unread = (self._unread + heard).split(b"\n")
        for line in lines:
            self.news |= json.loads(line)
        return bool(heard)

    @property
    def has_ended(self) -> bool:
        return self._child.poll() is not None

    @property
    def trouble(self) -> str:
        """The last thing known to have gone wrong, if any."""
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(EXIT_SECONDS)
        self.listen(0)
        if "failure" not in self.news and (code := self._child.returncode) is not None:
            return f"it crashed ({signal.strsignal(-code)})" if code < 0 else "it exited"
        return str(self.news.get("failure", self.news.get("problem", "")))


@contextmanager
def users_process(role: str, source: str, **brief: object) -> Iterator[UsersProcess]:
    """`role` is "sensor" or "task". Yields once it is ready."""
    questions, answers, news = os.pipe(), os.pipe(), os.pipe()
    theirs = questions[0], answers[1], news[1]
    brief |= {"role": role, "source": source, "fds": theirs, "start_seconds": START_SECONDS}
    with ExitStack() as undo:
        undo.callback(os.close, news[0])
        undo.callback(os.close, answers[0])
        # The brief holds an arm's shapes, which are too long for an argument.
        pickle.dump(brief, letter := undo.enter_context(tempfile.TemporaryFile()))
        letter.seek(0)
        child = subprocess.Popen(
            [
                sys.executable,
                "-P",
                "-B",
                "-u",
                "-m",
                "gibbsarm.outside.child",
                str(letter.fileno()),
            ],
            stdin=None if source == STANDARD_INPUT else subprocess.DEVNULL,
            stdout=2,  # standard output is for --json
            pass_fds=(*theirs, letter.fileno()),
            start_new_session=True,  # so that Ctrl-C is ours alone
        )
        undo.callback(_end, child)
        undo.callback(os.close, questions[1])
        for fd in theirs:
            os.close(fd)
        process = UsersProcess(child, (answers[0], questions[1]), news[0])
        deadline = time.monotonic() + START_SECONDS
        while "ready" not in process.news:
            if not process.listen(deadline - time.monotonic()):
                cause = process.trouble or f"it gave nothing within {START_SECONDS} s"
                raise BadInputError(f"the {role} did not start: {cause}")
        process.news.pop("problem", None)
        yield process


def _end(child: subprocess.Popen[bytes]) -> None:
    with suppress(subprocess.TimeoutExpired):
        child.wait(EXIT_SECONDS)
    with suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()
