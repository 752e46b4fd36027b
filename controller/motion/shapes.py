"""The solids and masses of an arm's frames, with stand-ins for what its model does not say."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gibbsarm.controller.motion.chain import carried
from gibbsarm.controller.motion.model import ArmModel, Joint, Link, MotionLimits, Solid, Triple
from gibbsarm.controller.numerics import sin_cos

ORIGIN = (0.0, 0.0, 0.0)
USUAL_LINK_RADIUS_M = 0.025
# An SO-101 and an OpenManipulator-X both weigh about this much for their length.
USUAL_KG_PER_M = 1.1
# A turning solid is held by its copies this far apart, grown to cover the arcs between.
SWEEP_STEP_RAD = math.tau / 16
# With more doubt than this, the last joint's link is taken to be at every angle at once.
MOST_LAST_DOUBT_RAD = 0.5

Floats = NDArray[np.float64]


class Part(NamedTuple):
    frame: int  # 0 is the base
    solid: Solid
    is_stand_in: bool


def last_turning_frame(model: ArmModel) -> int:
    return max(frame for frame, joint in enumerate(model.chain, 1) if joint.axis is not None)


def link_parts(model: ArmModel, link_radius_m: float | None) -> Iterator[Part]:
    """All but the jaw. A link of unknown shape gets a capsule, as all do if given a radius."""
    ends_m = [*(joint.xyz_m for joint in model.chain), ORIGIN]
    for frame, (link, end_m) in enumerate(zip(model.links, ends_m, strict=True)):
        yield from (Part(frame, solid, False) for solid in link.solids)
        if any(end_m) and (link_radius_m or not link.is_shape_known):
            yield Part(frame, Solid((ORIGIN, end_m), link_radius_m or USUAL_LINK_RADIUS_M), True)


def guarded_parts(model: ArmModel, link_radius_m: float | None) -> list[Part]:
    """Wherever the jaw may be, and however wrong the last joint's zero."""
    if model.is_boxed:
        return []
    parts, hand = [*link_parts(model, link_radius_m)], last_turning_frame(model)
    for frame, joint in enumerate(model.chain[hand:], hand):
        if model.links[frame].is_shape_known:  # but its solids may end short of a tool's tip
            parts.append(Part(frame, Solid((ORIGIN, joint.xyz_m)), False))
    if jaw := model.jaw:
        parts += [Part(hand, swept(jaw, s, *model.jaw_range_rad), False) for s in jaw.link.solids]
    if (last := model.joints[-1]).doubt_rad > MOST_LAST_DOUBT_RAD:
        for place, (frame, solid, is_stand_in) in enumerate(parts):
            if frame >= hand:
                points_m = carried_through(model.chain[hand:frame], solid.points_m)
                parts[place] = Part(hand, _revolved(last, points_m, solid.radius_m), is_stand_in)
    return parts


def guarded_doubts_rad(model: ArmModel) -> list[float]:
    """What `guarded_parts` has not already allowed for."""
    *earlier, last = (joint.doubt_rad for joint in model.joints)
    return [*earlier, 0.0 if last > MOST_LAST_DOUBT_RAD else last]


def could_touch(model: ArmModel, limits: MotionLimits, box: Sequence[float]) -> bool:
    """False only where it is certain: the box is under the table, or beyond every link's reach."""
    offsets_m = [math.hypot(*joint.xyz_m) for joint in model.chain]
    reach_m = max(
        math.fsum(offsets_m[model.mount_frame : frame]) + math.hypot(*point) + solid.radius_m
        for frame, solid, _ in guarded_parts(model, limits.link_radius_m)
        if frame >= model.mount_frame
        for point in solid.points_m
    )
    nearest_m = np.clip(model.mount_m, box[:3], box[3:])
    return box[5] > limits.table_under(model) and math.dist(nearest_m, model.mount_m) < reach_m


def carried_through(joints: Iterable[Joint], points_m: Iterable[Triple]) -> tuple[Triple, ...]:
    for joint in reversed([*joints]):
        points_m = carried(joint, points_m)
    return tuple(points_m)


def swept(joint: Joint, solid: Solid, first_rad: float, last_rad: float) -> Solid:
    """All that a solid passes through as its joint turns, in the frame before the joint."""
    steps = math.ceil((last_rad - first_rad) / SWEEP_STEP_RAD)
    step_rad = (last_rad - first_rad) / max(steps, 1)
    copies = (carried(joint, solid.points_m, first_rad + n * step_rad) for n in range(steps + 1))
    widest_m = float(_about_axis(joint, solid.points_m)[1].max())
    bulge_m = widest_m * (1 - sin_cos(step_rad / 2)[1])
    return Solid(tuple(point for copy in copies for point in copy), solid.radius_m + bulge_m)


def _about_axis(joint: Joint, points_m: ArrayLike) -> tuple[Floats, Floats]:
    """How far each point is along the joint's axis, and how far from it."""
    along, rows_m = _unit(joint.axis or ORIGIN), np.array(points_m, float)
    return (rows_m * along).sum(axis=1), np.sqrt((np.cross(rows_m, along) ** 2).sum(axis=1))


def _unit(direction: ArrayLike) -> Floats:
    return np.asarray(direction / np.sqrt(np.square(direction).sum()))


def _revolved(joint: Joint, points_m: ArrayLike, radius_m: float) -> Solid:
    """The slimmest cut cone about the joint's axis that holds the points."""
    heights_m, widths_m = _about_axis(joint, points_m)
    ends_m = heights_m.min() - 1e-6, heights_m.max() + 1e-6
    from_middle_m = heights_m - sum(ends_m) / 2
    tapers = np.linspace(-2, 2, 201)[:, None]
    middle_widths_m = (widths_m - tapers * from_middle_m).max(axis=1)
    taper, middle_width_m = tapers[middle_widths_m.argmin(), 0], middle_widths_m.min()
    along = _unit(joint.axis or ORIGIN)
    across = _unit(np.cross(along, np.eye(3)[np.abs(along).argmin()]))
    rims_m = tuple(
        tuple(end_m * along + (middle_width_m + taper * (end_m - sum(ends_m) / 2)) * across)
        for end_m in ends_m
    )
    return swept(
        Joint("axis", ORIGIN, ORIGIN, joint.axis, 0, 1), Solid(rims_m, radius_m), 0, math.tau
    )


def masses(model: ArmModel) -> list[Link]:
    """For each frame, less the light jaw. If no moving link has one, each is an even rod."""
    if any(link.mass_kg for link in model.links[model.mount_frame + 1 :]):
        return model.links
    ends_m = [*(joint.xyz_m for joint in model.chain), ORIGIN]
    return [
        Link(
            mass_kg=USUAL_KG_PER_M * math.sqrt(math.fsum(part * part for part in end_m)),
            centre_m=tuple(part / 2 for part in end_m),
        )
        for end_m in ends_m
    ]
