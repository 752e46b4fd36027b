from gibbsarm.controller.checkpoint import Arrays
from gibbsarm.controller.loop.arm import Arm
from gibbsarm.controller.loop.clock import Clock
from gibbsarm.controller.loop.records import RecordRing
from gibbsarm.controller.loop.snapshot import Snapshot
from gibbsarm.controller.loop.task import Outcome, Task
from gibbsarm.controller.motion.guard import Guard

class Loop:
    arm: Arm
    guard: Guard
    clock: Clock
    records: RecordRing | None
    snapshot: Snapshot | None
    state: Arrays
    overruns: int
    tick_count: int
    def __init__(self, arm: Arm, guard: Guard, clock: Clock) -> None: ...
    def interrupt(self) -> None: ...
    def run(self, task: Task, ticks: int) -> Outcome: ...
