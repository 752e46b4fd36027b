"""Reads a fitted URDF's <gibbsarm> element, which has what URDF has no words for."""

import dataclasses
from xml.etree.ElementTree import Element

from gibbsarm.controller import checks
from gibbsarm.controller.errors import BadInputError
from gibbsarm.controller.motion.fitted import Eye, Fitted, Give, Lens
from gibbsarm.controller.motion.model import ArmModel, Link, Solid
from gibbsarm.sim.builtin_arms import BUILT_IN_ARMS
from gibbsarm.sim.urdf.elements import numbers

TAG, FORMAT_VERSION = "gibbsarm", 1
WHERE = f"<{TAG}>"


def _numbers(element: Element, key: str, count: int, most: float) -> tuple[float, ...]:
    if key not in element.attrib:
        raise BadInputError(f"{WHERE} has a <{element.tag}> with no {key}")
    (holder := Element(TAG)).append(Element(element.tag, dict(element.attrib)))
    given = numbers(WHERE, holder, element.tag, key, "0 " * count)
    return checks.numbers(f"the {key} of <{element.tag}>", given, count, -most, most)


def _is_true(element: Element, key: str) -> bool:
    return checks.choice(key, element.get(key, "false"), ("true", "false")) == "true"


def read_fit(findings: Element, bare: ArmModel) -> Fitted:
    if (version := findings.get("format")) != str(FORMAT_VERSION):
        raise BadInputError(
            f"{WHERE} has format {version}, and this gibbsarm reads up to format {FORMAT_VERSION}"
        )
    checks.check_names(
        (each.tag for each in findings), ("eye", "lens", "servo", "shape"), "element"
    )
    servos, eye, lens = findings.findall("servo"), findings.find("eye"), findings.find("lens")
    if eye is None or [s.get("joint") for s in servos] != [joint.name for joint in bare.joints]:
        raise BadInputError(f"{WHERE} needs an <eye>, and a <servo> for each joint up to the tip")
    optics = None if lens is None else Lens(*(_numbers(lens, k, 1, 1e6)[0] for k in Lens._fields))
    if optics:
        checks.number("focal_pixels", optics.focal_pixels, 1, 1e6)
    return Fitted(
        Eye(_numbers(eye, "xyz", 3, 100), _numbers(eye, "rpy", 3, 13), optics),
        _numbers(eye, "marker", 3, 10),
        tuple(Give(*_numbers(servo, "give", 3, 1e5)) for servo in servos),
        tuple(_numbers(s, "reading", 3, 2**20) for s in servos if "reading" in s.attrib),
        _is_true(findings, "safe_box"),
    )


def read_kit(findings: Element, bare: ArmModel) -> ArmModel | None:
    if not (name := findings.get("kit")):
        return None
    kit = BUILT_IN_ARMS[checks.choice("kit", name, BUILT_IN_ARMS)]
    names = [[joint.name for joint in arm.chain[: len(kit.joints)]] for arm in (kit, bare)]
    if names[0] != names[1] or len(bare.joints) != len(kit.joints):
        raise BadInputError(f"{WHERE} says that it is an {name}, but it has other joints")
    return kit


def with_hulls(findings: Element, link: Link, name: str) -> Link:
    for shape in (each for each in findings.findall("shape") if each.get("link") == name):
        solids = []
        for hull in shape.findall("hull"):
            count = max(len(hull.get("points", "").split()) // 3, 1)
            axes_m = iter(_numbers(hull, "points", 3 * count, 100))
            radius_m = checks.number("a radius", _numbers(hull, "radius", 1, 100)[0], 0, 100)
            solids.append(Solid(tuple(zip(axes_m, axes_m, axes_m, strict=True)), radius_m))
        is_known = _is_true(shape, "is_whole")
        link = dataclasses.replace(link, solids=(*link.solids, *solids), is_shape_known=is_known)
    return link
