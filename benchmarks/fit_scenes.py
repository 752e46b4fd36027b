"""The arms and sensors of `make bench-fit`, drawn from a seed, and how a fit of them is scored."""

import dataclasses
import itertools
import math
import time
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import yourdfpy
from support.arms import ARMS
from support.watchers import SIZE, Camera, Tracker, write_body

from gibbsarm import Arm, ArmFault, Unreachable
from gibbsarm.controller.fitting.fit import fit
from gibbsarm.controller.fitting.starts import with_joints
from gibbsarm.controller.motion.chain import Chain
from gibbsarm.controller.motion.clearance import Clearance
from gibbsarm.controller.motion.model import MotionLimits
from gibbsarm.controller.motion.rotations import about, basis_along
from gibbsarm.controller.motion.shapes import ORIGIN, carried_through
from gibbsarm.controller.tasks.goals import home_pose
from gibbsarm.firmware_bridge.calibration import Calibration, ServoCalibration
from gibbsarm.firmware_bridge.calibration_files import arm_file_text
from gibbsarm.sim.urdf import load_urdf

POSES, ZEROS_RAD, TOOL_M = 500, math.radians(4), 0.05


class Scored(NamedTuple):
    error_m: float  # medians over the workspace
    drawn_error_m: float
    worst_m: float
    table_m: float
    solve_s: float
    other_reader_m: float
    contact_n: float


def unknown_tool_m(random):
    """Up to 50 mm long, and pointing anywhere ahead of the tip."""
    way = random.normal(size=3)
    return way * (1, 1, np.sign(way[2])) / np.linalg.norm(way) * random.uniform(0.02, TOOL_M)


def tracker_anywhere(random):
    return {
        "turn": tuple(random.normal(size=3).tolist()),
        "shift_m": tuple(random.uniform(-1, 1, 3).tolist()),
    }


def camera_anywhere(random):
    """On a stand within 60° of the arm's front, with an unknown lens."""
    bearing, distance_m = random.uniform(-1.05, 1.05), random.uniform(0.45, 0.65)
    place_m = (
        0.1 + distance_m * math.cos(bearing),
        distance_m * math.sin(bearing),
        random.uniform(0.4, 0.7),
    )
    return Camera.aimed(place_m, (0.2, 0, 0.08), random.uniform(-0.1, 0.1)) | {
        "focal_pixels": random.uniform(480, 700),
        "centre": tuple((np.array(SIZE) / 2 + random.uniform(-10, 10, 2)).tolist()),
        "k1": random.uniform(-0.12, 0.08),
    }


def clear_poses_rad(model, random):
    gap_m = Clearance(model, MotionLimits()).gap_m
    poses_rad = (random.uniform(model.lower_rad, model.upper_rad) for _ in itertools.count())
    return [*itertools.islice((pose for pose in poses_rad if gap_m(pose, 0) >= 0), POSES)]


def fitted_by(watcher, folder, seconds, like=None, **options):
    """The model, the solve's time, and the hardest that the arm touched anything."""
    times_s, out = [], Path(folder, "fitted.urdf")

    def timed(*arguments):
        began_s, done = time.perf_counter(), fit(*arguments)
        times_s.append(time.perf_counter() - began_s)
        return done

    options |= {"simulated_arm": watcher.body, "sensor": watcher.as_settings(folder)}
    with (
        Arm.simulate(seed=watcher.seed, **options) as arm,
        patch("gibbsarm.skills.fitting.fit", timed),
    ):
        taken_s = arm.fit(seconds, out, like=like).figures["seconds"]
        assert taken_s <= seconds, taken_s
        return out, times_s[0], max(arm.world.peak_forces_n.values(), default=0)


def other_reader_m(path, poses_rad):
    model, theirs = load_urdf(path), yourdfpy.URDF.load(path, load_meshes=False)

    def apart_m(pose_rad):
        theirs.update_cfg(dict(zip((j.name for j in model.joints), pose_rad, strict=True)))
        return math.dist(theirs.get_transform("tip")[:3, 3], Chain(model).tip_m(pose_rad))

    return max(map(apart_m, poses_rad[:20]))


def about_first_joint(model, points_m, angle_rad):
    start_m, end_m = np.array(carried_through(model.chain[:1], (ORIGIN, model.joints[0].axis)))
    return start_m + (points_m - start_m) @ about(basis_along(end_m - start_m)[2], angle_rad).T


def roughly(model, random):
    """Each joint from the elbow on is about 0.5 mm and 0.3° out on each axis."""

    def astray(joint):
        xyz_m, rpy_rad = random.normal((joint.xyz_m, joint.rpy_rad), [[0.0005], [0.005]]).tolist()
        return dataclasses.replace(joint, xyz_m=tuple(xyz_m), rpy_rad=tuple(rpy_rad))

    return with_joints(model, [*model.joints[:2], *map(astray, model.joints[2:])])


def so101_trial(folder, seed, kind, seconds, physics=None, built=None, **flaws):
    """A sensor in an unknown place cannot tell the pan's zero, so the truth is turned by that."""
    random, drawn = np.random.default_rng(seed), ARMS["so101"]
    zeros_rad = random.uniform(-ZEROS_RAD, ZEROS_RAD, 5)
    body = write_body(
        Path(folder, "body.urdf"),
        built(drawn, random) if built else drawn,
        zeros_rad,
        unknown_tool_m(random),
    )
    place = (camera_anywhere if kind is Camera else tracker_anywhere)(random)
    watcher = kind(body, seed, **place, **flaws)
    path, solve_s, contact_n = fitted_by(watcher, folder, seconds, physics=physics)
    model, poses_rad = load_urdf(path), clear_poses_rad(load_urdf(Path(body)), random)
    tips_m = np.array([*map(watcher.chain.tip_m, poses_rad)])
    errors_m, drawn_m = (
        np.linalg.norm(
            [*map(Chain(each).tip_m, poses_rad)] - about_first_joint(drawn, tips_m, -zeros_rad[0]),
            axis=1,
        )
        for each in (model, drawn)
    )
    table_m = math.nan
    if kind is Camera:
        points_m = random.uniform((0.1, -0.2, 0), (0.35, 0.2, 0), (POSES, 3))
        points_m = points_m[(np.abs(watcher.view(points_m) / SIZE - 0.5) < 0.5).all(axis=1)]
        found_m = [*map(model.fit.eye.point_m, watcher.view(points_m))]
        table_m = np.median(
            np.linalg.norm(found_m - about_first_joint(drawn, points_m, -zeros_rad[0]), axis=1)
        )
    medians_m = np.median(errors_m), np.median(drawn_m), errors_m.max(), table_m
    return Scored(*medians_m, solve_s, other_reader_m(path, poses_rad), contact_n)


def write_box(path, model):
    """As wide about a raised pose as stays clear, up to 60° each way."""
    random, gap_m = np.random.default_rng(0), Clearance(model, MotionLimits()).gap_m
    count, lower, upper = len(model.joints), np.array(model.lower_rad), np.array(model.upper_rad)
    shares = np.vstack(
        [[*itertools.product((-1, 1), repeat=count)], random.uniform(-1, 1, (300, count))]
    )
    middles_rad = [
        home_pose(model, MotionLimits()),
        *random.uniform(lower / 2, upper / 2, (300, count)),
    ]
    for half_rad, middle_rad in itertools.product(np.radians(range(60, 0, -5)), middles_rad):
        low_rad, high_rad = np.clip([middle_rad - half_rad, middle_rad + half_rad], lower, upper)
        if all(gap_m(pose, 0) >= 0 for pose in (middle_rad + half_rad * shares).clip(lower, upper)):
            break
    ticks = np.rint(2048 + np.array([low_rad, high_rad]) * 2048 / math.pi).astype(int).T.tolist()
    servos = (ServoCalibration(f"joint_{n}", n, 2048, 1, *ends) for n, ends in enumerate(ticks, 1))
    path.write_text(arm_file_text(Calibration(tuple(servos), "feetech", "box", safe_box=True)))
    return str(path)


def box_trial(folder, seed, name, goals):
    """Also the share of goals that `move_to` then brings within 5 mm, with no sensor."""
    random, drawn = np.random.default_rng(seed), ARMS[name]
    body = write_body(
        Path(folder, "body.urdf"), drawn, [0] * len(drawn.joints), unknown_tool_m(random)
    )
    watcher, box = (
        Tracker(body, seed, **tracker_anywhere(random)),
        write_box(Path(folder, "box.toml"), drawn),
    )
    path, solve_s, _ = fitted_by(watcher, folder, 30, arm=box)
    model = load_urdf(path)
    poses_rad = random.uniform(model.lower_rad, model.upper_rad, (POSES, len(model.joints)))
    tips_m = watcher.view([*map(watcher.chain.tip_m, poses_rad)])
    errors_m = np.linalg.norm([*map(Chain(model).tip_m, poses_rad)] - tips_m, axis=1)
    with Arm.simulate(path, simulated_arm=body) as arm:
        reached = [
            math.dist(watcher.view([visit(arm, goal_m)[0]])[0], goal_m) <= 0.005
            for goal_m in tips_m[:goals]
        ]
    scored = np.median(errors_m), math.nan, errors_m.max(), math.nan, solve_s
    return (
        Scored(*scored, other_reader_m(path, poses_rad), 0),
        np.mean(reached),
        np.degrees(np.median(np.subtract(model.upper_rad, model.lower_rad))),
    )


def visit(arm, goal_m):
    """Where the tip truly ends, and after how long. A refusal leaves it where it was."""
    try:
        seconds = arm.move_to(goal_m).seconds
    except (ArmFault, Unreachable):
        seconds = math.nan
    return arm.world.tip_m, seconds
