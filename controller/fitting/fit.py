"""From sightings to an arm's model, or to the reason why they make none."""

import dataclasses
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gibbsarm.controller.errors import BadFit
from gibbsarm.controller.fitting import search, starts
from gibbsarm.controller.fitting.estimate import Estimate
from gibbsarm.controller.fitting.linkage import BASE, GIVES, SHIFT, TOOL, ZERO, Linkage
from gibbsarm.controller.fitting.sightings import Sightings
from gibbsarm.controller.motion.chain import Chain
from gibbsarm.controller.motion.fitted import Fitted, Give
from gibbsarm.controller.motion.model import ArmModel, Joint, Link, Solid
from gibbsarm.controller.motion.rotations import Floats, from_rpy
from gibbsarm.controller.motion.shapes import ORIGIN, USUAL_LINK_RADIUS_M

LEAST_SIGHTINGS, LEAST_MOVES, FOLDS = 60, 4, 4
# In shares of the arm's length: the most error on moves that were left out, the most doubt about
# the tip anywhere, the longest tool, and the most that a joint may have moved.
MOST_ERROR, MOST_DOUBT, LONGEST_TOOL, MOST_SHIFT = 0.015, 0.01, 0.5, 0.1
# If two long links both seem this much longer, or both shorter, the sensor is the likelier cause.
LONG_LINK, MOST_STRETCH = 0.1, 0.03
# A sample is wild beyond this many times the noise. Near half of them, the median is lost too.
WILD_NOISES, MOST_WILD_SHARE = 6.0, 0.35
LEAST_SPREAD_NOISES, MOST_SCALE, MOST_SPREAD_M = 10.0, 2.0, 2.0
JUDGED_POSES = 200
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
    error: float  # the median on moves that were left out, in the sensor's units
    error_m: float
    doubt_m: float  # of the tip, by the fit's own account: the median over all poses
    wild_share: float


def fit(brief: Brief, seen: Sightings) -> Fit:
    """Raises BadFit unless the result can be trusted."""
    drawn, zeros_rad = _drawn(brief), np.zeros(len(brief.guarded.joints))
    _check_sightings(seen, drawn)
    if brief.is_shapeless:
        found = search.find_shape(drawn, seen)
    else:
        if brief.like:
            drawn = starts.turned_by(
                drawn, zeros_rad := search.rough_zeros_rad(drawn, seen, brief.pixels)
            )
        found = search.find_corrections(drawn, seen, brief.pixels)
    estimate = found.estimate
    shaped = estimate.linkage.corrected(estimate.corrections)
    misses, length_m = estimate.misses, shaped.model.length_m
    error, unit_m = _error_when_left_out(estimate), _unit_m(shaped, seen)
    wild_share = float(np.mean(misses.squares > (WILD_NOISES * misses.noise) ** 2))
    if _spread(seen.samples) < LEAST_SPREAD_NOISES * misses.noise or (
        error * unit_m > MOST_ERROR * length_m or wild_share > MOST_WILD_SHARE
    ):
        raise BadFit(
            f"the best arm misses the samples by {error * unit_m * 1000:.0f} mm, and "
            f"{wild_share:.0%} are wild. Check that the sensor stands still and follows only the "
            "tip, that the marker is fixed, and that no horn slips"
        )
    if (doubt_m := _doubt_m(estimate)) > MOST_DOUBT * length_m:
        raise BadFit(
            f"the samples leave the tip {doubt_m * 1000:.0f} mm in doubt. Let the sensor see more "
            "of the arm's reach, or fit for longer"
        )
    if brief.is_shapeless:
        model = starts.tidied(shaped.model)
    else:
        _check_likeness(estimate)
        model = _no_less_guarded(drawn, shaped.model)
    model = _with_findings(brief, drawn, model, shaped, found)
    ways = [-1 if place in found.reversed else 1 for place in range(len(zeros_rad))]
    zeros_rad = zeros_rad + ways * estimate.corrections[shaped.joint_rows, ZERO]
    return Fit(model, found, zeros_rad, error, error * unit_m, doubt_m, wild_share)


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


def _spread(points: Floats) -> float:
    return float(np.median(np.linalg.norm(points - np.median(points, axis=0), axis=1)))


def _check_sightings(seen: Sightings, drawn: ArmModel) -> None:
    moves = len(np.unique(seen.moves))
    if len(seen) < LEAST_SIGHTINGS or moves < LEAST_MOVES:
        raise BadFit(
            f"the sensor saw the tip {len(seen)} times in {moves} moves, and a fit needs "
            f"{LEAST_SIGHTINGS} in {LEAST_MOVES}. Let it see the raised arm, or fit for longer"
        )
    if not (spread := _spread(seen.samples)):
        raise BadFit("most samples are the very same: check that the sensor follows the tip")
    if seen.samples.shape[1] == 2:
        return
    drawn_m = (not drawn.is_boxed) * _spread(np.array([*map(Chain(drawn).tip_m, seen.poses_rad())]))
    if (
        spread > MOST_SPREAD_M
        or np.abs(np.median(seen.samples, axis=0)).max() > 8
        or (drawn_m and not 1 / MOST_SCALE**2 < spread / drawn_m < MOST_SCALE**2)
    ):
        raise BadFit(
            f"samples spread over about {spread:.3g}: the sensor must follow the tip in metres, "
            "from an origin within 8 m"
        )


def _error_when_left_out(estimate: Estimate) -> float:
    """Whole moves are left out in turn, since one sample is much like the next."""
    folds, squares = np.unique(estimate.sightings.moves, return_inverse=True)[1] % FOLDS, []
    for fold in range(FOLDS):
        rest = estimate.only(folds != fold).improved(search.FEW_STEPS)
        left_out = dataclasses.replace(estimate.only(folds == fold), corrections=rest.corrections)
        squares.append(left_out.misses.squares)
    return math.sqrt(np.median(np.concatenate(squares)))


def _unit_m(shaped: Linkage, seen: Sightings) -> float:
    """What one of the sensor's units comes to, at the tip's usual distance."""
    if not (lens := shaped.eye.lens):
        return 1.0
    tips_m = shaped.tips_m(np.zeros(shaped.shape), seen.poses_rad())[0]
    return float(np.median(np.abs(tips_m[:, 2])) / lens.focal_pixels)


def _doubt_m(estimate: Estimate) -> float:
    model = estimate.linkage.model
    ranges = model.lower_rad, model.upper_rad, (JUDGED_POSES, len(model.joints))
    _, slopes = estimate.linkage.tips_m(
        estimate.corrections, np.random.default_rng(0).uniform(*ranges)
    )
    own, rigid = (
        slopes[:, :, kept].reshape(3 * JUDGED_POSES, -1) for kept in (estimate.doubts > 0, BASE)
    )
    if estimate.doubts[BASE].any():  # then moving the whole arm is the same as moving the sensor
        own -= rigid @ np.linalg.lstsq(rigid, own, None)[0]
    variances = (own @ estimate.covariance * own).reshape(JUDGED_POSES, -1).sum(axis=1)
    return math.sqrt(np.median(variances))


def _check_likeness(estimate: Estimate) -> None:
    """The guard would go on using the drawn arm's solids."""
    model = estimate.linkage.model
    shares = np.linalg.norm(estimate.corrections[:, SHIFT], axis=1) / model.length_m
    if shares[TOOL] > LONGEST_TOOL or shares[estimate.linkage.joint_rows].max() > MOST_SHIFT:
        raise BadFit(
            f"what the sensor saw is too unlike {model.name} to be that arm. Check --arm, or teach "
            "a safe box and fit its whole geometry"
        )
    drawn_m = np.array([joint.xyz_m for joint in model.chain[:-1]])
    shifts_m, squares = estimate.corrections[1:TOOL, SHIFT], np.square(drawn_m).sum(axis=1)
    is_long = squares > (LONG_LINK * model.length_m) ** 2
    stretches = (shifts_m * drawn_m).sum(axis=1)[is_long] / squares[is_long]
    if max((way * stretches > MOST_STRETCH).sum() for way in (1, -1)) > 1:
        raise BadFit(
            f"several links seem {stretches[np.abs(stretches).argmax()]:+.0%} of their drawn "
            "length: check the sensor's scale, and --arm"
        )


def _no_less_guarded(drawn: ArmModel, shaped: ArmModel) -> ArmModel:
    """A link whose end has moved keeps the room that it had, and gets a rod to the new end."""
    links = shaped.links
    for frame, (old, new) in enumerate(zip(drawn.chain, shaped.chain, strict=True)):
        link, is_tool = links[frame], new is shaped.chain[-1]
        if math.dist(old.xyz_m, new.xyz_m) > RESHAPED_M and not (is_tool and link.is_shape_known):
            rod = Solid((ORIGIN, (new if link.is_shape_known else old).xyz_m), USUAL_LINK_RADIUS_M)
            links[frame] = dataclasses.replace(link, solids=(*link.solids, rod))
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
