"""`make bench-fit`: how well the arm is known after a fit, by its true tip. Exits 1 for a miss."""

import math
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import damage
import numpy as np
from fit_scenes import box_trial, roughly, so101_trial, visit
from support.watchers import Camera, Tracker
from tables import Findings, heading, mean_and_worst, row

from gibbsarm import Arm

# No default was chosen on these.
SEEDS = range(first := int(os.environ.get("SEED", 400)), first + 10)
BOX_GOALS, REFIT_SECONDS = 200, damage.RECOVERY_TICKS / 20 / 4
WILD, LATE = {"wild_share": 0.05}, {"late_ticks": 2.4, "hidden_ticks": (100, 220)}
WITH_A_MODEL = {
    "Tracker, 20 s": (Tracker, 20, {}),
    "… 5% wild": (Tracker, 20, WILD),
    "… 120 ms late, and hidden for 6 s": (Tracker, 20, LATE),
    "Tracker, 20 s, MuJoCo": (Tracker, 20, {"physics": True}),
    "… 5% wild, MuJoCo": (Tracker, 20, WILD | {"physics": True}),
    "Camera, 60 s": (Camera, 60, {}),
    "… 5% wild, late and hidden": (Camera, 60, WILD | LATE),
    "Camera, 60 s, MuJoCo": (Camera, 60, {"physics": True}),
    "Roughly built, tracker": (Tracker, 20, {"built": roughly}),
    "Roughly built, camera": (Camera, 60, {"built": roughly}),
}
DAMAGES = ("Forearm bent 20°", "A 50 mm tool", "Elbow reversed", "10° of sag")


def in_a_folder(trial, arguments, options, seed):
    with tempfile.TemporaryDirectory() as folder:
        return trial(folder, seed, *arguments, **options)


def over_seeds(trial, *arguments, **options):
    with ProcessPoolExecutor() as pool:
        return [*pool.map(partial(in_a_folder, trial, arguments, options), SEEDS)]


def mm(lengths_m):
    """The median over seeds, and the worst seed."""
    if np.isnan(lengths_m).all():
        return ""
    return f"{np.median(lengths_m) * 1000:.2f} ({np.max(lengths_m) * 1000:.2f})"


def with_a_model(findings):
    lines, scores = (
        [heading("SO-101", "As drawn", "Fitted", "At its worst pose", "On the table")],
        {},
    )
    for name, (kind, seconds, flaws) in WITH_A_MODEL.items():
        scores[name] = np.transpose(over_seeds(so101_trial, kind, seconds, **flaws))
        lines.append(row(name, *map(mm, scores[name][[1, 0, 2, 3]])))
    findings.table("model", lines)
    clean, wild, _, soft, soft_wild, *cameras, _, rough = scores.values()
    findings.target("Tracker: under 1.5 mm on every seed", clean[0].max() < 0.0015)
    findings.target("In MuJoCo: under 2.5 mm on every seed", soft[0].max() < 0.0025)
    ratios = [
        np.median(bad[0]) / np.median(good[0]) for bad, good in ((wild, clean), (soft_wild, soft))
    ]
    findings.target(f"Wild samples: {max(ratios):.2f} times as bad, of 1.25", max(ratios) <= 1.25)
    findings.target("Camera: under 4 mm on every seed", np.max(cameras, axis=(0, 2))[0] < 0.004)
    findings.target(
        "On the table: within 3 mm on every seed", np.max(cameras, axis=(0, 2))[3] < 0.003
    )
    findings.target("Roughly built: under 4 mm on every seed", rough[0].max() < 0.004)
    findings.target("In MuJoCo the arm touches nothing", not np.hstack([*scores.values()])[6].any())
    return np.hstack([*scores.values()])


def with_no_model(findings):
    lines, scores = (
        [heading("No URDF, 30 s", "Box", "Fitted", "At its worst pose", "`move_to` within 5 mm")],
        [],
    )
    for name in ("so101", "offset6", "snake7"):
        scored, rates, (box_degrees, *_) = zip(*over_seeds(box_trial, name, BOX_GOALS), strict=True)
        scores.append(scored := np.transpose(scored))
        lines.append(
            row(name, f"{box_degrees:.0f}°", mm(scored[0]), mm(scored[2]), mean_and_worst(rates))
        )
        findings.target(
            f"{name}: under 2 mm, and 99% of goals",
            scored[0].max() < 0.002 and np.mean(rates) >= 0.99,
        )
    findings.table("box", lines)
    return np.hstack(scores)


def refit_trial(folder, seed, name):
    """The success of the learner, of each peer, and of `move_to` after a fit; and its time."""
    rates, setup = damage.damaged_lesson(damage.DAMAGES[name], seed)
    rates = [rates[-1], *(damage.peer_success_rate(peer, *setup) for peer in damage.PEERS.values())]
    options = {"seed": seed, "damage": damage.DAMAGES[name], "simulated_arm": "so101"}
    with Arm.simulate(**options) as arm:
        path = arm.fit(REFIT_SECONDS, Path(folder, "fitted.urdf")).path
    with Arm.simulate(path, **options) as arm:
        visits = [(visit(arm, goal_m), goal_m) for goal_m in setup[-1]]
    reached = [math.dist(tip_m, goal_m) <= 0.005 for (tip_m, _), goal_m in visits]
    return *rates, np.mean(reached), np.nanmedian([seconds for (_, seconds), _ in visits])


def after_damage(findings):
    lines = [
        heading(
            "Damage", "Learner, 120 s", *damage.PEERS, f"Fit, {REFIT_SECONDS:.0f} s", "A move takes"
        )
    ]
    for name in DAMAGES:
        *rivals, own, seconds = np.transpose(over_seeds(refit_trial, name))
        lines.append(row(name, *map(mean_and_worst, (*rivals, own)), f"{np.median(seconds):.1f} s"))
        if name != "10° of sag":  # shown for what it costs
            is_as_good = own.mean() >= np.mean(rivals, axis=1).max()
            findings.target(f"{name}: as good as the best rival", is_as_good)
    findings.table("refit", lines)


if __name__ == "__main__":
    findings = Findings()
    scores = np.hstack([with_a_model(findings), with_no_model(findings)])
    after_damage(findings)
    solve_s, apart_m = scores[4:6].max(axis=1)
    findings.target(
        f"The solve takes {np.median(scores[4]):.2f} s, and {solve_s:.2f} at most, of 2",
        solve_s < 2,
    )
    findings.target(f"yourdfpy finds the same tip, within {apart_m:.0e} m", apart_m < 1e-9)
    print("\n".join([heading("Target", "Verdict"), *findings.verdicts]))
    sys.exit(any("Missed" in verdict for verdict in findings.verdicts))
