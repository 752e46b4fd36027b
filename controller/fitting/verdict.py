"""Judges a fit, and raises BadFit unless the guard could rely on it."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from gibbsarm.controller.errors import BadFit
from gibbsarm.controller.fitting import search
from gibbsarm.controller.fitting.estimate import Estimate
from gibbsarm.controller.fitting.linkage import BASE, SHIFT, TOOL, Linkage
from gibbsarm.controller.fitting.sightings import Sightings
from gibbsarm.controller.motion.chain import Chain
from gibbsarm.controller.motion.model import ArmModel
from gibbsarm.controller.motion.rotations import Floats
from gibbsarm.controller.motion.shapes import last_turning_frame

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
LAST_SIGHTINGS = 15
# A calibration with 8° of doubt is refused, so a zero that is out by much more has another cause.
MOST_ZERO_DEGREES = 12.0
# A point on the hand is at least this share of the way from the last joint to the drawn tip.
ON_THE_HAND = 0.15
PAST_LIMITS_RAD = 0.4


class Quality(NamedTuple):
    error: float  # the median on moves that were left out, in the sensor's units
    error_m: float
    doubt_m: float  # of the tip, by the fit's own account: the median over all poses
    wild_share: float


def judge(estimate: Estimate) -> Quality:
    shaped, misses = estimate.linkage.corrected(estimate.corrections), estimate.misses
    error, unit_m = _error_when_left_out(estimate), _unit_m(shaped, estimate.sightings)
    wild_share = float(np.mean(misses.squares > (WILD_NOISES * misses.noise) ** 2))
    most_m, doubt_m = MOST_ERROR * shaped.model.length_m, _doubt_m(estimate)
    advice = (
        "Check that the sensor stands still and follows only the tip, that the marker is fixed, "
        "and that no horn slips"
    )
    if error * unit_m > most_m or wild_share > MOST_WILD_SHARE:
        raise BadFit(
            f"the best arm misses the samples by {error * unit_m * 1000:.0f} mm, and "
            f"{wild_share:.0%} are wild. {advice}"
        )
    if (last_m := math.sqrt(np.median(misses.squares[-LAST_SIGHTINGS:])) * unit_m) > most_m:
        raise BadFit(f"the last samples are {last_m * 1000:.0f} mm off the others. {advice}")
    hardly_moved = _spread(estimate.sightings.samples) < LEAST_SPREAD_NOISES * misses.noise
    if hardly_moved or doubt_m > MOST_DOUBT * shaped.model.length_m:
        raise BadFit(
            f"the tip was seen in too few places, and is {doubt_m * 1000:.0f} mm in doubt. Give "
            "the arm more room, let the sensor see more of its reach, or fit for longer"
        )
    return Quality(error, error * unit_m, doubt_m, wild_share)


def check_likeness(found: search.Found, zeros_rad: Floats, like: ArmModel | None) -> None:
    """Some mistakes fit the samples as well as the truth would."""
    estimate = found.estimate
    drawn, shaped = estimate.linkage.model, estimate.linkage.corrected(estimate.corrections).model
    _check_lengths(estimate)
    if 0 in found.reversed:
        raise BadFit(
            f"either the sensor's view is mirrored, or {drawn.joints[0].name} turns the wrong way. "
            "If `gibbsarm jog` shows that it does, change its direction in the arm file"
        )
    hands_m = [
        np.subtract(*Chain(each).points_m(0 * zeros_rad)[[-1, last_turning_frame(each)]])
        for each in (drawn, dataclasses.replace(drawn, chain=(*drawn.chain[:-1], shaped.chain[-1])))
    ]
    if hands_m[0] @ hands_m[1] < ON_THE_HAND * hands_m[0] @ hands_m[0] or (
        found.either_way - {len(zeros_rad) - 1}
        and hands_m[0] @ hands_m[1] < hands_m[0] @ hands_m[0] / 2
    ):
        raise BadFit(
            "the sensor seems to follow the wrist or the forearm: put the marker near the tip"
        )
    for place, (joint, zero_rad) in enumerate(zip(drawn.joints, zeros_rad, strict=True)):
        middle_rad = (
            (joint.lower_rad + joint.upper_rad) / 2 * (-1 if place in found.reversed else 1)
        )
        if like and not (
            like.lower_rad[place] - PAST_LIMITS_RAD
            < zero_rad + middle_rad
            < like.upper_rad[place] + PAST_LIMITS_RAD
        ):
            raise BadFit(
                f"{joint.name} would be outside the limits of {like.name}: if its joints turn the "
                "other way from the model's, give them direction = -1 in the box's file"
            )
        if not like and abs(degrees := math.degrees(zero_rad)) > MOST_ZERO_DEGREES:
            raise BadFit(
                f"{joint.name} seems {degrees:+.0f}° out. Check that the marker is on the hand, "
                "and calibrate again or fit within a safe box"
            )


def _spread(points: Floats) -> float:
    return float(np.median(np.linalg.norm(points - np.median(points, axis=0), axis=1)))


def check_sightings(seen: Sightings, drawn: ArmModel) -> None:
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
            f"samples spread by {spread:.3g}: the sensor must follow only the tip, in metres, "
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


def _check_lengths(estimate: Estimate) -> None:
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
