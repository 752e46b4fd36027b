"""First guesses, from which an estimate can be improved."""

import dataclasses
from collections.abc import Iterable

import numpy as np

from gibbsarm.controller.fitting.sightings import Sightings
from gibbsarm.controller.motion.chain import Chain
from gibbsarm.controller.motion.fitted import Eye, Lens
from gibbsarm.controller.motion.model import ArmModel, Joint
from gibbsarm.controller.motion.rotations import AXES, Floats, about, basis_along, from_rpy, to_rpy

# An ordinary webcam sees about 60° across.
USUAL_FOCAL_WIDTHS = 0.87
REWEIGHINGS = 8


def regress(causes: Floats, effects: Floats) -> tuple[Floats, Floats, Floats]:
    """The slopes, a row for each cause, and the two means. Wild effects count for little."""
    weights = np.ones(len(causes))
    for _ in range(REWEIGHINGS):
        cause, effect = (np.average(each, axis=0, weights=weights**2) for each in (causes, effects))
        rows = (causes - cause) * weights[:, None], (effects - effect) * weights[:, None]
        slopes = np.linalg.lstsq(*rows, rcond=1e-3)[0]
        squares = np.square((causes - cause) @ slopes + effect - effects).sum(axis=1)
        weights = 1 / (1 + squares / (4 * np.median(squares) + 1e-18))
    return np.asarray(slopes), cause, effect


def eye_for(model: ArmModel, seen: Sightings, pixels: tuple[int, ...]) -> Eye:
    """As if the model were right, and a camera far enough away to see no perspective."""
    slopes, tip_m, view = regress(
        np.array([*map(Chain(model).tip_m, seen.poses_rad())]), seen.samples
    )
    left, scales, right = np.linalg.svd(slopes.T, full_matrices=False)
    if len(view) == 3:
        left[:, 2] *= np.sign(np.linalg.det(left @ right))
        to_eye, lens = left @ right, None
    else:
        width, height = pixels
        lens = Lens(USUAL_FOCAL_WIDTHS * width, (width - 1) / 2, (height - 1) / 2)
        to_eye = np.vstack([left @ right, np.cross(*(left @ right))])
        view = lens.ray(view) * min(lens.focal_pixels / (scales.mean() + 1e-9), 20 * model.length_m)
    return Eye(tuple((tip_m - view @ to_eye).tolist()), to_rpy(to_eye.T), lens)


def with_joints(model: ArmModel, joints: Iterable[Joint]) -> ArmModel:
    turning = iter(joints)
    return dataclasses.replace(
        model, chain=tuple((j.axis and next(turning)) or j for j in model.chain)
    )


def reversed_at(model: ArmModel, places: Iterable[int]) -> ArmModel:
    joints = model.joints
    for place in places:
        axis = tuple(0.0 - part for part in joints[place].axis or ())
        joints[place] = dataclasses.replace(joints[place], axis=axis)
    return with_joints(model, joints)


def turned_by(model: ArmModel, zeros_rad: Iterable[float]) -> ArmModel:
    """Each joint is at that angle when it reads 0."""

    def turned(joint: Joint, zero_rad: float) -> Joint:
        rotation = from_rpy(joint.rpy_rad) @ about(basis_along(joint.axis or ())[2], zero_rad)
        return dataclasses.replace(joint, rpy_rad=to_rpy(rotation))

    return with_joints(model, map(turned, model.joints, zeros_rad))


def on_axes(box: ArmModel, points_m: Floats, axes: Floats) -> ArmModel:
    """The box's joints on these lines at the zero pose. One more point is the tip."""
    links_m = [*map(tuple, np.diff(points_m, axis=0, prepend=points_m[:1]).tolist())]
    joints = (
        dataclasses.replace(joint, xyz_m=link_m, rpy_rad=(0.0, 0.0, 0.0), axis=tuple(axis))
        for joint, link_m, axis in zip(box.joints, links_m, axes.tolist(), strict=False)
    )
    mount = Joint("mount", tuple(points_m[0].tolist()))
    return ArmModel(box.name, (mount, *joints, Joint("tip", links_m[-1])))


def shape_for(box: ArmModel, seen: Sightings, random: np.random.Generator) -> ArmModel:
    """One of the many arms whose joints move the tip as was seen, near the usual pose."""
    slopes_m, pose_rad, tip_m = regress(seen.poses_rad(), seen.samples)
    axes = np.cross(slopes_m + 1e-9 * AXES[0], random.normal(size=slopes_m.shape))
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    points_m = np.vstack([tip_m + np.cross(axes, slopes_m), tip_m])
    return turned_by(on_axes(box, points_m, axes), -pose_rad)


def tidied(model: ArmModel) -> ArmModel:
    """A joint may lie anywhere along its axis, so each goes where the links are shortest."""
    point_m, turn, points, directions = np.zeros(3), AXES, [], []
    for joint in model.chain:
        point_m, turn = point_m + turn @ joint.xyz_m, turn @ from_rpy(joint.rpy_rad)
        if joint.axis:
            points.append(point_m)
            directions.append(turn @ basis_along(joint.axis)[2])
    points_m, axes, count = np.array([*points, point_m]), np.array(directions), len(points)
    stretches = np.diff(np.eye(count + 1, count), axis=0)[:, None] * axes.T
    slides_m = np.linalg.lstsq(
        stretches.reshape(-1, count), -np.diff(points_m, axis=0).ravel(), None
    )
    points_m[:-1] += slides_m[0][:, None] * axes
    return on_axes(model, points_m, axes)
