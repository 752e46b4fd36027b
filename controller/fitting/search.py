"""Searches for the arm that explains some sightings, and changes no more than they call for."""

import dataclasses
import itertools
import math
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from gibbsarm.controller.fitting import starts
from gibbsarm.controller.fitting.estimate import Estimate
from gibbsarm.controller.fitting.hanging import Loads
from gibbsarm.controller.fitting.linkage import (
    BASE,
    DELAY,
    GIVES,
    LENS,
    SENSOR,
    SHIFT,
    TILT,
    TOOL,
    TURNS,
    ZERO,
    Linkage,
)
from gibbsarm.controller.fitting.sightings import Sightings
from gibbsarm.controller.motion.fitted import Eye
from gibbsarm.controller.motion.model import ArmModel
from gibbsarm.controller.motion.rotations import Floats, basis_along
from gibbsarm.controller.motion.shapes import ORIGIN, carried_through

# How large corrections are expected to be. Lengths are in shares of the arm's.
ZERO_RAD, TILT_RAD, TOOL_SHARE, SHIFT_SHARE, SAG_RAD, DELAY_S = 0.15, 0.1, 0.2, 0.03, 0.1, 0.1
ZOOM, OFF_CENTRE_WIDTHS, DISTORTION = 0.5, 0.02, 0.15
# Starts are compared on so many sightings, after so many steps.
FEW_SIGHTINGS, FEW_STEPS = 100, 12
SHAPE_STARTS, ZERO_STARTS, FINALISTS = 12, 100, 3
# A joint is reversed only if that lowers the cost by this much for each sighting.
REVERSING_COST = 0.4
# A printed part is out by this share of the doubts above. Were its length either exact or quite
# free, one camera would take the whole arm's scale from the short links.
SLIGHT = 0.04
# By that share, what a change to the drawing must gain, beyond what its own freedom explains.
CHANGING_COSTS = {0.0: 0.0, SLIGHT: 0.5, 1.0: 6.0}
# A tracker that is this near the base's frame is taken to have been put there.
IN_FRAME_M, IN_FRAME_RAD, MOST_FIRST_ZERO_RAD = 0.004, 0.02, 0.3


class Found(NamedTuple):
    estimate: Estimate
    reversed: frozenset[int] = frozenset()  # places among the joints
    either_way: frozenset[int] = frozenset()  # those whose direction did not show
    usual_nm: Floats | float = 0.0


def _doubts(linkage: Linkage, pixels: tuple[int, ...]) -> Floats:
    """The base makes up for any error in the first joint, and the tool for the last one's zero."""
    doubts, length_m = np.zeros(linkage.shape), linkage.model.length_m
    later = linkage.joint_rows[1:]
    doubts[BASE, SHIFT], doubts[BASE, TURNS] = length_m, 0.5
    doubts[later, SHIFT], doubts[later, TILT] = SHIFT_SHARE * length_m, TILT_RAD
    doubts[later[:-1], ZERO], doubts[TOOL, SHIFT] = ZERO_RAD, TOOL_SHARE * length_m
    if linkage.eye.lens:
        doubts[SENSOR, LENS] = ZOOM, *[OFF_CENTRE_WIDTHS * pixels[0]] * 2, DISTORTION
    doubts[SENSOR, DELAY] = DELAY_S
    return doubts


def _start(model: ArmModel, seen: Sightings, pixels: tuple[int, ...]) -> Estimate:
    linkage = Linkage(model, starts.eye_for(model, seen, pixels))
    return Estimate(linkage, seen, _doubts(linkage, pixels), np.zeros(linkage.shape))


def _best(estimates: Iterable[Estimate]) -> Estimate:
    finalists = sorted(estimates, key=Estimate.cost)[:FINALISTS]
    return min((each.improved() for each in finalists), key=Estimate.cost)


def find_shape(box: ArmModel, seen: Sightings) -> Found:
    """With no model, in the frame of a sensor of three dimensions."""

    def start(model: ArmModel, seen: Sightings, delay_s: float = 0.0) -> Estimate:
        linkage = Linkage(model, Eye())
        doubts, corrections = np.zeros((2, *linkage.shape))
        doubts[[*linkage.joint_rows, TOOL], SHIFT], doubts[linkage.joint_rows, TILT] = size_m, 1.0
        doubts[SENSOR, DELAY], corrections[SENSOR, DELAY] = DELAY_S, delay_s
        return Estimate(linkage, seen, doubts, corrections)

    few, random = seen.thinned(2 * FEW_SIGHTINGS), np.random.default_rng(0)
    size_m = float(np.linalg.norm(starts.regress(few.poses_rad(), few.samples)[0], axis=1).max())
    shapes = (starts.shape_for(box, few, random) for _ in range(SHAPE_STARTS))
    best = _best(start(shape, few).improved(FEW_STEPS) for shape in shapes)
    shape = starts.tidied(best.linkage.corrected(best.corrections).model)
    return Found(start(shape, seen, best.corrections[SENSOR, DELAY]).improved())


def rough_zeros_rad(model: ArmModel, seen: Sightings, pixels: tuple[int, ...]) -> Floats:
    """For zeros that may be anywhere."""
    few, random = seen.thinned(FEW_SIGHTINGS), np.random.default_rng(0)
    linkage, guesses = Linkage(model, Eye()), []
    doubts, rows = _doubts(_start(model, few, pixels).linkage, pixels), linkage.joint_rows[1:-1]
    doubts[linkage.joint_rows], doubts[rows, ZERO] = 0, math.pi / 2
    for zeros_rad in random.uniform(-2, 2, (ZERO_STARTS, len(rows))):
        corrections = np.zeros(linkage.shape)
        corrections[rows, ZERO] = zeros_rad
        eye = starts.eye_for(linkage.corrected(corrections).model, few, pixels)
        guesses.append(Estimate(Linkage(model, eye), few, doubts, corrections))
    likely = sorted(guesses, key=Estimate.cost)[:SHAPE_STARTS]
    best = _best(each.improved(FEW_STEPS) for each in likely)
    return np.asarray(best.corrections[linkage.joint_rows, ZERO])


def find_corrections(model: ArmModel, seen: Sightings, pixels: tuple[int, ...]) -> Found:
    estimate, reversed_, either_way = _directions(model, seen.thinned(FEW_SIGHTINGS), pixels)
    estimate = dataclasses.replace(estimate, sightings=seen)
    estimate, usual_nm = _loaded(estimate)
    if not model.is_boxed:
        most_nm = np.abs(estimate.loads + usual_nm).max(axis=(0, 1)).clip(1e-3)
        estimate.doubts[estimate.linkage.joint_rows, GIVES] = SAG_RAD / most_nm
    estimate = _frugal(estimate.improved().sobered().improved()).sobered().improved()
    estimate, usual_nm = _loaded(_in_base_frame(estimate) or estimate)
    return Found(estimate.improved(), reversed_, either_way, usual_nm)


def _loaded(estimate: Estimate) -> tuple[Estimate, Floats]:
    """With the loads of the arm as now corrected, less their mean, which is also returned."""
    model = estimate.linkage.corrected(estimate.corrections).model
    loads_nm = Loads(model)(estimate.sightings.poses_rad(estimate.corrections[SENSOR, DELAY]))
    usual_nm = loads_nm.mean(axis=0)
    return dataclasses.replace(estimate, loads=loads_nm - usual_nm), usual_nm


def _directions(
    model: ArmModel, few: Sightings, pixels: tuple[int, ...]
) -> tuple[Estimate, frozenset[int], frozenset[int]]:
    places, toll = range(len(model.joints)), REVERSING_COST * len(few)
    patterns = (frozenset(c) for count in range(4) for c in itertools.combinations(places, count))
    rough = {each: _start(starts.reversed_at(model, each), few, pixels) for each in patterns}
    tried: dict[frozenset[int], Estimate] = {}

    def cost(pattern: frozenset[int]) -> float:
        if pattern not in tried:
            start = rough.get(pattern) or _start(starts.reversed_at(model, pattern), few, pixels)
            tried[pattern] = start.improved(2 * FEW_STEPS)
        return tried[pattern].cost() + toll * len(pattern)

    likely = sorted(rough, key=lambda pattern: rough[pattern].cost())[: 2 * FINALISTS]
    best = min([frozenset(), *likely], key=cost)
    while cost(other := min((best ^ {place} for place in places), key=cost)) < cost(best):
        best = other
    is_alike = (tried[best ^ {place}].cost() < tried[best].cost() + toll for place in places)
    return tried[best], best, frozenset(itertools.compress(places, is_alike))


def _frugal(free: Estimate) -> Estimate:
    """Each joint's place, tilt and sag is as drawn, slightly out or far out, as is likeliest.

    The choices are compared on the straight-line model about the estimate that frees them all.
    """
    curvature, pull = free.evidence
    pull, is_free = pull + curvature @ free.steps, free.doubts > 0
    kinds = SHIFT, TILT, *range(GIVES.start, GIVES.stop)
    groups = [*itertools.product(free.linkage.joint_rows, kinds)]

    def spread(shares: tuple[float, ...]) -> Floats:
        each = np.ones(free.doubts.shape)
        for group, share in zip(groups, shares, strict=True):
            each[group] = share
        return each

    @cache
    def cost(shares: tuple[float, ...]) -> float:
        each = spread(shares)[is_free]
        own = curvature * np.outer(each, each) + np.eye(len(each))
        gain = pull * each @ np.linalg.solve(own, pull * each) - np.linalg.slogdet(own)[1]
        return float(sum(CHANGING_COSTS[share] for share in shares) - gain)

    def settled(best: tuple[float, ...]) -> tuple[float, ...]:
        changes = itertools.product(range(len(groups)), CHANGING_COSTS)
        other = min(((*best[:g], share, *best[g + 1 :]) for g, share in changes), key=cost)
        return settled(other) if cost(other) < cost(best) else best

    best = min((settled((share,) * len(groups)) for share in (0.0, SLIGHT)), key=cost)
    return free.doubting(free.doubts * spread(best)).improved()


def _in_base_frame(estimate: Estimate) -> Estimate | None:
    """Only then can the first joint's zero be told from the sensor's own turn."""
    linkage, first = estimate.linkage, estimate.linkage.joint_rows[0]
    if (eye := linkage.corrected(estimate.corrections).eye).lens:
        return None
    frames = linkage.model.chain[:first]
    ends_m = np.array(carried_through(frames, (ORIGIN, basis_along(frames[-1].axis or ())[2])))
    (shift_m, *_), tilt = (eye.view(ends_m) - ends_m), np.diff(eye.view(ends_m) - ends_m, axis=0)
    if np.linalg.norm(shift_m) > IN_FRAME_M or np.linalg.norm(tilt) > IN_FRAME_RAD:
        return None
    doubts = estimate.doubts.copy()
    doubts[BASE], doubts[first, ZERO] = 0, ZERO_RAD
    placed = dataclasses.replace(estimate, linkage=Linkage(linkage.model, Eye()))
    placed = placed.doubting(doubts).improved()
    is_as_good = placed.cost() < estimate.cost() + 4 * CHANGING_COSTS[1]
    return (
        placed
        if is_as_good and abs(placed.corrections[first, ZERO]) < MOST_FIRST_ZERO_RAD
        else None
    )
