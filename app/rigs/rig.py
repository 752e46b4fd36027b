"""A rig is an arm in its loop, ready for work. This one is simulated."""

from queue import SimpleQueue
from typing import Any

from gibbsarm.controller.loop.loop import Loop
from gibbsarm.controller.loop.task import Outcome, Task
from gibbsarm.rigs.faults import explain
from gibbsarm.settings import RunSettings


class Rig:
    def __init__(self, settings: RunSettings, loop: Loop) -> None:
        self.settings, self.loop = settings, loop
        # Another thread prints these, so that a stuck terminal cannot hold the arm up.
        self.news: SimpleQueue[str] = SimpleQueue()

    def work(self, task: Task, ticks: int) -> Outcome:
        """Blocks, so it gets a thread of its own."""
        return self.loop.run(task, ticks)

    def request_stop(self, *, at_once: bool) -> None:
        self.loop.interrupted = True

    def fault(self, outcome: Outcome) -> str | None:
        """The cause and the remedy, unless the work simply ended or was interrupted."""
        return explain(outcome, self.loop)

    def summary(self) -> dict[str, Any]:
        return {"overruns": self.loop.timing["overruns"]}
