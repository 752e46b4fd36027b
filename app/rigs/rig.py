"""A rig is what a task runs on."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import numpy as np

from gibbsarm.controller import BadInputError
from gibbsarm.controller.checkpoint import Arrays, Checkpoint
from gibbsarm.controller.loop import real_time
from gibbsarm.controller.loop.emergency import EmergencyStop
from gibbsarm.controller.loop.loop import Loop
from gibbsarm.controller.loop.piped_sensor import PipedSensor
from gibbsarm.controller.loop.records import RecordRing
from gibbsarm.controller.loop.snapshot import Snapshot
from gibbsarm.controller.loop.task import Outcome
from gibbsarm.controller.motion.clearance import MARGIN_M, Clearance
from gibbsarm.controller.motion.model import ArmModel
from gibbsarm.controller.motion.routes import Pose
from gibbsarm.controller.tasks.tip_task import TipTask
from gibbsarm.controller.tasks.transit import Grip
from gibbsarm.extras import need_extra
from gibbsarm.findings import Finding
from gibbsarm.firmware_bridge.zeros import jaw_range_rad
from gibbsarm.outside.process import UsersProcess, users_process
from gibbsarm.rigs.faults import FAULT_OF, explain
from gibbsarm.settings import RunSettings
from gibbsarm.settings.sensor import STANDARD_INPUT, WEBCAM, is_python
from gibbsarm.sim.world import World

UNTIL_DONE = 2**62
WAKE_UP_LIMIT = Path("/dev/cpu_dma_latency")
# The guard's refusals are worth a word from this share of the ticks.
NOTABLY_REFUSED = 0.25
LONGEST_GRIP_S = 15
# A jaw that stops this far short of where it was sent has met something.
HOLDING_RAD = 0.06


class Rig(ExitStack, ABC):
    """Leaving its `with` closes all that it has entered, such as its port and users' processes."""

    can_wait = True  # its time stands still between jobs
    takes_standard_input = False

    def __init__(self, ticks: Arrays) -> None:
        super().__init__()
        self.emergency_stop, self._ticks = EmergencyStop(), ticks["ticks"]
        self.parts = {"loop": ticks}  # its own state, saved with what is learned
        self.about: dict[str, Any] = {}  # for the header of its records

    @property
    def tick_count(self) -> int:
        return int(self._ticks[0])

    @abstractmethod
    def run(self, task: Any, ticks: int) -> Outcome: ...

    def work(self, task: Any, ticks: int) -> Outcome:
        """Run a job's task, after whatever it needs first."""
        return self.run(task, ticks)

    @abstractmethod
    def interrupt(self, stops: int) -> None:
        """Any thread may say how many times it has been told to stop. With 0, it may run again."""

    @abstractmethod
    def record(self, snapshot: Snapshot | None = None) -> RecordRing:
        """From now on, put each tick in the ring returned, and serve the snapshot."""

    @abstractmethod
    def explain(self, outcome: Outcome) -> str | None:
        """The cause and the remedy, unless the work simply ended or was interrupted."""

    def restore(self, learned: Checkpoint) -> bool:
        """Take up `parts` from a checkpoint. Returns whether all is just where it was then."""
        learned.restore("loop", self.parts["loop"])
        return False

    def check_may_follow(self, earlier: list[dict[str, Any]]) -> None:
        """Refuse to add to a run whose stretches had this `about`."""

    def lost_helper(self) -> Outcome:
        return Outcome.RUNNING

    def summary(self) -> Finding:
        return Finding()

    @contextmanager
    def privileged(self, warn: Callable[[str], None]) -> Iterator[None]:
        """For the thread that runs it."""
        yield


class ArmRig(Rig):
    """An arm in its loop."""

    angles = "simulated"  # or "measured", or "commanded"
    policy = "SCHED_OTHER"
    world: World | None = None
    readings: tuple[tuple[float, ...], ...] = ()  # see Calibration.readings
    jaw_span_rad = 0.0  # from shut to open, if there is a jaw that can be driven

    def __init__(self, settings: RunSettings, loop: Loop) -> None:
        super().__init__(loop.state)
        self.settings, self.loop, self.can_wait = settings, loop, not loop.clock.real_time
        loop.emergency_stop = self.emergency_stop
        self.about = {"hardware": False, "soft": loop.guard.sag.is_soft}
        self.takes_standard_input = settings.sensor.source == STANDARD_INPUT
        self.processes: dict[str, UsersProcess] = {}  # under "sensor" and "task"
        self._task_process = self.enter_context(ExitStack())
        self.raised_rad: Pose = loop.guard.state["goal_rad"].copy()

    def start_process(self, role: str, source: str, **brief: object) -> UsersProcess:
        own = self._task_process if role == "task" else self
        self.processes[role] = own.enter_context(users_process(role, source, **brief))
        return self.processes[role]

    def end_job(self) -> Outcome:
        """Stop recording, and count ticks from 0 again. The loop must not be running."""
        self.loop.records = self.loop.snapshot = None
        self._ticks[0] = 0
        self.processes.pop("task", None)
        return Outcome.FINISHED

    def end_task_process(self) -> None:
        self._task_process.close()

    def __enter__(self) -> Self:
        try:
            self._attach_outside_sensor()
        except BaseException:
            self.close()
            raise
        return self

    def _attach_outside_sensor(self) -> None:
        sensor, loop = self.settings.sensor, self.loop
        if not sensor or sensor.is_simulated:
            return
        if sensor.source == WEBCAM:
            if self.can_wait:
                raise BadInputError(
                    "a webcam cannot see the simulated arm: add --port, or use --sensor camera"
                )
            need_extra("camera", "cv2")
        if self.can_wait and not is_python(sensor.source):
            raise BadInputError(
                f"sensor {sensor.source} is not tracker, camera or FILE.py:NAME, so it must be a "
                "pipe, which needs --port: another program cannot see the simulated arm"
            )
        pose_rad = loop.guard.state["goal_rad"].tolist()
        brief = {"settings": sensor, "pose_rad": pose_rad, "real_time": not self.can_wait}
        fds = self.start_process("sensor", sensor.source, **brief).fds
        loop.sensor = PipedSensor(sensor, len(pose_rad), loop.clock, fds)

    def first_sample(self) -> list[float]:
        """For a task's rehearsal: the latest that the loop has had, or else the sensor's first."""
        process, sensor = self.processes.get("sensor"), self.loop.sensor
        if process and sensor and sensor.state["value"].any():
            return list(sensor.state["value"][: sensor.width].tolist())
        return list(process.news["ready"]["value"]) if process else []

    def run(self, task: Any, ticks: int = UNTIL_DONE) -> Outcome:
        return self.loop.run(task, ticks)

    def work(self, task: Any, ticks: int) -> Outcome:
        """For a task that moves the jaw, the guard keeps clear all that the jaw could sweep."""
        if isinstance(task, TipTask) and self.jaw_span_rad:
            ends_rad = [opening * self.jaw_span_rad for opening in task.openings]
            pose_rad, jaw_rad = self.angles_rad()
            if not self.jaw_clearance(pose_rad)(jaw_rad, *ends_rad):
                return Outcome.BLOCKED
            if (outcome := self.grip(ends_rad[0])) != Outcome.FINISHED:
                return outcome
            self.loop.guard.reshape(self.with_jaw(self.angles_rad()[1], *ends_rad))
        return self.run(task, ticks)

    def angles_rad(self) -> tuple[Pose, float]:
        """The joints' and the jaw's, as last measured."""
        latest = self.loop.monitor.latest
        return np.array(latest["joints_rad"][: self.loop.guard.joint_count]), latest["jaw_rad"]

    def with_jaw(self, *angles_rad: float) -> ArmModel:
        """The model, with its jaw anywhere between these angles from shut."""
        model = self.loop.guard.model
        assert model.jaw
        range_rad = jaw_range_rad(model.jaw, self.jaw_span_rad, *angles_rad)
        return dataclasses.replace(model, jaw_range_rad=range_rad)

    def jaw_clearance(self, pose_rad: Pose) -> Callable[..., bool]:
        """Says whether the jaw, anywhere between some angles, is as clear as it is now."""

        def gap_m(*angles_rad: float) -> float:
            clearance = Clearance(self.with_jaw(*angles_rad), self.loop.guard.limits)
            return clearance.gap_m(pose_rad, MARGIN_M)

        least_m = gap_m(self.angles_rad()[1]) - MARGIN_M / 4
        return lambda *angles_rad: gap_m(*angles_rad) >= least_m

    @property
    def holds_something(self) -> bool:
        jaw = self.loop.guard.jaw
        return jaw.is_driven and self.angles_rad()[1] - jaw.wanted_rad > HOLDING_RAD

    def grip(self, wanted_rad: float) -> Outcome:
        """A jaw that has met something may yet go on, so the guard keeps its way clear too."""
        guard = self.loop.guard
        ticks = round(LONGEST_GRIP_S * self.settings.rate_hz / min(guard.limits.speed_rad_s, 1))
        lets_go = self.holds_something and wanted_rad > guard.jaw.wanted_rad
        if lets_go and (outcome := self.run(Grip(guard, eases=True), ticks)) != Outcome.FINISHED:
            return outcome
        guard.reshape(self.with_jaw(now_rad := self.angles_rad()[1], wanted_rad))
        guard.jaw.head_for(wanted_rad, now_rad)
        outcome = self.run(Grip(guard), ticks)
        if outcome != Outcome.FINISHED:
            guard.jaw.stop()
        guard.reshape(self.with_jaw(self.angles_rad()[1], guard.jaw.wanted_rad))
        return outcome

    def interrupt(self, stops: int) -> None:
        self.loop.interrupted = stops > 0

    def record(self, snapshot: Snapshot | None = None) -> RecordRing:
        ring = RecordRing(self.loop.guard.joint_count, self.settings.sensor.width)
        self.loop.records, self.loop.snapshot = ring, snapshot
        return ring

    def lost_helper(self) -> Outcome:
        ended = (FAULT_OF[role] for role, process in self.processes.items() if process.has_ended)
        return next(ended, Outcome.RUNNING)

    def explain(self, outcome: Outcome) -> str | None:
        return explain(outcome, self.loop, self.processes)

    def summary(self) -> Finding:
        tally, found = self.loop.timing, Finding()
        share = tally["refused_ticks"] / max(tally["ticks"], 1)
        found.add(overruns=tally["overruns"], refused_share=share)
        if share >= NOTABLY_REFUSED and self.loop.monitor.watches_stalls:  # unless it only reads
            found.add(
                f"The guard held the arm back in {share:.0%} of ticks, from the table, itself, "
                "a keep-out box or a joint's limit."
            )
        if sensor := self.loop.sensor:
            counts = {kind: getattr(sensor, kind) for kind in ("late", "malformed", "missing")}
            line = f"Samples: {', '.join(f'{count:,} {kind}' for kind, count in counts.items())}."
            found.add(line, **{f"{kind}_samples": count for kind, count in counts.items()})
            if sensor.malformed:
                found.add(f"Note: {self.processes['sensor'].trouble}")
        return found

    @contextmanager
    def privileged(self, warn: Callable[[str], None]) -> Iterator[None]:
        with ExitStack() as held:
            if not self.can_wait:
                refused = real_time().go_real_time()
                self.policy = "SCHED_OTHER" if "real-time priority" in refused else "SCHED_FIFO"
                if refused:
                    warn(
                        f"Running without {' or '.join(refused)}, so ticks may be late: "
                        "`gibbsarm doctor` has the remedy."
                    )
                # While this is open, cores do not sleep deeply, and so wake sooner. It needs root.
                with suppress(OSError):
                    held.enter_context(WAKE_UP_LIMIT.open("r+b", buffering=0)).write(bytes(4))
            yield
