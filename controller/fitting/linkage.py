"""An arm as its sensor sees it, with a correction for everything that could be wrong.

Corrections have a row for each frame: the arm's base as the sensor sees it, and then the chain's.
Each is a shift or a turn about one axis, so that its slope is exact. A last row is the sensor's.
"""

import dataclasses
from typing import NamedTuple

import numpy as np

from gibbsarm.controller.motion.fitted import Eye, Lens
from gibbsarm.controller.motion.model import ArmModel
from gibbsarm.controller.motion.rotations import AXES, Floats, about, basis_along, from_rpy, to_rpy

SHIFT, TILT, TURNS, ZERO, GIVES, COLUMNS = slice(0, 3), slice(3, 5), slice(3, 6), 5, slice(6, 8), 8
# Rows, and the columns of the sensor's. The lens has a logarithm of zoom, two shifts and k1.
BASE, TOOL, SENSOR, LENS, DELAY = 0, -2, -1, slice(0, 4), 4
LEAST_DEPTH_M = 0.01


class Frame(NamedTuple):
    offset_m: Floats
    rotation: Floats
    basis: Floats  # its last row is the joint's axis

    def corrected(self, row: Floats) -> tuple[Floats, Floats, Floats]:
        """Its offset, its rotation before it turns, and the axes of its three turns as columns."""
        tilted = self.rotation @ about(self.basis[0], row[3])
        rotation = tilted @ about(self.basis[1], row[4])
        axes = tilted @ self.basis[0], tilted @ self.basis[1], rotation @ self.basis[2]
        return self.offset_m + row[SHIFT], rotation, np.transpose(axes)


class Linkage:
    """The model's last frame must be a fixed one."""

    def __init__(self, model: ArmModel, eye: Eye) -> None:
        self.model, self.eye, to_eye = model, eye, from_rpy(eye.rpy_rad).T
        self._frames = [Frame(-to_eye @ eye.xyz_m, to_eye, AXES)] + [
            Frame(np.array(j.xyz_m, float), from_rpy(j.rpy_rad), basis_along(j.axis or AXES[2]))
            for j in model.chain
        ]
        self.joint_rows = [row for row, joint in enumerate(model.chain, 1) if joint.axis]
        self.shape = len(self._frames) + 1, COLUMNS

    def _lens(self, corrections: Floats) -> Lens | None:
        if not (lens := self.eye.lens):
            return None
        zoom, *shifts = corrections[SENSOR, LENS].tolist()
        return Lens(lens.focal_pixels * float(np.exp(zoom)), *np.add(lens[1:], shifts).tolist())

    def tips_m(
        self, corrections: Floats, poses_rad: Floats, loads: Floats | float = 0.0
    ) -> tuple[Floats, Floats]:
        """In the sensor's frame, and their slopes by pose, axis, row and column."""
        angles_rad = np.zeros((len(poses_rad), len(self._frames)))
        all_loads = np.zeros((*angles_rad.shape, 2))
        angles_rad[:, self.joint_rows], all_loads[:, self.joint_rows] = poses_rad, loads
        angles_rad += corrections[:SENSOR, ZERO] - (corrections[:SENSOR, GIVES] * all_loads).sum(
            axis=2
        )
        slopes = np.zeros((len(poses_rad), 3, *self.shape))
        origins_m = np.empty((len(poses_rad), 3, len(self._frames), 1))
        point_m, turn = np.zeros((len(poses_rad), 3)), np.broadcast_to(AXES, (len(poses_rad), 3, 3))
        for row, frame in enumerate(self._frames):
            offset_m, rotation, axes = frame.corrected(corrections[row])
            seen = turn.reshape(-1, 3) @ np.column_stack([offset_m, rotation, axes])
            seen = seen.reshape(-1, 3, 7)
            slopes[:, :, row, SHIFT], slopes[:, :, row, TURNS] = turn, seen[..., 4:]
            origins_m[:, :, row, 0] = point_m = point_m + seen[..., 0]
            turn = seen[..., 1:4] @ about(frame.basis[2], angles_rad[:, row])
        of_frames = slopes[:, :, :SENSOR]
        levers_m = point_m[:, :, None, None] - origins_m
        of_frames[..., TURNS] = np.cross(of_frames[..., TURNS], levers_m, axis=1)
        of_frames[..., GIVES] = -of_frames[..., ZERO, None] * all_loads[:, None]
        return point_m, slopes

    def views(
        self, corrections: Floats, poses_rad: Floats, speeds_rad_s: Floats, loads: Floats | float
    ) -> tuple[Floats, Floats]:
        """What the sensor would report, with the slopes."""
        tips_m, slopes = self.tips_m(corrections, poses_rad, loads)
        by_joint = slopes[..., ZERO][:, :, self.joint_rows]
        slopes[:, :, SENSOR, DELAY] = -(by_joint * speeds_rad_s[:, None]).sum(axis=2)
        if not (lens := self._lens(corrections)):
            return tips_m, slopes
        tips_m[:, 2] = tips_m[:, 2].clip(LEAST_DEPTH_M)
        rays, pixels = tips_m[:, :2] / tips_m[:, 2:], lens.pixels(tips_m)
        squares = np.square(rays).sum(axis=1, keepdims=True)
        by_ray = (1 + lens.k1 * squares[..., None]) * AXES[:2, :2]
        by_ray += 2 * lens.k1 * rays[:, :, None] * rays[:, None]
        by_tip = np.dstack([by_ray, -by_ray @ rays[..., None]]) / tips_m[:, 2, None, None]
        slopes = lens.focal_pixels * by_tip @ slopes.reshape(len(rays), 3, -1)
        slopes = slopes.reshape(-1, 2, *self.shape)
        slopes[:, :, SENSOR, 0], slopes[:, :, SENSOR, 1:3] = pixels - lens[1:3], AXES[:2, :2]
        slopes[:, :, SENSOR, 3] = lens.focal_pixels * squares * rays
        return pixels, slopes

    def corrected(self, corrections: Floats) -> "Linkage":
        """With all but sag and delay taken into its model and its eye."""
        places = []
        for frame, row in zip(self._frames, corrections, strict=False):
            offset_m, rotation, _ = frame.corrected(row)
            places.append((offset_m, rotation @ about(frame.basis[2], row[ZERO])))
        (base_m, to_eye), *places = places
        eye = Eye(tuple((-base_m @ to_eye).tolist()), to_rpy(to_eye.T), self._lens(corrections))
        chain = tuple(
            dataclasses.replace(
                joint,
                xyz_m=tuple(offset_m.tolist()),
                rpy_rad=to_rpy(rotation) if row[TURNS].any() else joint.rpy_rad,
            )
            for joint, (offset_m, rotation), row in zip(
                self.model.chain, places, corrections[1:], strict=False
            )
        )
        return Linkage(dataclasses.replace(self.model, chain=chain), eye)
