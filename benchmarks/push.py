"""`make bench-push`: pushing on the stock 5 V arm in MuJoCo. Exits 1 for a miss."""

import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import push_on_a_port
from push_peers import PEERS
from push_scoring import score
from push_script import Script, tuned
from tables import Findings, heading, mean_and_worst, row

from gibbsarm.controller import Controller
from gibbsarm.rigs.wiring import Venue
from gibbsarm.skills.practise import practise
from gibbsarm.storage.run import Run

# No default was chosen on these.
SEEDS = range(first := int(os.environ.get("SEED", 300)), first + 10)
MARKS = 1000, 1500, 2000, 3000, 4500, 6000, 9000
GOALS, FEWER_GOALS, LONG_TICKS = 100, 40, 36_000
OTHER_WORLD = {
    "friction": "m1",
    "stiffness_share": 0.8,
    "mass_share": 1.15,
    "thing_friction": 0.65,
    "thing_kg": 0.15,
}


def trial(stretches, goals, seed):
    """One run of `gibbsarm learn`, scored after each stretch of so many ticks in such a world."""
    scores, resume = [], None
    with tempfile.TemporaryDirectory() as folder:
        for ticks, physics in stretches:
            new = {} if resume else {"own_task": "push", "seed": seed}
            if ticks:
                done = practise(
                    Venue(),
                    None,
                    resume,
                    Path(folder, "run"),
                    steps=ticks,
                    changes={"physics": physics},
                    **new,
                )
                resume, policy = Run(done.run.path), Controller.from_checkpoint(done.skill.learned)
            pushed = score(partial(policy.act, greedy=True), goals, seed, **physics)
            table_n = max(pushed.table_n, done.ending.summary.figures["peak_forces_n"]["table"])
            scores.append((*pushed[:2], table_n, bool(done.ending.fault)))
    return scores


def over_seeds(work, *arguments, seeds=SEEDS):
    """With the seeds on the last axis."""
    with ProcessPoolExecutor() as pool:
        return np.moveaxis([*pool.map(partial(work, *arguments), seeds)], 0, -1)


def marks_around(rate, rates):
    """The mean first reached this rate somewhere between these ticks."""
    passed = next((place for place, own in enumerate(rates) if own.mean() >= rate), len(MARKS))
    return (0, *MARKS, np.inf)[passed : passed + 2]


def cubes(findings):
    ((rates, _, *troubles),) = over_seeds(trial, [(12_000, {})], GOALS)
    findings.target(
        f"{mean_and_worst(rates)} of cubes after 12,000 ticks, of 95%", rates.mean() >= 0.95
    )
    findings.target("No table strike, and no fault", not np.any(troubles))


def race(findings):
    own = over_seeds(trial, [(int(more), {}) for more in np.diff(MARKS, prepend=0)], FEWER_GOALS)
    lines = [
        heading("Ticks", *(f"{ticks:,}" for ticks in MARKS)),
        row("gibbsarm", *map(mean_and_worst, own[:, 0])),
    ]
    least = np.inf
    print(lines[-1], flush=True)
    for name, (learn, choices) in PEERS.items():
        with ProcessPoolExecutor() as pool:
            tried = [*pool.map(partial(learn, marks=(1500, 3000, 4500), goals=25, seed=1), choices)]
        best = choices[np.sum(tried, axis=1).argmax()]
        print(f"{name}: {best}, of {[*zip(choices, tried, strict=True)]}", flush=True)
        rates = over_seeds(learn, best, MARKS, FEWER_GOALS)
        lines.append(row(name, *map(mean_and_worst, rates)))
        print(lines[-1], flush=True)
        least = min(least, marks_around(0.95, rates)[0])
    findings.table("race", lines)
    most = marks_around(0.95, own[:, 0])[1]
    findings.target(
        f"95% within {most:,} ticks, and the better peer only after {least:,}", most <= least / 2
    )


def scripted(numbers, shape, seed):
    return score(Script(*numbers), FEWER_GOALS, seed, shape=shape)


def cell(scores):
    return f"{mean_and_worst(scores[0])}, {scores[1].mean():.1f} s"


def shapes(findings):
    columns = (
        "Script",
        "Learner, 12,000 ticks",
        f"Learner, {LONG_TICKS:,} ticks",
        "Runs cut short by a fault",
    )
    lines = [heading("Shape", *columns)]
    for shape in ("cube", "cylinder", "bar", "L"):
        print(f"The script for the {shape}: {np.round(numbers := tuned(shape), 3)}", flush=True)
        script, is_awkward = over_seeds(scripted, numbers, shape), shape in ("bar", "L")
        more = [(LONG_TICKS - 12_000, {"shape": shape})] * is_awkward
        own = over_seeds(trial, [(12_000, {"shape": shape}), *more], FEWER_GOALS)
        lines.append(
            row(
                shape,
                cell(script),
                *map(cell, own),
                *[""] * (not more),
                int(own[:, 3].any(axis=0).sum()),
            )
        )
        print(lines[-1], flush=True)
        findings.target(f"{shape}: no table strike", not own[:, 2].any())
        if is_awkward:
            fails_less = 1 - own[-1, 0].mean() <= (1 - script[0].mean()) / 2
            is_quicker = (
                own[-1, 1].mean() <= 0.8 * script[1].mean()
                and own[-1, 0].mean() >= script[0].mean()
            )
            findings.target(
                f"{shape}: half the script's failures, or a fifth less time",
                fails_less or is_quicker,
            )
    findings.table("shapes", lines)


def drawn_world(seed):
    """One in which the cube slides with less force than the arm takes for a stall."""
    ranges = {
        "stiffness_share": (0.8, 1.2),
        "mass_share": (0.9, 1.15),
        "thing_friction": (0.2, 0.55),
        "thing_kg": (0.02, 0.12),
    }
    random = np.random.default_rng(seed)
    return {"friction": "m1"} | {name: random.uniform(*ends) for name, ends in ranges.items()}


CHANGES = {
    "A heavy, grippy world": (lambda _: OTHER_WORLD, 2400),
    "A world drawn for each seed": (drawn_world, 2400),
    "A bar": (lambda _: {"shape": "bar"}, 12_000),
}


def changed(name, seed):
    world_for, ticks = CHANGES[name]
    return trial([(12_000, {}), (0, world_for(seed)), (ticks, world_for(seed))], FEWER_GOALS, seed)


def changes(findings):
    lines = [heading("After 12,000 ticks on the cube", "At once", "Ticks more", "Then", "Faults")]
    for name, (_, ticks) in CHANGES.items():
        _, at_once, then = over_seeds(changed, name)
        lines.append(row(name, cell(at_once), f"{ticks:,}", cell(then), int(then[3].sum())))
        if "world" in name:
            findings.target(f"{name}: 90% within 2,400 ticks", then[0].mean() >= 0.9)
    findings.table("changes", lines)


def port(findings):
    with tempfile.TemporaryDirectory() as folder:
        fitted, errors_m, table_n, (alone_us, watched_us) = push_on_a_port.measure(folder, SEEDS[0])
    print(
        f"The fit left {fitted['doubt_m'] * 1000:.1f} mm of doubt. Table contact: {table_n:.1f} N."
    )
    print(
        f"Wake-up lateness in µs, median and p99: {alone_us.round()}; watched, {watched_us.round()}"
    )
    errors = ", ".join(f"{error_m * 1000:.0f}" for error_m in errors_m)
    findings.target(
        f"On a port the cube ends {errors} mm from its goals", np.median(errors_m) <= 0.01
    )
    findings.target(
        "With a page open, p99 lateness is within 1.25 times", watched_us[1] <= 1.25 * alone_us[1]
    )


if __name__ == "__main__":
    parts = cubes, race, shapes, changes, port
    Findings().measure({part.__name__: part for part in parts})
