"""Tells what a fit changed, how good it is, and what the data left open."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from gibbsarm.controller.fitting.fit import Brief, Fit
from gibbsarm.controller.fitting.linkage import BASE, DELAY, GIVES, SENSOR, SHIFT, TILT, TOOL, ZERO
from gibbsarm.controller.fitting.sightings import Sightings
from gibbsarm.controller.motion.rotations import from_rpy
from gibbsarm.findings import Finding

UNTOLD_DEGREES = 1.0
LEAST_TOLD = {"zero_degrees": 0.05, "moved_m": 5e-5, "tilted_degrees": 0.05, "sag_degrees": 0.05}


def _mm(lengths_m: Iterable[float]) -> str:
    return ", ".join(f"{round(length_m * 1000, 1) + 0.0:g}" for length_m in lengths_m) + " mm"


def describe(brief: Brief, fit: Fit, seen: Sightings) -> Finding:
    assert fit.model.fit
    eye, delay_s = fit.model.fit.eye, float(fit.found.estimate.corrections[SENSOR, DELAY])
    quality = fit.quality
    found = Finding({"by": "geometry", "seconds": float(seen.read_s[-1]), "samples": len(seen)})
    found.add(
        f"Fitted by geometry, with no learning, to {len(seen):,} samples from "
        f"{seen.read_s[-1]:.0f} s of motion. {quality.wild_share:.0%} were wild, and set aside.",
        wild_share=quality.wild_share,
    )
    found.add(
        f"On moves that were left out it misses by a median {quality.error_m * 1000:.1f} mm"
        + f" ({quality.error:.2f} pixels)" * bool(eye.lens)
        + f", the sensor's noise included. The tip is in doubt by {quality.doubt_m * 1000:.1f} mm.",
        left_out_error_m=quality.error_m,
        doubt_m=quality.doubt_m,
    )
    untold, delay_ms = list(_untold(brief, fit)), round(delay_s * 1000)
    if brief.is_shapeless:
        found.add(f"The whole geometry is new, in the sensor's frame. Links: {_links(fit)}.")
    else:
        _add_changes(found, fit)
        lens = f", with a focal length of {eye.lens.focal_pixels:.0f} pixels" if eye.lens else ""
        found.add(f"The sensor is at {_mm(eye.xyz_m)}{lens}.")
    found.add(
        f"Samples are {abs(delay_ms)} ms {'newer' if delay_ms < 0 else 'older'} than they say.",
        sensor={
            "xyz_m": eye.xyz_m,
            "rpy_rad": eye.rpy_rad,
            "lens": eye.lens and eye.lens._asdict(),
        },
        delay_s=delay_s,
    )
    found.add("The data could not tell:", untold=untold)
    found.lines += [f"  {each}" for each in untold]
    return found


def _links(fit: Fit) -> str:
    return _mm(math.hypot(*joint.xyz_m) for joint in fit.model.chain[2:])


def _add_changes(found: Finding, fit: Fit) -> None:
    estimate, joints = fit.found.estimate, {}
    rows = estimate.corrections[estimate.linkage.joint_rows]
    loads_nm = np.broadcast_to(estimate.loads, (len(estimate.sightings), len(rows), 2))
    found.add("What changed:")
    for place, (joint, row) in enumerate(zip(fit.model.joints, rows, strict=True)):
        change = joints[joint.name] = {
            "reversed": place in fit.found.reversed,
            "zero_degrees": math.degrees(fit.zeros_rad[place]),
            "moved_m": math.hypot(*row[SHIFT]),
            "tilted_degrees": math.degrees(math.hypot(*row[TILT])),
            "sag_degrees": math.degrees(np.ptp(loads_nm[:, place] @ row[GIVES])),
        }
        words = {
            "reversed": "turns the other way",
            "zero_degrees": "is at {zero_degrees:+.2f}° when it reads 0",
            "moved_m": f"lies {_mm([change['moved_m']])} from where it was drawn",
            "tilted_degrees": "is tilted by {tilted_degrees:.1f}°",
            "sag_degrees": "sags {sag_degrees:.1f}° more under its most load than under its least",
        }
        if told := [
            text.format(**change)
            for key, text in words.items()
            if abs(change[key]) > LEAST_TOLD.get(key, 0)
        ]:
            found.add(f"  {joint.name} {', and '.join(told)}")
    tool_m = (estimate.corrections[TOOL, SHIFT] @ from_rpy(fit.model.chain[-1].rpy_rad)).tolist()
    line = f"  the sensor follows a point {_mm([math.hypot(*tool_m)])} from the drawn tip"
    assert fit.model.fit
    becomes = (
        ", which stays the tip" if any(fit.model.fit.marker_m) else ", and that is now the tip"
    )
    found.add(line + becomes, joints=joints, tool_m=tool_m)


def _untold(brief: Brief, fit: Fit) -> Iterator[str]:
    estimate, joints = fit.found.estimate, fit.model.joints
    rows = estimate.linkage.joint_rows
    if fit.model.is_boxed:
        yield "what is safe, so the arm stays within its box"
    if brief.is_shapeless:
        yield "which way is up, how the tool is turned, how the links sag, or their shapes"
        return
    spreads = np.zeros(estimate.linkage.shape)
    spreads[estimate.doubts > 0] = np.sqrt(np.diag(estimate.covariance))
    if estimate.doubts[BASE].any():
        yield f"the zero of {joints[0].name}: the base faces where it does when that reads 0"
    for joint, row in zip(joints, rows, strict=True):
        if (degrees := math.degrees(spreads[row, ZERO])) > UNTOLD_DEGREES:
            yield f"the zero of {joint.name}, to better than {degrees:.0f}°"
    yield f"the zero of {joints[-1].name}, from where the sensor's point lies on the hand"
    for place in sorted(fit.found.either_way):
        yield f"which way {joints[place].name} turns, as it hardly moves that point"
    pairs = zip(joints, rows, strict=True)
    if kept := [joint.name for joint, row in pairs if not estimate.doubts[row, :ZERO].any()]:
        yield f"the places of {', '.join(kept)} from the drawing's, so they stay as drawn"
