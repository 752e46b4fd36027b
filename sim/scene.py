"""An arm on its table, as a MuJoCo model."""

import itertools
from typing import Any

import mujoco
import numpy as np

from gibbsarm.controller.motion.clearance import MARGIN_M
from gibbsarm.controller.motion.model import ArmModel, Joint, Link, MotionLimits, Solid
from gibbsarm.controller.motion.shapes import ORIGIN, last_turning_frame, link_parts, masses
from gibbsarm.controller.tasks.goals import home_pose
from gibbsarm.sim.physics import Physics
from gibbsarm.sim.things import SHAPES

TABLE, BLOCK, CUBE = "table", "block", "cube"
# Contacts and stops yield over this long, as printed plastic on wood might.
CONTACT = (0.01, 1.0)
# MuJoCo's friction is soft unless told otherwise, and a loaded joint would creep.
HARD = (0.9999, 0.9999, 0.001, 0.5, 2)


def build_scene(
    model: ArmModel, limits: MotionLimits, physics: Physics, servo_count: int, step_s: float
) -> Any:
    """Its joints are the model's, then the jaw's and any others, up to `servo_count`."""
    spec = mujoco.MjSpec()
    spec.compiler.degree, spec.compiler.balanceinertia = False, True
    spec.compiler.boundmass, spec.compiler.boundinertia = 1e-6, 1e-9
    spec.option.timestep = step_s
    spec.default.geom.solref, spec.default.geom.density = CONTACT, 0
    usual = spec.default.joint
    usual.armature, usual.frictionloss = physics.motor.armature_kg_m2, physics.motor.dry_friction_nm
    usual.solimp_friction, usual.solref_limit = HARD, CONTACT
    usual.range, usual.limited = (-100, 100), True

    bodies = [spec.worldbody.add_body(name="base")]
    for joint, link in zip(model.chain, masses(model)[1:], strict=True):
        bodies.append(_add_link(bodies[-1], joint, link, physics.mass_share))
    for part in link_parts(model, None):
        _add_solid(spec, bodies[part.frame], part.solid)
    bodies[-1].add_body(name="load", mass=physics.load_kg, ipos=ORIGIN, explicitinertial=True)
    others = servo_count - len(model.joints)
    if model.jaw:
        hand = bodies[last_turning_frame(model)]
        jaw = _add_link(hand, model.jaw, model.jaw.link, physics.mass_share)
        for solid in model.jaw.link.solids:
            _add_solid(spec, jaw, solid)
        others -= 1
    for _ in range(others):
        spec.worldbody.add_body().add_joint()

    # The base's underside may lie a little below its origin.
    underside_m = min(
        (z for solid in model.base.solids for *_, z in solid.points_m), default=np.inf
    )
    table = spec.worldbody.add_body(
        name=TABLE, pos=(0, 0, min(limits.table_under(model), underside_m))
    )
    table.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1))
    _exclude_what_touches(spec, home_pose(model, MotionLimits(table_z_m=limits.table_z_m)))
    blocks = spec.worldbody.add_body(name=BLOCK)
    for box in physics.blocks:
        low, high = np.reshape(box, (2, 3))
        blocks.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, pos=(low + high) / 2, size=(high - low) / 2)
    for number, place in enumerate(physics.cubes):
        _add_thing(spec, physics, f"{CUBE} {number}", (*place[:2], table.pos[2]), place[2])
    return spec.compile()


def _add_thing(spec: Any, physics: Physics, name: str, foot_m: Any, turn: float) -> None:
    # With MuJoCo's usual soft friction, a cube would creep out of any grip.
    spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10
    height_m = physics.thing_height_m
    thing = spec.worldbody.add_body(name=name, pos=np.add(foot_m, (0, 0, height_m / 2)))
    thing.quat = np.cos(np.radians(turn) / 2), 0, 0, np.sin(np.radians(turn) / 2)
    for length, width, mass, *place in SHAPES[physics.shape]:
        piece = thing.add_geom(pos=np.append(place, 0) * height_m, mass=mass * physics.thing_kg)
        piece.type = mujoco.mjtGeom.mjGEOM_BOX if width else mujoco.mjtGeom.mjGEOM_CYLINDER
        piece.size = np.array([length, width or 1, 1]) * height_m / 2
        piece.friction[0], piece.priority = physics.thing_friction, 1
    thing.add_freejoint()


def _add_link(parent: Any, joint: Joint, link: Link, mass_share: float) -> Any:
    quaternion = np.zeros(4)
    mujoco.mju_euler2Quat(quaternion, joint.rpy_rad, "XYZ")
    body = parent.add_body(pos=joint.xyz_m, quat=quaternion, explicitinertial=True)
    body.mass, body.ipos = link.mass_kg * mass_share, link.centre_m
    xx, yy, zz, xy, xz, yz = np.multiply(link.inertia_kg_m2, mass_share)
    moments, axes = np.linalg.eigh([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    mujoco.mju_mat2Quat(quaternion, (axes * np.linalg.det(axes)).ravel())
    body.inertia, body.iquat = moments.clip(0), quaternion
    if joint.axis is not None:
        body.add_joint(axis=joint.axis)
    return body


def _add_solid(spec: Any, body: Any, solid: Solid) -> None:
    """A hull is not grown by its radius, which is only the guard's allowance."""
    points_m, size = np.unique(solid.points_m, axis=0), (max(solid.radius_m, 1e-4), 0, 0)
    if len(points_m) == 1:
        body.add_geom(type=mujoco.mjtGeom.mjGEOM_SPHERE, pos=points_m[0], size=size)
    elif len(points_m) == 2:
        body.add_geom(type=mujoco.mjtGeom.mjGEOM_CAPSULE, fromto=points_m.ravel(), size=size)
    else:
        if np.linalg.matrix_rank(points_m - points_m[0], 1e-4) < 3:  # MuJoCo needs a volume
            corners_m = np.array([*itertools.product((-size[0], size[0]), repeat=3)])
            points_m = (points_m[:, None] + corners_m).reshape(-1, 3)
        mesh = spec.add_mesh(name=str(len(spec.meshes)), uservert=points_m.ravel())
        body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=mesh.name)


def _exclude_what_touches(spec: Any, clear_pose_rad: Any) -> None:
    """What touches in a pose that the guard calls clear does so by construction.

    So do links that touch at the zero pose, which the guard never checks against each other.
    """
    for number, body in enumerate(spec.bodies):
        body.name = body.name or str(number)
    scene, pairs = spec.compile(), set[tuple[str, ...]]()
    scene.geom_margin[:], state = MARGIN_M / 2, mujoco.MjData(scene)
    for share in (1, 0):
        state.qpos[: len(clear_pose_rad)] = share * clear_pose_rad
        mujoco.mj_forward(scene, state)
        for bodies in scene.geom_bodyid[state.contact.geom].tolist():
            names = tuple(sorted(scene.body(body).name for body in bodies))
            if share or TABLE not in names:
                pairs.add(names)
    for first, second in sorted(pairs):
        spec.add_exclude(bodyname1=first, bodyname2=second)
