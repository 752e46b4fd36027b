"""The arm on its table, in its true shapes, with its goal and the things that it sees."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from gibbsarm.controller.motion.model import ArmModel, Solid
from gibbsarm.controller.motion.rotations import AXES, about, basis_along, from_rpy
from gibbsarm.controller.motion.shapes import guarded_parts
from gibbsarm.skills.exhibits import Floats, Motion
from gibbsarm.views.drawing import HEIGHT, WIDTH, Drawing, Mark

# From metres to rightward, downward and nearer: a view from in front, right and above.
VIEW = np.array([[0.64, 0.77, 0.0], [0.385, -0.32, -0.866], [0.667, -0.554, 0.5]]).T
MOST_FRAMES = 150
# A solid's outline joins its farthest points in these directions.
TURNS = np.linspace(0, 2 * np.pi, 24, endpoint=False)
WAYS = np.array([np.cos(TURNS), np.sin(TURNS)])

Shape = tuple[str, Floats, float]  # a style, its points in each frame, and a radius


def _frames(body: ArmModel, poses_rad: Floats) -> list[tuple[Floats, Floats]]:
    """The origin and the rotation of each of the chain's frames, in each pose."""
    frames = [(np.zeros((len(poses_rad), 3)), np.broadcast_to(AXES, (len(poses_rad), 3, 3)))]
    angles_rad = iter(poses_rad.T)
    for joint in body.chain:
        origin_m, turn = frames[-1]
        own = about(basis_along(joint.axis)[2], next(angles_rad)) if joint.axis else AXES
        frames.append((origin_m + turn @ joint.xyz_m, turn @ from_rpy(joint.rpy_rad) @ own))
    return frames


def _placed(solid: Solid, origins_m: Floats, turns: Floats) -> Floats:
    return np.asarray(origins_m[:, None] + np.array(solid.points_m) @ turns.swapaxes(1, 2))


def _shapes(motion: Motion, ticks: slice) -> Iterator[Shape]:
    body = dataclasses.replace(motion.body.as_drawn(), fit=None)  # so a boxed arm has links too
    frames = _frames(body, motion.poses_rad[ticks])
    for frame, solid, is_stand_in in guarded_parts(body, None):
        yield "arm", _placed(solid, *frames[frame]), solid.radius_m / (2 if is_stand_in else 1)
    for thing in () if motion.things is None else motion.things[ticks].swapaxes(0, 1):
        for solid in motion.shape:
            points_m = _placed(solid, thing * (1, 1, 0), about(AXES[2], thing[:, 2]))
            yield "thing", points_m, 0.0
            yield "lid", points_m[:, 1::2], 0.0


class Camera:
    """It frames the table within the arm's reach, so the picture stands still."""

    def __init__(self, body: ArmModel, seen_m: Floats) -> None:
        lines = [[(mark, side, 0) for side in (-0.4, 0.4)] for mark in np.linspace(-0.4, 0.4, 6)]
        lines += [[(y, x, z) for x, y, z in line] for line in lines]
        self.table_m = (np.array(lines) + np.array([0.32, 0, 0])) * body.length_m + body.mount_m
        top_m = np.add(body.mount_m, (0, 0, 0.55 * body.length_m))
        seen = (np.vstack([seen_m, top_m, *self.table_m]) @ VIEW)[:, :2]
        low, high = np.nanmin(seen, axis=0), np.nanmax(seen, axis=0)
        self.scale = float((np.array([WIDTH - 20, HEIGHT - 20]) / (high - low)).min())
        self._corner = (WIDTH / 2, HEIGHT / 2) - self.scale * (low + high) / 2

    def on_page(self, points_m: Floats) -> Floats:
        return np.asarray((points_m @ VIEW)[..., :2] * self.scale + self._corner)

    def outlines(self, points_m: Floats, radius_m: float) -> Floats:
        points = self.on_page(points_m)
        farthest = np.nan_to_num(points @ WAYS).argmax(axis=1)
        corners = np.take_along_axis(points, farthest[..., None], 1)
        return np.asarray(corners + radius_m * self.scale * WAYS.T)


def draw_motion(motion: Motion) -> Drawing:
    ticks = slice(None, None, -(-len(motion.poses_rad) // MOST_FRAMES))
    return _filmed(motion, ticks, np.zeros((0, 3)))[0]


def _filmed(motion: Motion, ticks: slice, also_m: Floats) -> tuple[Drawing, Camera]:
    shapes = [*_shapes(motion, ticks)]
    camera = Camera(
        motion.body, np.vstack([also_m, *(each.reshape(-1, 3) for _, each, _ in shapes)])
    )
    outlines = [camera.outlines(points_m, radius_m).round() for _, points_m, radius_m in shapes]
    nearness = np.array([points_m.mean(axis=1) @ VIEW[:, 2] for _, points_m, _ in shapes]).T
    frames = []
    for number, nears in enumerate(nearness):
        marks = []
        for place in np.argsort(nears)[: np.isfinite(nears).sum()]:
            corners = outlines[place][number]
            is_new = (corners != np.roll(corners, 1, axis=0)).any(axis=1)
            marks += [Mark(shapes[place][0], corners[is_new])] if is_new.sum() > 1 else []
        if (
            motion.goals_m is not None
            and np.isfinite(goal_m := motion.goals_m[ticks][number]).all()
        ):
            marks.append(Mark("goal", camera.on_page(goal_m)))
        frames.append(marks)
    table = [Mark("grid", line) for line in camera.on_page(camera.table_m)]
    return Drawing(motion.caption, table, frames, len(motion.poses_rad) / motion.rate_hz), camera


def draw_still(motion: Motion) -> Drawing:
    """The arm as it ends, with the path of its tip and all its goals."""
    tips_m = _frames(motion.body, motion.poses_rad)[-1][0]
    goals_m = (
        np.zeros((0, 3)) if motion.goals_m is None else np.array([*{*map(tuple, motion.goals_m)}])
    )
    last, camera = _filmed(motion, slice(-1, None), np.vstack([tips_m, goals_m]))
    goals = (Mark("goal", goal) for goal in camera.on_page(goals_m))
    path = Mark("path", camera.on_page(tips_m))
    return Drawing(motion.caption, [*last.marks, *last.frames[0], path, *goals])
