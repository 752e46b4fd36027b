"""The report's animations of the arm, as SVG that plays by itself."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller.checkpoint import Checkpoint
from gibbsarm.controller.loop.records import Event
from gibbsarm.controller.motion.chain import Chain
from gibbsarm.reaching import untrained_controller
from gibbsarm.report.charts import HEIGHT, WIDTH, figure, point_list
from gibbsarm.settings import RunSettings
from gibbsarm.simulation import VIEW, Demonstration, demonstrate, table_lines_m
from gibbsarm.storage.records import Records

ANIMATED_GOALS = 4
ANIMATED_SECONDS = 15
ANIMATION_FRAMES = 200


def before_and_after(settings: RunSettings, learned: Checkpoint) -> Iterable[str]:
    untrained = untrained_controller(settings).checkpoint()
    untrained.arrays = learned.arrays | untrained.arrays
    shown = [demonstrate(settings, each, ANIMATED_GOALS) for each in (untrained, learned)]
    captions = ("Before: it knows of no better move than none", "After")
    return _side_by_side(captions, shown, settings.rate_hz)


def first_and_last(settings: RunSettings, stretches: list[Records]) -> Iterable[str]:
    """From the recorded joint angles, for runs that cannot be simulated."""
    chain, ticks = Chain(settings.body), round(ANIMATED_SECONDS * settings.rate_hz)
    moving = [rows for rows in stretches if len(rows)]
    if not moving:
        return []
    shown = []
    for rows in (moving[0][:ticks], moving[-1][-ticks:]):
        was_read = rows["events"] & int(Event.BAD_REPLY) == 0
        poses_rad = np.where(was_read[:, None], rows["joints_rad"], rows["goals_rad"])
        arms_m = np.array([chain.points_m(pose) for pose in poses_rad])
        shown.append(Demonstration(np.zeros((0, 3)), arms_m, table_lines_m(settings)))
    captions = [f"The {end} {ANIMATED_SECONDS} seconds" for end in ("first", "last")]
    return _side_by_side(captions, shown, settings.rate_hz)


def _side_by_side(
    captions: Iterable[str], shown: list[Demonstration], rate_hz: float
) -> Iterable[str]:
    seen = np.vstack([np.vstack([*one.arms_m, one.goals_m, *one.table_m]) for one in shown]) @ VIEW
    scale = (np.array([WIDTH - 30, HEIGHT - 30]) / np.ptp(seen, axis=0)).min()
    offset = np.array([WIDTH, HEIGHT]) / 2 - (seen.min(axis=0) + seen.max(axis=0)) / 2 * scale
    for caption, demonstration in zip(captions, shown, strict=True):
        yield figure(caption, _animation(demonstration, VIEW * scale, offset, rate_hz))


def _animation(
    shown: Demonstration, view: NDArray[np.float64], offset: NDArray[np.float64], rate_hz: float
) -> list[str]:
    frames = shown.arms_m[:: max(len(shown.arms_m) // ANIMATION_FRAMES, 1)] @ view + offset
    goals = shown.goals_m @ view + offset
    timing = f'dur="{len(shown.arms_m) / rate_hz:g}s" repeatCount="indefinite"'
    hops = "".join(
        f'<animate attributeName="{name}" calcMode="discrete" {timing} '
        f'values="{";".join(f"{value:.0f}" for value in values)}"/>'
        for name, values in zip(("cx", "cy"), goals.T, strict=True)
    )
    return [
        *(
            f'<polyline class="grid" points="{point_list(m @ view + offset)}"/>'
            for m in shown.table_m
        ),
        f'<polyline class="arm" points="{point_list(frames[0])}"><animate attributeName="points" '
        f'{timing} values="{";".join(map(point_list, frames))}"/></polyline>',
        f'<circle class="missed" r="7">{hops}</circle>' if len(goals) else "",
    ]
