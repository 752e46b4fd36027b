"""Recomputes each stretch of hardware practice, from the checkpoint saved at its start."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from gibbsarm.controller import Controller
from gibbsarm.controller.checkpoint import Checkpoint
from gibbsarm.controller.loop.replay import first_difference
from gibbsarm.controller.motion.guard import Guard
from gibbsarm.controller.tasks.practice import Practice
from gibbsarm.settings import settings_from_toml
from gibbsarm.storage.folder import RunFolder
from gibbsarm.storage.records import read_record_file, record_paths, start_path


class Verdict(NamedTuple):
    file: str
    ticks: int
    weights_sha256: str
    difference: str | None


def replay_run(folder: RunFolder) -> list[Verdict]:
    _, controller, checkpoint = folder.load()
    # Each stretch must end with the weights that the next began with, and the last with the run's.
    end_tick, end_sha256 = int(checkpoint.arrays["loop/ticks"][0]), controller.weights_sha256
    verdicts = []
    for path in reversed(record_paths(folder)):
        header, _ = read_record_file(path)
        if header.get("hardware"):
            verdicts.append(_replay_stretch(folder, path, end_tick, end_sha256))
        end_tick, end_sha256 = header["first_tick"], header.get("weights_sha256", "")
    return verdicts[::-1]


def _replay_stretch(folder: RunFolder, path: Path, end_tick: int, end_sha256: str) -> Verdict:
    header, records = read_record_file(path)
    records = records[: np.searchsorted(records["tick"], end_tick)]
    start = Checkpoint.read(start_path(path))
    settings, model = settings_from_toml(header["settings"]), folder.load()[0].model
    controller = Controller.from_checkpoint(start)
    guard = Guard(model, settings.limits, settings.rate_hz)
    goals_m = start.arrays["goals/points_m"]
    task = Practice(controller, model, guard, settings.task, settings.rate_hz, goals_m)
    start.restore("practice", task.state)

    difference = None
    if missing := end_tick - header["first_tick"] - len(records):
        difference = f"{missing:,} records are missing, so it cannot be recomputed"
    elif (tick := first_difference(task, records)) is not None:
        difference = f"the action differs at tick {tick:,}"
    elif controller.weights_sha256 != end_sha256:
        difference = "the actions match but the weights differ"
    return Verdict(path.name, len(records), controller.weights_sha256, difference)
