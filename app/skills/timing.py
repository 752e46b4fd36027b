"""How long the learning loop takes here, and the most that a tick can cost."""

import dataclasses
import os
import platform
import re
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gibbsarm.controller import BadInputError, Controller
from gibbsarm.controller.learning.cost import Cost
from gibbsarm.controller.learning.kernels import INSTRUCTION_SET
from gibbsarm.controller.loop import real_time
from gibbsarm.controller.loop.loop import READ_SHARE
from gibbsarm.controller.loop.task import Outcome
from gibbsarm.controller.steering.pace import Pace
from gibbsarm.rigs.rig import ArmRig
from gibbsarm.rigs.session import Ending
from gibbsarm.rigs.simulated import SimulatedRig
from gibbsarm.rigs.wiring import Venue, Wiring
from gibbsarm.settings import RunSettings
from gibbsarm.settings.arm import LEAST_RATE_HZ, MOST_RATE_HZ
from gibbsarm.skills.exhibits import Floats
from gibbsarm.skills.on_arm import ArmSkill, run_recorded
from gibbsarm.skills.reach import ReachSkill
from gibbsarm.storage.records import Records, gathered

TIMED_DECISIONS = 40


@dataclass(frozen=True)
class Timing:
    times_us: dict[str, Floats]  # of each part of each tick, and of their sum
    machine: dict[str, Any]
    ending: Ending
    controller: Controller


def time_loop(skill: ArmSkill, venue: Venue, ticks: int) -> Timing:
    """A real arm is only read, and a still arm has nothing to learn. So the learner is timed on a
    simulated one, and the bus apart from it.
    """
    settings, alone = skill.settings, ReachSkill(skill.settings.for_the_arm_alone())
    if not settings.model.has_geometry:
        raise BadInputError(
            "timing is done on a simulated arm, so it needs a built-in arm or a URDF"
        )
    times_us: dict[str, Floats] = {}

    def time_on(rig: ArmRig, own: ArmSkill, **columns: str) -> Timing:
        pieces, (task, controller) = list[Records](), own.practice(rig)
        ending = run_recorded(rig, venue, task, ticks, "Timing", pieces.append)
        times_us.update({part: gathered(pieces, name) / 1000 for part, name in columns.items()})
        return Timing(times_us, describe_machine(rig.policy), ending, controller)

    if venue.wiring != Wiring():
        with dataclasses.replace(venue, only_reads=True).connect(alone.settings) as rig:
            if (timing := time_on(rig, alone, bus="bus_ns")).ending.outcome != Outcome.FINISHED:
                return timing
            bus = rig.connection.bus  # no goal was sent, so its bytes are counted instead
            times_us["bus"] += 1e6 * bus.wire_seconds(bus.goal_bytes(len(settings.model.joints)))
    own, clock = skill if settings.own_task else alone, real_time().RealTimeClock(settings.rate_hz)
    with SimulatedRig(own.settings, clock=clock) as simulated:
        timing = time_on(simulated, own, wake_up="late_ns", compute="compute_ns")
    if timing.ending.outcome == Outcome.FINISHED:
        times_us["tick"] = np.sum([*times_us.values()], axis=0)
    return timing


def safe_rate_hz(times_us: dict[str, Floats], worst_compute_us: float) -> int:
    """At which all but one tick in a thousand, and the costliest, leave the loop time to spare."""
    with_worst_us = times_us["tick"] + (worst_compute_us - times_us["compute"]).clip(0)
    rate_hz = int(min(READ_SHARE * 1e6 / np.percentile(with_worst_us, 99.9), MOST_RATE_HZ))
    return rate_hz if rate_hz >= LEAST_RATE_HZ else 0


def describe_machine(policy: str) -> dict[str, Any]:
    # A Pi names its board under "Model".
    names = re.findall(r"^(?:model name|Model)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    return {
        "cpu": names[-1] if names else platform.machine(),
        "cores": os.cpu_count(),
        "kernel": platform.release(),
        "kernels": INSTRUCTION_SET,
        "policy": policy,
    }


def worst_case(settings: RunSettings, controller: Controller) -> dict[str, Any]:
    """Its time is the median of decisions in which every tile is hit."""
    cost = Cost(controller.settings, len(controller.state_low), len(controller.action_low))
    costliest = controller.with_tiles(controller.tiles.everywhere())
    hindsight_updates = 0 if settings.own_task else settings.task.hindsight_updates
    times_ns, own_bytes = _steps(costliest) if settings.own_task else _reaching(settings, costliest)
    return {
        "operations": cost.most_operations(hindsight_updates),
        "memory_bytes": cost.most_bytes + own_bytes,
        "compute_us": float(np.median(times_ns)) / 1000,
    }


def _reaching(settings: RunSettings, controller: Controller) -> tuple[list[int], int]:
    rig = SimulatedRig(settings := settings.for_the_arm_alone())
    task, ring = ReachSkill(settings).practice_task(controller, rig.loop.guard), rig.record()
    times_ns = []
    for _ in range(TIMED_DECISIONS):
        rig.run(task, min(Pace.under(rig.loop.guard, settings.rate_hz).ticks_per_decision, 1000))
        times_ns.append(ring.drain()["compute_ns"].max(initial=0))
    return times_ns, sum(array.nbytes for array in task.state.values())


def _steps(controller: Controller) -> tuple[list[int], int]:
    times_ns, action = [], controller.act(controller.state_low)
    for state in np.linspace(controller.state_low, controller.state_high, TIMED_DECISIONS):
        began_ns = time.perf_counter_ns()
        action = controller.step(action[0], state)
        times_ns.append(time.perf_counter_ns() - began_ns)
    return times_ns, 0
