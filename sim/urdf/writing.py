"""Writes a model as a URDF that `load_urdf` reads back as the same arm."""

from collections.abc import Iterable
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from gibbsarm.controller.motion.fitted import Fitted, Give
from gibbsarm.controller.motion.model import ArmModel, Joint, Link
from gibbsarm.sim.builtin_arms import BUILT_IN_ARMS
from gibbsarm.sim.urdf.findings import FORMAT_VERSION, TAG

# URDF needs a speed for every joint, and no limit here may be set above this.
UNRATED_RAD_S = 10.0
INERTIA = ("ixx", "iyy", "izz", "ixy", "ixz", "iyz")


def urdf_bytes(model: ArmModel) -> bytes:
    robot = Element("robot", name=model.name)
    names = ["base", *(f"{joint.name}_link" for joint in model.chain[:-1]), "tip"]
    for name, link in zip(names, model.links, strict=True):
        _add_link(robot, name, link)
    for joint, parent, child in zip(model.chain, names, names[1:], strict=False):
        _add_joint(robot, joint, parent, child)
    findings = _add(robot, TAG, format=str(FORMAT_VERSION), kit=model.kit)
    _add_fit(findings, model.fit or Fitted(), model.joints)
    lent = BUILT_IN_ARMS[model.kit].links if model.kit else []
    for frame, (name, link) in enumerate(zip(names, model.links, strict=True)):
        own = [s for s in link.solids if frame >= len(lent) or s not in lent[frame].solids]
        if own:
            shape = _add(findings, "shape", link=name, is_whole=link.is_shape_known)
            for solid in own:
                _add(shape, "hull", radius=solid.radius_m, points=solid.points_m)
    indent(robot)
    return bytes(tostring(robot, "utf-8", xml_declaration=True) + b"\n")


def _add(parent: Element, tag: str, **values: Any) -> Element:
    def text(value: Any) -> str:
        if isinstance(value, str | bool):
            return value if isinstance(value, str) else str(value).lower()
        return " ".join(map(repr, np.ravel(value).astype(float).tolist()))

    texts = {key: text(value) for key, value in values.items()}
    return SubElement(parent, tag, {key: text for key, text in texts.items() if text})


def _add_link(robot: Element, name: str, link: Link) -> None:
    element = _add(robot, "link", name=name)
    if link.mass_kg:
        inertial = _add(element, "inertial")
        _add(inertial, "origin", xyz=link.centre_m)
        _add(inertial, "mass", value=link.mass_kg)
        _add(inertial, "inertia", **dict(zip(INERTIA, link.inertia_kg_m2, strict=True)))


def _add_joint(robot: Element, joint: Joint, parent: str, child: str) -> None:
    element = _add(robot, "joint", name=joint.name, type="revolute" if joint.axis else "fixed")
    _add(element, "parent", link=parent)
    _add(element, "child", link=child)
    _add(element, "origin", xyz=joint.xyz_m, rpy=joint.rpy_rad)
    if joint.axis:
        _add(element, "axis", xyz=np.divide(joint.axis, np.linalg.norm(joint.axis)))
        ends, speed_rad_s = (
            (joint.lower_rad, joint.upper_rad),
            min(joint.speed_rad_s, UNRATED_RAD_S),
        )
        _add(element, "limit", lower=ends[0], upper=ends[1], effort=0, velocity=speed_rad_s)


def _add_fit(findings: Element, fit: Fitted, joints: Iterable[Joint]) -> None:
    findings.set("safe_box", str(fit.is_boxed).lower())
    _add(findings, "eye", xyz=fit.eye.xyz_m, rpy=fit.eye.rpy_rad, marker=fit.marker_m)
    if fit.eye.lens:
        _add(findings, "lens", **fit.eye.lens._asdict())
    for place, joint in enumerate(joints):
        give, reading = fit.gives[place : place + 1] or Give(), fit.readings[place : place + 1]
        _add(findings, "servo", joint=joint.name, give=give, reading=reading)
