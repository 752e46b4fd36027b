"""Recomputes each stretch of hardware practice, from the checkpoint saved at its start."""

import tomllib
from typing import NamedTuple

from gibbsarm.controller import BadInputError
from gibbsarm.controller.checkpoint import Checkpoint
from gibbsarm.controller.loop.replay import first_difference
from gibbsarm.controller.motion.guard import Guard
from gibbsarm.settings.files import upgraded
from gibbsarm.skills import stored_skill
from gibbsarm.skills.reach import ReachSkill
from gibbsarm.storage.records import Stretch, in_pieces
from gibbsarm.storage.run import Run, tick_of


class Verdict(NamedTuple):
    file: str
    ticks: int
    weights_sha256: str
    difference: str | None


def replay_run(run: Run) -> list[Verdict]:
    skill, verdicts = stored_skill(run), []
    if not isinstance(skill, ReachSkill):
        raise BadInputError(f"only reaching can be recomputed, and this run learned {skill.what}")
    # Each stretch must end with the weights that the next began with, and the last with the run's.
    end = tick_of(skill.learned), skill.controller().weights_sha256
    for number in reversed(run.stretch_numbers()):
        name = run.records_path(number).name
        try:
            stretch = Stretch.read(run, number)
            if stretch.about.get("hardware"):
                start = Checkpoint.read(run.start_path(number))
                verdicts.append(Verdict(name, *_recompute(skill, stretch, start, *end)))
            end = stretch.about["first_tick"], stretch.about.get("weights_sha256", "")
        except BadInputError as error:
            verdicts.append(Verdict(name, 0, "", str(error)))
            if run.start_path(number).exists():
                began = skill.knowing(Checkpoint.read(run.start_path(number)))
                end = tick_of(began.learned), began.controller().weights_sha256
    if not verdicts:
        raise BadInputError(f"{run.path} has no practice on hardware; its settings repeat it")
    return verdicts[::-1]


def _recompute(
    now: ReachSkill, stretch: Stretch, start: Checkpoint, end_tick: int, end_sha256: str
) -> tuple[int, str, str | None]:
    # The arm's file may have moved since, so its copy in the run stands in.
    values = upgraded(tomllib.loads(stretch.about["settings"])) | {"arm": now.settings.arm}
    settings = now.parse(values | {"simulated_arm": ""})
    skill, rows = type(now)(settings, start), stretch.before(end_tick).rows
    stiffnesses = [0.0] * len(settings.model.joints) if stretch.about.get("soft") else None
    guard = Guard(settings.model, settings.limits, settings.rate_hz, stiffnesses)
    controller, difference = skill.controller(), None
    task = skill.practice_task(controller, guard, start.part("goals").get("points_m"))
    start.restore(skill.part, task.state)
    if missing := end_tick - stretch.about["first_tick"] - len(rows):
        difference = f"{missing:,} records are missing, so it cannot be recomputed"
    elif (tick := first_difference(task, in_pieces([rows]))) is not None:
        difference = f"the action differs at tick {tick:,}"
    elif controller.weights_sha256 != end_sha256:
        difference = "the actions match but the weights differ"
    return len(rows), controller.weights_sha256, difference
