"""Reads the serial chain from a URDF's base to one of its tips."""

import dataclasses
import math
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element

from lxml import etree

from gibbsarm.controller import checks
from gibbsarm.controller.errors import BadInputError
from gibbsarm.controller.motion.model import ArmModel, Joint, Link
from gibbsarm.sim.builtin_arms import built_in_twin
from gibbsarm.sim.urdf.elements import numbers, origin
from gibbsarm.sim.urdf.findings import TAG, read_fit, read_kit, with_hulls
from gibbsarm.sim.urdf.links import read_links

MAX_FILE_BYTES, MAX_LINKS = 8 * 2**20, 1000
CHAIN_TAGS = ("link", "joint", "inertial", "collision", "geometry")


def load_urdf(path: Path, tip: str | None = None) -> ArmModel:
    """`tip` names the last link. Side branches, such as fingers, add to their parents."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise BadInputError(f"{path} is past the limit of {MAX_FILE_BYTES // 2**20} MB for a URDF")
    robot = _parsed(path)
    try:
        if robot.tag != "robot":
            raise BadInputError(f"a URDF starts with <robot>, not <{robot.tag}>")
        if any(map(_could_change_chain, robot)):
            raise BadInputError("it has xacro macros: expand them with the xacro command first")
        paths = _paths_from_base(robot)
        if tip is None:
            tip = _only_tip(paths)
        chain = paths[checks.choice("tip link", tip, paths)]
        bare = ArmModel(robot.get("name") or path.stem, tuple(map(_read_joint, chain)))
        links = read_links(robot, chain, paths)
        if (findings := robot.find(TAG)) is None:
            return _with_links(bare, links, built_in_twin(bare))
        fit = read_fit(findings, bare)
        names = [_link(chain[0], "parent"), *(_link(joint, "child") for joint in chain)]
        links = [with_hulls(findings, *pair) for pair in zip(links, names, strict=True)]
        return dataclasses.replace(_with_links(bare, links, read_kit(findings, bare)), fit=fit)
    except BadInputError as error:
        raise BadInputError(f"{path}: {error}") from None


def _parsed(path: Path) -> Element:
    """Like ROS, it takes prefixes that are not declared, and space before the declaration."""
    parser = etree.XMLParser(
        recover=True, resolve_entities=False, remove_comments=True, remove_pis=True
    )
    with suppress(etree.XMLSyntaxError):
        robot: Element = etree.fromstring(path.read_bytes().lstrip(), parser)
    for error in parser.error_log.filter_from_errors():
        if error.domain != etree.ErrorDomains.NAMESPACE:
            raise BadInputError(f"{path} is not valid XML: line {error.line}: {error.message}")
    return robot


def _could_change_chain(element: Element) -> bool:
    """Whether it holds xacro that could add or alter a link or a joint.

    A definition does nothing until it is used, and a `${...}` in a number is refused as such.
    """
    if "xacro" in element.tag:
        return not element.tag.endswith(("property", "arg", "macro"))
    return element.tag in CHAIN_TAGS and any(map(_could_change_chain, element))


def _with_links(bare: ArmModel, links: list[Link], twin: ArmModel | None) -> ArmModel:
    """A maker's URDF has only meshes, so the built-in arm lends its shapes and its jaw."""
    for frame, known in enumerate(twin.links if twin else ()):
        if known.is_shape_known:
            own = links[frame] if links[frame].mass_kg else known
            solids = (*known.solids, *links[frame].solids)
            links[frame] = dataclasses.replace(own, solids=solids, is_shape_known=True)
    pairs = zip(bare.chain, links[1:], strict=True)
    chain = tuple(dataclasses.replace(joint, link=link) for joint, link in pairs)
    return dataclasses.replace(twin or bare, name=bare.name, chain=chain, base=links[0])


def _link(joint: Element, role: str) -> str:
    element = joint.find(role)
    if element is None or not element.get("link"):
        raise BadInputError(f"joint {joint.get('name')!r} has no <{role} link=...>")
    return element.attrib["link"]


def _paths_from_base(robot: Element) -> dict[str, list[Element]]:
    """For each link, the joints that lead to it."""
    links = [link.get("name", "") for link in robot.findall("link")]
    names = [joint.get("name", "") for joint in robot.findall("joint")]
    if max(len(links), len(names)) > MAX_LINKS:
        raise BadInputError(f"it is past the limit of {MAX_LINKS:,} links and as many joints")
    for name in (name for name in names if names.count(name) > 1):
        raise BadInputError(f"two joints are called {name!r}: rename one")
    joint_into: dict[str, Element] = {}
    for joint in robot.findall("joint"):
        for link in (_link(joint, "parent"), child := _link(joint, "child")):
            if link not in links:
                raise BadInputError(f"joint {joint.get('name')!r} names unknown link {link!r}")
        if child in joint_into:
            raise BadInputError(
                f"the links form a loop: joints {joint_into[child].get('name')!r} and "
                f"{joint.get('name')!r} both lead to link {child!r}"
            )
        joint_into[child] = joint
    if not joint_into:
        raise BadInputError("it has no joints")

    paths, bases = {}, set()
    for end in joint_into:
        link, path = end, {}
        while link in joint_into:
            if link in path:
                raise BadInputError(f"the links form a loop through link {link!r}")
            path[link] = joint_into[link]
            link = _link(joint_into[link], "parent")
        paths[end] = list(path.values())[::-1]
        bases.add(link)
    if len(bases) > 1:
        raise BadInputError(f"the links are not all joined: {sorted(bases)} each have no parent")
    return paths


def _only_tip(paths: dict[str, list[Element]]) -> str:
    """The one end that turning joints move; markers fixed to the base are no choice."""
    parents = {_link(path[-1], "parent") for path in paths.values()}
    ends = [link for link in paths if link not in parents]
    moving = [end for end in ends if any(joint.get("type") != "fixed" for joint in paths[end])]
    if len(moving) > 1:
        raise BadInputError(f"it branches, so name the tip with --tip: {', '.join(moving)}")
    return (moving or ends)[0]


def _read_joint(joint: Element) -> Joint:
    name, kind = joint.get("name", ""), joint.get("type")
    if kind not in ("revolute", "continuous", "fixed"):
        raise BadInputError(
            f"joint {name!r} has unsupported type {kind!r}: "
            "only revolute, continuous and fixed joints may lie between base and tip"
        )
    where = f"joint {name!r}"
    fixed = origin(where, joint, name)
    if kind == "fixed":
        return fixed
    if joint.find("mimic") is not None:
        raise BadInputError(f"joint {name!r} mimics another, which is unsupported")
    limits: tuple[float, ...] = (-math.pi, math.pi)
    if kind == "revolute":
        if joint.find("limit") is None:
            raise BadInputError(f"revolute joint {name!r} has no <limit>")
        limits = tuple(numbers(where, joint, "limit", end, "0")[0] for end in ("lower", "upper"))
    # CAD exporters write a velocity of 0 where none was given.
    speed_rad_s = numbers(where, joint, "limit", "velocity", "0")[0] or math.inf
    axis = numbers(where, joint, "axis", "xyz", "1 0 0")
    return Joint(name, fixed.xyz_m, fixed.rpy_rad, axis, limits[0], limits[1], speed_rad_s)
