"""The report's plots: learning curves, errors across the workspace, and timings."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gibbsarm.outside.settings import SensorSettings
from gibbsarm.reaching import Floats, Score, distance_text, is_in_metres, tolerance_text
from gibbsarm.report.charts import Chart, Range, figure
from gibbsarm.settings import RunSettings
from gibbsarm.storage.records import Records, arrivals, task_rewards, trend

CURVE_POINTS = 30
PRACTISED_TICKS = 6000
TIMINGS = {"compute_ns": "Compute", "late_ns": "Wake-up lateness", "bus_ns": "Bus"}


def _around(values: ArrayLike) -> Range:
    low, high = float(np.min(values)), float(np.max(values))
    margin = 0.05 * max(high - low, 1e-3 * abs(high)) or 1.0
    return low - margin, high + margin


def _curve(
    points: ArrayLike, caption: str, x_label: str, y_label: str, y_range: Range | None = None
) -> str:
    pairs = np.reshape(points, (-1, 2))
    if not len(pairs):
        return ""
    chart = Chart((0, max(pairs[-1, 0], 1)), y_range or _around(pairs[:, 1]), x_label, y_label)
    chart.mark_x_evenly()
    chart.line(pairs)
    for x, y in pairs:
        chart.dot((x, y), "point", f"{y:.4g} after {x:g} {x_label}")
    return figure(caption, chart.shapes)


def success_curve(curve: list[tuple[int, float]], settings: RunSettings) -> str:
    caption = f"Unseen goals reached within {tolerance_text(settings)}"
    if settings.damage:
        caption += f"; damage from {settings.damage.tick / settings.rate_hz:g} s"
    points = [(tick / settings.rate_hz, rate * 100) for tick, rate in curve]
    return _curve(points, caption, "seconds of practice", "reached (%)", (0, 100))


def reward_curve(stretches: list[Records], rate_hz: float) -> str:
    points = [(tick / rate_hz, mean) for tick, mean in trend(stretches, task_rewards, CURVE_POINTS)]
    return _curve(points, "Mean reward while practising", "seconds of practice", "reward")


def arrival_curve(stretches: list[Records], rate_hz: float) -> str:
    means = trend(stretches, arrivals, CURVE_POINTS // 2)
    points = [(tick / rate_hz, mean * rate_hz * 60) for tick, mean in means]
    return _curve(points, "Targets of practice closed in on", "seconds of practice", "per minute")


def return_curve(stretches: list[Records]) -> str:
    episodes: list[tuple[int, float]] = []  # the last step of each whole one, and its return
    for rows in stretches:
        ends = np.flatnonzero(rows["terminated"] | rows["truncated"])
        returns = np.diff(np.cumsum(rows["reward"])[ends], prepend=0)
        episodes += zip(rows["tick"][ends] + 1, returns, strict=True)
    groups = np.array_split(np.reshape(episodes, (-1, 2)), CURVE_POINTS)
    points = [(group[-1, 0], group[:, 1].mean()) for group in groups if len(group)]
    return _curve(points, "Mean return of an episode", "steps", "return")


def workspace(score: Score) -> Iterable[str]:
    return _dots(score.goals, score.errors, score.reached, score.source, "missed goals are orange")


def practised_workspace(stretches: list[Records], sensor: SensorSettings) -> Iterable[str]:
    """The latest targets of practice. A row's target is already the next if it marks an arrival."""
    if not stretches:
        return []
    rows = max(stretches[::-1], key=lambda rows: min(len(rows), PRACTISED_TICKS))[-PRACTISED_TICKS:]
    rows = rows[rows["error"] > 0]
    lasts = np.flatnonzero(np.diff(rows["target"], axis=0).any(axis=1))
    lasts = lasts[rows["target"][lasts].any(axis=1)]  # the first moves have no target
    goals, reached = rows["target"][lasts, : sensor.dimensions], arrivals(rows[lasts + 1])
    legend = "targets given up, some of them out of reach, are orange"
    return _dots(goals, rows["error"][lasts], reached, sensor.source, legend)


def _dots(
    goals: Floats, errors: Floats, reached: NDArray[np.bool_], source: str, legend: str
) -> Iterable[str]:
    unit = " (m)" if is_in_metres(source) else ""
    if not len(goals):
        return
    columns = {f"{axis}{unit}": values for axis, values in zip("xyz", goals.T, strict=False)}
    across, *ups = columns
    views = ("From above", "From the side") if unit else ["In the sensor's frame"] * 2
    columns["error"] = errors
    for view, up in zip(views, ups or ["error"], strict=False):
        chart = Chart(_around(columns[across]), _around(columns[up]), across, up)
        chart.mark_x_evenly()
        for place in np.argsort(errors):
            chart.dot(
                (columns[across][place], columns[up][place]),
                "reached" if reached[place] else "missed",
                f"{distance_text(errors[place], source)} away",
            )
        yield figure(f"{view}; {legend}", chart.shapes)


def histograms(stretches: list[Records]) -> Iterable[str]:
    """Wake-up and bus times mean something only where the loop ran in real time."""
    for column, name in TIMINGS.items():
        timed = [rows for rows in stretches if column == "compute_ns" or rows["late_ns"].any()]
        times_us = np.concatenate([np.zeros(0), *(rows[column] for rows in timed)]) / 1000
        if not len(times_us):
            continue
        powers = np.floor(np.log2(np.maximum(times_us, 1))).astype(int)
        counts = np.bincount(powers)
        span = (powers.min() - 0.5, powers.max() + 1.5)
        chart = Chart(span, (0, 100), "microseconds", "ticks (%)")
        for power in range(powers.min(), powers.max() + 2, 1 + int(np.ptp(powers)) // 8):
            chart.mark_x(power, f"{2**power:,}")
        for own, count in enumerate(counts):
            if count:
                chart.bar(own, own + 1, count / len(powers) * 100, f"{count:,} ticks")
        median, p99, worst = np.percentile(times_us, [50, 99, 100])
        caption = f"{name}: median {median:,.0f} µs, p99 {p99:,.0f} µs, worst {worst:,.0f} µs"
        yield figure(caption, chart.shapes)
