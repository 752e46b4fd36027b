"""A session keeps a rig's loop in a thread of its own, and gives it work from a mailbox."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import Any, Self

from gibbsarm.controller.loop.task import Outcome
from gibbsarm.findings import Finding
from gibbsarm.rigs.attendant import Attendant
from gibbsarm.rigs.rig import Rig

REFRESH_SECONDS = 0.1


class Result:
    """An outcome still to come.

    Those who wait hold no lock that another thread needs. With a Future they do, and an exception
    from a signal's handler can leave it held for good.
    """

    def __init__(self) -> None:
        self._told: Outcome | BaseException | None = None
        self._bell: SimpleQueue[None] = SimpleQueue()

    @property
    def is_in(self) -> bool:
        return self._told is not None

    def tell(self, told: Outcome | BaseException) -> None:
        self._told = told
        self._bell.put(None)

    def wait(self, seconds: float) -> None:
        if not self.is_in:
            with suppress(Empty):
                self._bell.get(timeout=seconds)

    def get(self) -> Outcome:
        if isinstance(self._told, BaseException):
            raise self._told
        assert self._told is not None
        return self._told


@dataclass
class Job:
    work: Callable[[], Outcome]  # after a rest, it is called again to go on
    start_afresh: Callable[[], None] = lambda: None
    result: Result = field(default_factory=Result)
    has_begun: bool = False


@dataclass(frozen=True)
class Ending:
    outcome: Outcome
    fault: str | None
    summary: Finding


class Session:
    """Work that is neither finished nor cancelled ends it. Leaving its `with` sets `ending`."""

    ending: Ending

    def __init__(self, rig: Rig, attendant: Attendant) -> None:
        self.rig, self.attendant = rig, attendant
        self._mailbox: SimpleQueue[Job | None] = SimpleQueue()
        # A thread of their own passes these on, so no stuck terminal or disk holds up arm or news.
        self._news: SimpleQueue[str | None] = SimpleQueue()
        self._lock, self._ended = threading.RLock(), Result()
        self._stops = 0  # 1 to stop in good order, and 2 at once
        self._requests = 0  # to stop, from the attendant
        self.is_cancelled = False
        self.fault: tuple[Outcome, str] | None = None  # the first, with its cause and remedy

    def __enter__(self) -> Self:
        self._held = ExitStack()
        self._held.enter_context(self.attendant.watching(self.rig, self.stop))
        self._held.enter_context(self._telling_news())
        threading.Thread(target=self._serve, name="session", daemon=True).start()
        return self

    def __exit__(self, error: object, *_: object) -> None:
        with self._held:
            if error:
                self._halt()
            self.close()
            outcome = self._await_end()
        outcome, cause = self.fault or (outcome, None)
        self.ending = Ending(outcome, cause, self.rig.summary())

    def _await_end(self) -> Outcome:
        """The port must outlive the loop, so Ctrl-C can only hurry the end."""
        while True:
            try:
                return self._await(self._ended)
            except (KeyboardInterrupt, SystemExit) as error:
                if self._ended.is_in:
                    return self._ended.get()
                self.stop(at_once=isinstance(error, KeyboardInterrupt) and self._stops > 0)

    @property
    def is_ending(self) -> bool:
        return bool(self._stops or self.fault) or self._ended.is_in

    def run(self, task: Any, ticks: int, show: Callable[[], None] = lambda: None) -> Outcome:
        """Block until the job is over, calling `show` now and then."""
        return self.finish(self.job(task, ticks), show)

    def do(self, errand: Callable[[], Outcome]) -> Outcome:
        """In the session's thread, where the loop is sure not to be running."""
        return self.finish(Job(errand))

    def job(self, task: Any, ticks: int) -> Job:
        last_tick = self.rig.tick_count + ticks
        return Job(lambda: self.rig.work(task, last_tick - self.rig.tick_count), task.start_afresh)

    def begin(self, job: Job) -> None:
        """Unless it has begun already."""
        with self._lock:
            if not job.has_begun:
                job.has_begun = True
                self._mailbox.put(job)
            self._steer()

    def finish(self, job: Job, show: Callable[[], None] = lambda: None) -> Outcome:
        try:
            self.begin(job)
            return self._await(job.result, show)
        except BaseException:
            self.cancel()
            if job.has_begun:
                self._await(job.result)
            raise

    def pause(self, seconds: float, job: Job | None = None) -> Outcome:
        """Let real time pass while the arm holds, or until a job that goes on meanwhile is over."""
        until_s, result = time.monotonic() + seconds, job.result if job else self._ended
        while (left_s := until_s - time.monotonic()) > 0:
            result.wait(min(left_s, REFRESH_SECONDS))
            if result.is_in or self._ended.is_in or self.is_cancelled:
                break
        return Outcome.INTERRUPTED if self.is_cancelled or self.is_ending else Outcome.FINISHED

    def cancel(self, is_cancelled: bool = True) -> None:
        """Until this is undone, jobs are interrupted, and the session goes on."""
        with self._lock:
            self.is_cancelled = is_cancelled
            self._steer()

    def close(self) -> None:
        """Begin to end, without waiting."""
        with self._lock:
            self._mailbox.put(None)
            self._steer()

    def stop(self, at_once: bool = False) -> None:
        """Any thread may call this, as may a signal's handler."""
        self._requests += 1
        self._halt(1 + at_once)

    def fail(self, outcome: Outcome, cause: str) -> None:
        self.fault = self.fault or (outcome, cause)
        self._halt()

    def _halt(self, stops: int = 1) -> None:
        with self._lock:
            self._stops = max(self._stops, stops)
            self._steer()

    @contextmanager
    def _telling_news(self) -> Iterator[None]:
        def tell() -> None:
            with suppress(Exception):
                for text in iter(self._news.get, None):
                    self.attendant.warn(text)

        (teller := threading.Thread(target=tell, name="news", daemon=True)).start()
        try:
            yield
        finally:
            self._news.put(None)
            teller.join()

    def _blame(self, outcome: Outcome) -> Outcome:
        if not self.fault and (cause := self.rig.explain(outcome)):
            self.fault = outcome, cause
        return outcome

    def _steer(self) -> None:
        """Tell the loop whether to return. The lock is held."""
        self.rig.interrupt(self._stops or self.is_cancelled)

    def _await(self, result: Result, show: Callable[[], None] = lambda: None) -> Outcome:
        while True:
            if not self._ended.is_in:
                result.wait(REFRESH_SECONDS)
            is_over = result.is_in or self._ended.is_in
            show()
            if is_over:
                return (result if result.is_in else self._ended).get()

    def _serve(self) -> None:
        try:
            with self.rig.privileged(self._news.put):
                self._ended.tell(self._live())
        except BaseException as error:
            self._ended.tell(error)

    def _live(self) -> Outcome:
        outcome = Outcome.FINISHED
        while outcome == Outcome.FINISHED and (job := self._next_job()):
            outcome = self._blame(self._carry_out(job))
            goes_on = outcome == Outcome.INTERRUPTED and self.is_cancelled and not self._stops
            job.result.tell(outcome)
            outcome = Outcome.FINISHED if goes_on else outcome
        return outcome

    def _next_job(self) -> Job | None:
        return self._mailbox.get()

    def _carry_out(self, job: Job) -> Outcome:
        return job.work()
