"""A run's report: one HTML page that stands on its own."""

from collections.abc import Iterable, Sequence
from html import escape

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller import Controller
from gibbsarm.controller.loop.records import Event
from gibbsarm.controller.motion.clearance import Obstacle
from gibbsarm.controller.motion.guard import Restraint
from gibbsarm.controller.tasks.settings import reach_controller
from gibbsarm.report.charts import HEIGHT, WIDTH, Chart, figure, point_list
from gibbsarm.settings import RunSettings
from gibbsarm.simulation import VIEW, Demonstration, Score, demonstrate, tour_in_simulation
from gibbsarm.storage.folder import RunFolder
from gibbsarm.storage.records import Records, record_stretches

SCORED_GOALS = 400
ANIMATED_GOALS = 4
ANIMATION_FRAMES = 200
TIMINGS = {"compute_ns": "Compute", "late_ns": "Wake-up lateness", "bus_ns": "Bus"}
EVENTS = {
    Obstacle.TABLE: "The guard kept a link off the table",
    Obstacle.LINK: "The guard kept two links apart",
    Obstacle.KEEP_OUT: "The guard kept a link out of a box",
    Restraint.JOINT_LIMIT: "The guard braked for a joint limit",
    Restraint.RATE: "The guard capped speed or acceleration",
    Restraint.LEAD: "The guard waited for a joint to catch up",
    Event.BAD_REPLY: "A reply was bad or missing",
    Event.STALL: "A joint stalled",
}
STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222; max-width: 920px; margin: 2em auto;
  padding: 0 1em }
section { display: grid; grid-template-columns: repeat(auto-fill, minmax(320px, 1fr)); gap: 1em }
figure { margin: 0 } figcaption { font-size: 14px; color: #555 } h2 { margin: 1.6em 0 .3em }
table { border-collapse: collapse; align-self: start }
td, th { padding: .25em 1.2em .25em 0; border-bottom: 1px solid #e3e8ee; text-align: left }
text { font-size: 12px; text-anchor: middle; fill: #444 } .end { text-anchor: end }
polyline { fill: none; stroke-linejoin: round; stroke-linecap: round }
.grid { stroke: #e3e8ee } .curve { stroke: #1f4e79; stroke-width: 2 }
.arm { stroke: #1f4e79; stroke-width: 9 } rect, .point { fill: #1f4e79 }
.reached { fill: #1f4e79; opacity: .3 } .missed { fill: #d9541e }
"""


def report_page(folder: RunFolder) -> str:
    settings, controller, checkpoint = folder.load()
    stretches = record_stretches(folder)
    tour = tour_in_simulation(settings, controller, SCORED_GOALS)
    ticks = int(checkpoint.arrays["loop/ticks"][0])
    title = escape(f"{settings.model.name}: {folder.path.resolve().name}")
    stops = checkpoint.description.get("stops", [])
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}</title><style>{STYLE}</style><h1>{title}</h1>",
        f"<p>After {ticks:,} ticks of practice: <b>{Score.of(tour, settings)}</b>. Scores and "
        "motions here are from simulation; timings and events are from the run's own records.</p>",
        _section("Before and after", _animations(settings, controller)),
        _section("Learning", [_curve(checkpoint.description["curve"], settings)]),
        _section("Errors across the workspace", _workspace(tour.goals_m, tour.errors_m, settings)),
        _section("Time in each tick", _histograms(stretches)),
        _section("Guard and faults", [_events(stretches), _table(("Tick", "Ended by"), stops)]),
    ]
    return "\n".join(parts) + "</html>\n"


def _section(heading: str, pieces: Iterable[str]) -> str:
    return f"<h2>{heading}</h2><section>{''.join(pieces)}</section>"


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def row(cells: Sequence[object], tag: str) -> str:
        texts = (f"{cell:,}" if isinstance(cell, int) else escape(str(cell)) for cell in cells)
        return f"<tr>{''.join(f'<{tag}>{text}</{tag}>' for text in texts)}</tr>"

    return f"<table>{row(headings, 'th')}{''.join(row(cells, 'td') for cells in rows)}</table>"


def _curve(curve: list[tuple[int, float]], settings: RunSettings) -> str:
    points = np.array(curve) * (1 / settings.rate_hz, 100)
    chart = Chart((0, max(points[-1, 0], 1)), (0, 100), "seconds of practice", "reached (%)")
    chart.mark_x_evenly()
    chart.line(points)
    for seconds, percent in points:
        chart.dot((seconds, percent), "point", f"{percent:.1f}% after {seconds:g} s")
    within_mm = settings.task.tolerance_m * 1000
    return figure(f"Unseen goals reached within {within_mm:g} mm", chart.shapes)


def _workspace(
    goals_m: NDArray[np.float64], errors_m: NDArray[np.float64], settings: RunSettings
) -> Iterable[str]:
    ranges = np.transpose([goals_m.min(axis=0) - 0.02, goals_m.max(axis=0) + 0.02])
    for view, across, up in (("From above", 0, 1), ("From the side", 0, 2)):
        labels = (f"{'xyz'[axis]} (m)" for axis in (across, up))
        chart = Chart(tuple(ranges[across]), tuple(ranges[up]), *labels)
        chart.mark_x_evenly()
        for place in np.argsort(errors_m):
            style = "reached" if errors_m[place] <= settings.task.tolerance_m else "missed"
            chart.dot(goals_m[place, [across, up]], style, f"{errors_m[place] * 1000:.1f} mm away")
        yield figure(f"{view}; missed goals are orange", chart.shapes)


def _histograms(stretches: list[Records]) -> Iterable[str]:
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


def _events(stretches: list[Records]) -> str:
    rows = [
        (words, sum(int(np.count_nonzero(rows["events"] & int(bit))) for rows in stretches))
        for bit, words in EVENTS.items()
    ]
    overruns = sum(int(np.count_nonzero(rows["skipped_periods"])) for rows in stretches)
    return _table(("Event", "Ticks"), [*rows, ("The loop overran", overruns)])


def _animations(settings: RunSettings, learned: Controller) -> Iterable[str]:
    untrained = reach_controller(settings.model, settings.controller, settings.seed)
    shown = [demonstrate(settings, each, ANIMATED_GOALS) for each in (untrained, learned)]
    seen = np.vstack([np.vstack([*one.arms_m, one.goals_m, *one.table_m]) for one in shown]) @ VIEW
    scale = (np.array([WIDTH - 30, HEIGHT - 30]) / np.ptp(seen, axis=0)).min()
    offset = np.array([WIDTH, HEIGHT]) / 2 - (seen.min(axis=0) + seen.max(axis=0)) / 2 * scale
    captions = ("Before: it knows of no better move than none", "After")
    for caption, demonstration in zip(captions, shown, strict=True):
        yield figure(caption, _animation(demonstration, VIEW * scale, offset, settings.rate_hz))


def _animation(
    shown: Demonstration, view: NDArray[np.float64], offset: NDArray[np.float64], rate_hz: float
) -> list[str]:
    frames = shown.arms_m[:: max(len(shown.arms_m) // ANIMATION_FRAMES, 1)] @ view + offset
    goals = shown.goals_m @ view + offset
    timing = f'dur="{len(shown.arms_m) / rate_hz:g}s" repeatCount="indefinite"'
    hops = "".join(
        f'<animate attributeName="{name}" calcMode="discrete" {timing} '
        f'values="{";".join(f"{value:.0f}" for value in values)}"/>'
        for name, values in zip(("cx", "cy"), goals.T, strict=True)
    )
    return [
        *(
            f'<polyline class="grid" points="{point_list(m @ view + offset)}"/>'
            for m in shown.table_m
        ),
        f'<polyline class="arm" points="{point_list(frames[0])}"><animate attributeName="points" '
        f'{timing} values="{";".join(map(point_list, frames))}"/></polyline>',
        f'<circle class="missed" r="7">{hops}</circle>',
    ]
