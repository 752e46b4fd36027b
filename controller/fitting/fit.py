"""From sightings to an arm's model, or to the reason why they make none."""

import dataclasses
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gibbsarm.controller.fitting import search, starts, verdict
from gibbsarm.controller.fitting.linkage import GIVES, ZERO, Linkage
from gibbsarm.controller.fitting.sightings import Sightings
from gibbsarm.controller.motion.chain import carried
from gibbsarm.controller.motion.fitted import Fitted, Give
from gibbsarm.controller.motion.model import ArmModel, Joint, Link, Solid
from gibbsarm.controller.motion.rotations import Floats, from_rpy
from gibbsarm.controller.motion.shapes import ORIGIN, USUAL_LINK_RADIUS_M

# A link whose end has moved farther than this may no longer be inside its solids.
RESHAPED_M = 0.005


class Brief(NamedTuple):
    """What is known before the fit."""

    guarded: ArmModel  # a model, or a safe box
    pixels: tuple[int, ...]  # of the picture, if the samples have two dimensions
    like: ArmModel | None = None  # what the arm in a safe box is
    keeps_tip: bool = False  # the sensor follows a marker, which is not the tool's point

    @property
    def is_shapeless(self) -> bool:
        return self.guarded.is_boxed and not self.like


@dataclass(frozen=True)
class Fit:
    model: ArmModel
    found: search.Found
    zeros_rad: Floats  # each joint's angle by the drawing when it reads 0
    quality: verdict.Quality


def fit(brief: Brief, seen: Sightings) -> Fit:
    """Raises BadFit unless the result can be trusted."""
    drawn, zeros_rad = _drawn(brief), np.zeros(len(brief.guarded.joints))
    verdict.check_sightings(seen, drawn)
    if brief.like:
        zeros_rad = search.rough_zeros_rad(drawn, seen, brief.pixels)
        drawn = starts.turned_by(drawn, zeros_rad)
    if brief.is_shapeless:
        found = search.find_shape(drawn, seen)
    else:
        found = search.find_corrections(drawn, seen, brief.pixels)
    corrections, quality = found.estimate.corrections, verdict.judge(found.estimate)
    shaped = found.estimate.linkage.corrected(corrections)
    ways = [-1 if place in found.reversed else 1 for place in range(len(zeros_rad))]
    zeros_rad = zeros_rad + ways * corrections[shaped.joint_rows, ZERO]
    if brief.is_shapeless:
        model = starts.tidied(shaped.model)
    else:
        verdict.check_likeness(found, zeros_rad, brief.like)
        model = _no_less_guarded(drawn, shaped.model)
    return Fit(_with_findings(brief, drawn, model, shaped, found), found, zeros_rad, quality)


def _drawn(brief: Brief) -> ArmModel:
    """The model to start from, which ends in a fixed frame."""
    model = brief.guarded
    if like := brief.like:
        joints = (
            dataclasses.replace(own, xyz_m=joint.xyz_m, rpy_rad=joint.rpy_rad, axis=joint.axis)
            for own, joint in zip(model.joints, like.joints, strict=True)
        )
        chain = (
            dataclasses.replace(j, link=Link()) for j in starts.with_joints(like, joints).chain
        )
        model = ArmModel(model.name, tuple(chain), fit=Fitted(is_boxed=True))
    if model.chain[-1].axis:
        model = dataclasses.replace(model, chain=(*model.chain, Joint("tool", ORIGIN)))
    return model


def _no_less_guarded(drawn: ArmModel, shaped: ArmModel) -> ArmModel:
    """A link whose end has moved keeps the room that it had, and gets a rod to the new end."""
    links, tip = shaped.links, shaped.chain[-1]
    for frame, (old, new) in enumerate(zip(drawn.chain, shaped.chain, strict=True)):
        link = links[frame]
        if math.dist(old.xyz_m, new.xyz_m) > RESHAPED_M:
            rod = Solid((ORIGIN, old.xyz_m), USUAL_LINK_RADIUS_M)
            if link.is_shape_known:  # the guard then draws a bare line to the tip
                rod = (
                    Solid(rod.points_m) if new is tip else Solid((ORIGIN, new.xyz_m), rod.radius_m)
                )
            links[frame] = dataclasses.replace(link, solids=(*link.solids, rod))
    # What the tip's frame carries stays where it was on the hand.
    back_m = np.subtract(drawn.chain[-1].xyz_m, tip.xyz_m) @ from_rpy(tip.rpy_rad)
    back = Joint("back", tuple(back_m.tolist()))
    solids = tuple(Solid(carried(back, s.points_m), s.radius_m) for s in tip.link.solids)
    (centre_m,) = carried(back, [tip.link.centre_m])
    links[-1] = dataclasses.replace(tip.link, solids=solids, centre_m=centre_m)
    chain = (
        dataclasses.replace(j, link=link) for j, link in zip(shaped.chain, links[1:], strict=True)
    )
    return dataclasses.replace(shaped, chain=tuple(chain), base=links[0])


def _with_findings(
    brief: Brief, drawn: ArmModel, model: ArmModel, shaped: Linkage, found: search.Found
) -> ArmModel:
    marker_m, tip = np.zeros(3), model.chain[-1]
    if brief.keeps_tip:
        marker_m = np.subtract(tip.xyz_m, drawn.chain[-1].xyz_m) @ from_rpy(tip.rpy_rad)
        model = dataclasses.replace(model, chain=(*model.chain[:-1], drawn.chain[-1]))
    rad_per_nm = found.estimate.corrections[shaped.joint_rows, GIVES] + 0.0
    usual_rad = (rad_per_nm * found.usual_nm).sum(axis=1) + 0.0
    gives = map(Give._make, np.column_stack([rad_per_nm, usual_rad]).tolist())
    findings = Fitted(shaped.eye, tuple(marker_m.tolist()), tuple(gives), (), drawn.is_boxed)
    return dataclasses.replace(model, fit=findings)
