"""`gibbsarm plan`."""

from pathlib import Path
from typing import Any

import click
import numpy as np

from gibbsarm.cli.console import Console, Exit, with_console
from gibbsarm.papers.pictures import figures_for
from gibbsarm.sim.gridworld import Gridworld, Plan, planner

ARROWS = np.array(list("↑→↓←"))


@click.command()
@click.argument("name", metavar="MAP|trap|flag-maze|dyna-maze")
@click.option("--steps", type=int, metavar="N", help="How many moves it may sample.")
@click.option("--slip", type=float, metavar="P", help="The chance of slipping sideways (0.1).")
@click.option("--discount", "--gamma", default=0.95, metavar="G", help="Default 0.95.")
@click.option("--method", type=click.Choice(planner.METHODS), default="heap", help="Default heap.")
@click.option("--optimism", type=float, metavar="VALUE", help="Start values; not for heap.")
@click.option("--variance-floor", default=0.0, metavar="C", help="For ci and product; try 0.01.")
@click.option("--seed", default=0, metavar="S", help="Default 0.")
@click.option("--draw", type=Path, metavar="FILE.png", help="Also draw the policy.")
@with_console
def plan(
    console: Console, /, name: str, slip: float | None, draw: Path | None, **options: Any
) -> int:
    world = Gridworld.load(name, slip)
    figures = draw and figures_for(draw)
    total = options["steps"] or planner.usual_steps(world.mdp, options["method"])
    with console.progress("Sampling moves", total) as show:
        planned = planner.plan(world, show_progress=show, **options)

    stages = [
        (title, _arrows(world, planned, states)) for title, states in world.stages(planned.policy)
    ]
    for title, rows in stages:
        console.say("\n".join([*([f"{title}:"] if title else []), *rows, ""]))
    console.say(
        f"Start value {planned.policy_start_value:.6g}, where the optimum is "
        f"{planned.optimal_start_value:.6g}, from {planned.steps:,} moves and "
        f"{planned.backups:,} backups."
    )
    keys = ("optimal_start_value", "policy_start_value", "steps", "backups")
    console.result |= {key: getattr(planned, key) for key in keys}
    console.result |= {"states": world.mdp.state_count, "policy": [rows for _, rows in stages]}
    if figures:
        figures.draw_plan(world, planned, draw)
        console.say(f"Picture: {draw}")
    return Exit.DONE


def _arrows(world: Gridworld, planned: Plan, states: slice) -> list[str]:
    """Two characters a cell: what is there, then the move, if it was ever visited."""
    moves = np.where(planned.visited[states], ARROWS[planned.policy[states]], " ")
    moves[(world.kinds == ".") & ~planned.visited[states]] = "·"
    cells = np.full(world.grid.shape, "##")
    cells[world.grid != "#"] = np.char.add(np.where(world.kinds == ".", " ", world.kinds), moves)
    return [" ".join(row).rstrip() for row in cells]
