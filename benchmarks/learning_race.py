"""Ticks and CPU time to learn the reach task, against two neural learners."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from learners import BareController, Gibbsarm, RltoolsSac, StableBaselinesSac, WithoutHindsight
from matplotlib.figure import Figure
from tables import SEEDS, heading, mean_and_worst, row

MARKS = (300, 600, 900, 1200, 1800, 2400, 3600, 6000, 9000, 12_000, 18_000, 24_000, 36_000, 72_000)
SHOWN_MARKS = (1200, 2400, 6000, 18_000, 72_000)
OURS, RLTOOLS, BASELINES = "gibbsarm", "RLtools SAC", "Stable-Baselines3 SAC"
RESTARTED = "RLtools SAC, sent home for each goal"
BARE, BARE_DISCOUNTED = "`Controller` at its defaults", "`Controller` at RLtools' discount"
# What to make, with which seeds, and for how many ticks. The slowest go first.
ENTRANTS = {
    BASELINES: (StableBaselinesSac, SEEDS[:4], 18_000),
    RLTOOLS: (RltoolsSac, SEEDS, 72_000),
    RESTARTED: (partial(RltoolsSac, restarts=True), SEEDS, 72_000),
    BARE: (BareController, SEEDS, 72_000),
    BARE_DISCOUNTED: (partial(BareController, discount=0.5), SEEDS, 72_000),
    "gibbsarm without hindsight": (WithoutHindsight, SEEDS, 72_000),
    OURS: (Gibbsarm, SEEDS, 72_000),
}
TIMED_ROUNDS, TICKS_PER_ROUND = 20, 500


def curve(make, seed, last_tick):
    """The success rate and the seconds spent so far, at each mark."""
    learner, seconds, points = make(seed), 0.0, []
    for ticks in np.diff([0, *(mark for mark in MARKS if mark <= last_tick)]).tolist():
        seconds += learner.train(ticks).sum()
        points.append((learner.score(), seconds))
    return np.transpose(points)


def tick_times_us():
    """Alone on the machine, and taking turns."""
    learners = Gibbsarm(SEEDS[0]), RltoolsSac(SEEDS[0])
    rounds = [[each.train(TICKS_PER_ROUND) for each in learners] for _ in range(1 + TIMED_ROUNDS)]
    return np.hstack(rounds[1:]) * 1e6


def to_95(rates, seconds):
    """The ticks and seconds at which the mean is first 95%, or else the last, and which it is."""
    passed = np.flatnonzero(rates.mean(axis=0) >= 0.95)
    place = passed[0] if len(passed) else rates.shape[1] - 1
    return MARKS[place], seconds[:, place].mean(), bool(len(passed))


def table(results):
    marks = (f"{mark:,} ticks" for mark in SHOWN_MARKS)
    lines = [heading("Learner", *marks, "Mean of 95% at", "Luckiest seed")]
    for name, (rates, seconds) in results.items():
        cells = dict(zip(MARKS, map(mean_and_worst, rates.T), strict=False))
        ticks, spent_s, passed = to_95(rates, seconds)
        crossing = f"{'' if passed else 'Not by '}{ticks:,} ticks, {spent_s:.3g} s"
        ticks, spent_s, passed = to_95(rates.max(axis=0, keepdims=True), seconds)
        luckiest = f"{ticks:,} ticks, {spent_s:.3g} s" if passed else "None"
        lines.append(row(name, *(cells.get(m, "") for m in SHOWN_MARKS), crossing, luckiest))
    return lines


def plot(results):
    figure = Figure((11, 4.4), layout="constrained")
    by_ticks, by_time = figure.subplots(1, 2, sharey=True)
    colours = ("#1f4e79", "#5b8db8", "#7fbf9f", "#2e8b57", "#f0a986", "#d9541e", "#555555")
    for (name, (rates, seconds)), colour in zip(results.items(), colours, strict=True):
        for axes, spent in ((by_ticks, MARKS[: rates.shape[1]]), (by_time, seconds.mean(axis=0))):
            label = name.replace("`", "")
            axes.semilogx(spent, 100 * rates.mean(axis=0), ".-", color=colour, label=label)
    for axes, label in (
        (by_ticks, "ticks of practice, at 20 a second"),
        (by_time, "seconds of CPU"),
    ):
        axes.axhline(95, color="#999999", linestyle=":")
        axes.set(xlabel=label, ylim=(0, 100))
    by_ticks.set_ylabel("unseen goals reached within 5 mm (%)")
    figure.legend(*by_ticks.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def judge(findings, results):
    at = dict(zip(MARKS, results[OURS][0].T, strict=True))
    findings.target("90% after 1,200 ticks", at[1200].mean() >= 0.9)
    is_met = at[2400].mean() >= 0.95 and at[2400].min() >= 0.9
    findings.target("95% after 2,400 ticks, with no seed under 90%", is_met)
    findings.target("No lower after 72,000 ticks", at[72_000].mean() >= at[2400].mean())
    ticks, seconds, passed = to_95(*results[OURS])
    peer_ticks, peer_seconds, _ = np.min([to_95(*results[n]) for n in (RLTOOLS, RESTARTED)], axis=0)
    is_met = passed and ticks <= peer_ticks / 2 and seconds <= peer_seconds / 3
    findings.target("95% in half the ticks and a third of the CPU time of RLtools", is_met)
    is_met = passed and seconds <= to_95(*results[BASELINES])[1] / 100
    findings.target("95% in a hundredth of the CPU time of Stable-Baselines3", is_met)
    for bare in (BARE, BARE_DISCOUNTED):
        own, *peers = (results[name][0].mean(axis=0) for name in (bare, RLTOOLS, BASELINES))
        is_met = all((own[: len(peer)] > peer).all() for peer in peers)
        findings.target(f"{bare} is ahead of both peers at every mark", is_met)


def tick(findings):
    with ProcessPoolExecutor(1) as pool:
        times_us = np.percentile(pool.submit(tick_times_us).result(), [50, 99], axis=1).T
    lines, ratios = [heading("One learning tick", "Median", "p99")], times_us[1] / times_us[0]
    for name, own_us in zip((OURS, RLTOOLS), times_us, strict=True):
        lines.append(row(name, *(f"{time_us:.0f} µs" for time_us in own_us)))
    findings.table("tick", [*lines, row("Ratio", *(f"**{ratio:.1f}**" for ratio in ratios))])
    findings.target("A tick is 4 times as fast as RLtools', at median and p99", min(ratios) >= 4)


def measure(findings):
    # A fresh process for each run, since rltools keeps its environment in a global. The first
    # one also compiles it, which two must not do at once.
    with ProcessPoolExecutor(max_tasks_per_child=1) as pool:
        pool.submit(curve, RltoolsSac, 0, MARKS[0]).result()
        runs = {
            name: [pool.submit(curve, make, seed, last_tick) for seed in seeds]
            for name, (make, seeds, last_tick) in ENTRANTS.items()
        }
        results = {
            name: np.transpose([run.result() for run in runs[name]], (1, 0, 2))
            for name in reversed(runs)
        }
    findings.table("learning", table(results))
    findings.plot("learning-race", plot(results))
    judge(findings, results)
