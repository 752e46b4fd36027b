"""`gibbsarm eval` and `gibbsarm reach`, which use a policy without changing it."""

import dataclasses
import math
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from gibbsarm.commands.output import Exit, Output, json_option
from gibbsarm.commands.wiring import Wiring, conclude, confirm_motion, open_rig, rig_options
from gibbsarm.controller import BadInputError, Controller, checks
from gibbsarm.controller.learning.controller import MAX_SEED
from gibbsarm.controller.tasks.goals import check_reachable
from gibbsarm.controller.tasks.tour import Tour
from gibbsarm.rigs.rig import Rig
from gibbsarm.simulation import UNTIL_DONE, Score, tour_task, unseen_goals
from gibbsarm.storage.folder import RunFolder
from gibbsarm.supervisor import Supervisor

MAX_GOALS = 100_000
ERROR_SOURCE = "Errors are by the arm model's kinematics, from the {} joint angles."


@click.command("eval")
@click.argument("run", type=Path)
@click.option("--goals", default=200, metavar="N", help="How many goals (default 200).")
@click.option("--seed", type=int, metavar="S", help="Picks the goals (default: the run's seed).")
@click.option("--min-success", default=0.0, metavar="RATE", help="Exit 1 below this (0 to 1).")
@rig_options
@json_option
@click.pass_obj
def evaluate(
    output: Output,
    /,
    run: Path,
    goals: int,
    seed: int | None,
    min_success: float,
    wiring: Wiring,
    yes: bool,
    **options: Any,
) -> int:
    """Score a run's frozen policy on unseen goals."""
    checks.whole_number("--goals", goals, 1, MAX_GOALS)
    checks.number("--min-success", min_success, 0, 1)
    settings, controller, _ = RunFolder(run).load(**options)
    seed = checks.whole_number("--seed", settings.seed if seed is None else seed, 0, MAX_SEED)
    with open_rig(output, settings, wiring, yes=yes) as rig:
        goals_m = unseen_goals(rig.settings, rig.loop.guard, goals, seed)
        tour, stopped = _visit(output, rig, controller, goals_m, yes)
    if not tour.visited:
        return stopped
    score = Score.of(tour, settings)
    output.result |= dataclasses.asdict(score)
    output.say(f"{score}\n{ERROR_SOURCE.format(rig.angles)}")
    return stopped or (Exit.MISSED if score.success_rate < min_success else Exit.DONE)


@click.command()
@click.argument("run", type=Path)
@click.option(
    "--to", "points", multiple=True, required=True, metavar="X,Y,Z", help="Metres; may repeat."
)
@rig_options
@json_option
@click.pass_obj
def reach(
    output: Output, /, run: Path, points: tuple[str, ...], wiring: Wiring, yes: bool, **options: Any
) -> int:
    """Move the tip to each point in turn."""
    goals_m = [_parse_point(point) for point in points]
    settings, controller, _ = RunFolder(run).load(**options)
    with open_rig(output, settings, wiring, yes=yes) as rig:
        for goal_m in goals_m:
            check_reachable(settings.model, rig.settings.limits, goal_m)
        tour, stopped = _visit(output, rig, controller, np.array(goals_m), yes)
    results = output.result["results"] = []
    for goal_m, pose_rad, error_m in zip(goals_m, tour.poses_rad, tour.errors_m, strict=False):
        reached, error_mm = bool(error_m <= settings.task.tolerance_m), float(error_m) * 1000
        results.append(
            {"goal": goal_m, "joints": pose_rad.tolist(), "error_mm": error_mm, "reached": reached}
        )
        output.say(
            f"{'Reached' if reached else 'Missed '} {','.join(f'{part:g}' for part in goal_m)}: "
            f"{error_mm:.1f} mm away, joints {' '.join(f'{angle:+.3f}' for angle in pose_rad)} rad"
        )
    output.say(ERROR_SOURCE.format(rig.angles))
    return stopped or (Exit.DONE if all(result["reached"] for result in results) else Exit.MISSED)


def _parse_point(text: str) -> list[float]:
    try:
        point_m = [float(part) for part in text.split(",")]
    except ValueError:
        point_m = []
    if len(point_m) != 3 or not all(map(math.isfinite, point_m)):
        raise BadInputError(f"--to takes three finite numbers, such as 0.25,0,0.1, not {text!r}")
    return point_m


def _visit(
    output: Output, rig: Rig, controller: Controller, goals_m: NDArray[np.float64], yes: bool
) -> tuple[Tour, int]:
    """The tour as far as it got, and the exit code if something cut it short."""
    tour = tour_task(rig.settings, controller, rig.loop.guard, goals_m)
    confirm_motion(output, rig, yes=yes)
    supervisor = Supervisor(rig, output.warn)
    with supervisor.on_watch(), output.progress("Reaching", len(goals_m)) as show:
        outcome = supervisor.run(tour, UNTIL_DONE, lambda: show(tour.visited))
    return tour, conclude(output, supervisor, outcome)
