"""The most that a tick of practice can cost: as a bound, and as timed here."""

from typing import Any

import numpy as np

from gibbsarm.controller import Controller
from gibbsarm.controller.learning.cost import Cost
from gibbsarm.controller.learning.tiles import Tiles
from gibbsarm.controller.loop.records import RecordRing
from gibbsarm.controller.tasks.pace import Pace
from gibbsarm.reaching import practice_task, untrained_controller
from gibbsarm.settings import RunSettings
from gibbsarm.simulation import simulated_loop

TIMED_DECISIONS = 40


def with_every_tile_hit(controller: Controller) -> Controller:
    """No state can cost more than any state does with these tiles."""
    first = np.zeros_like(controller.tiles.first)
    return controller.with_tiles(Tiles(first, first + controller.tiles.last.max(axis=0)))


def worst_case(settings: RunSettings) -> dict[str, Any]:
    loop, controller = simulated_loop(settings), untrained_controller(settings)
    cost = Cost(settings.controller, len(controller.state_low), len(controller.action_low))
    task = practice_task(settings, with_every_tile_hit(controller), loop.guard)
    ring = loop.records = RecordRing(loop.guard.joint_count)
    ticks_per_decision = Pace.under(loop.guard, settings.rate_hz).ticks_per_decision
    times_ns = []
    for _ in range(TIMED_DECISIONS):
        loop.run(task, min(ticks_per_decision, 1000))
        times_ns.append(ring.drain()["compute_ns"].max(initial=0))
    return {
        "operations": cost.most_operations(settings.task.hindsight_updates),
        "memory_bytes": cost.most_bytes + sum(array.nbytes for array in task.state.values()),
        "compute_us": float(np.median(times_ns)) / 1000,
    }
