"""How long the learning loop takes here, and the most that a tick can cost."""

import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gibbsarm.controller import BadInputError
from gibbsarm.controller.learning.cost import Cost
from gibbsarm.controller.learning.kernels import INSTRUCTION_SET
from gibbsarm.controller.steering.pace import Pace
from gibbsarm.rigs.session import Ending
from gibbsarm.rigs.simulated import SimulatedRig
from gibbsarm.rigs.wiring import Venue
from gibbsarm.settings import RunSettings
from gibbsarm.skills.exhibits import Floats
from gibbsarm.skills.on_arm import run_recorded
from gibbsarm.skills.reach import ReachSkill
from gibbsarm.storage.records import Records

TIMED_DECISIONS = 40


@dataclass(frozen=True)
class Timing:
    times_us: dict[str, Floats]  # of each part of each tick, and of their sum
    machine: dict[str, Any]
    ending: Ending


def time_loop(settings: RunSettings, venue: Venue, ticks: int) -> Timing:
    if not settings.model.has_geometry:
        raise BadInputError("timing uses no sensor, so it needs a built-in arm or a URDF")
    with venue.open_timed_rig(settings) as rig:
        columns, times_ns = rig.timed_columns, []

        def take(rows: Records) -> None:
            times_ns.append([rows[column].copy() for column in columns.values()])

        ending = run_recorded(
            rig, venue, ReachSkill(settings).practice(rig)[0], ticks, "Timing", take
        )
    times_us = dict(zip(columns, np.hstack(times_ns) / 1000, strict=True))
    return Timing(
        times_us | {"tick": np.sum([*times_us.values()], axis=0)},
        describe_machine(rig.policy),
        ending,
    )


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


def worst_case(settings: RunSettings) -> dict[str, Any]:
    skill, rig = ReachSkill(settings), SimulatedRig(settings)
    controller, ring, times_ns = skill.controller(), rig.record(), []
    cost = Cost(settings.controller, len(controller.state_low), len(controller.action_low))
    costliest = controller.with_tiles(controller.tiles.everywhere())
    task = skill.practice_task(costliest, rig.loop.guard)
    for _ in range(TIMED_DECISIONS):
        rig.run(task, min(Pace.under(rig.loop.guard, settings.rate_hz).ticks_per_decision, 1000))
        times_ns.append(ring.drain()["compute_ns"].max(initial=0))
    return {
        "operations": cost.most_operations(settings.task.hindsight_updates),
        "memory_bytes": cost.most_bytes + sum(array.nbytes for array in task.state.values()),
        "compute_us": float(np.median(times_ns)) / 1000,
    }
