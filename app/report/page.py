"""A run's report: one HTML page that stands on its own."""

from collections.abc import Iterable, Sequence
from html import escape

import numpy as np

from gibbsarm.controller.checkpoint import Checkpoint
from gibbsarm.controller.loop.records import Event
from gibbsarm.controller.motion.clearance import Obstacle
from gibbsarm.controller.motion.guard import Restraint
from gibbsarm.gym_runs.settings import load_env_settings, names_an_env
from gibbsarm.report.animations import before_and_after, first_and_last
from gibbsarm.report.plots import (
    arrival_curve,
    histograms,
    practised_workspace,
    return_curve,
    reward_curve,
    success_curve,
    workspace,
)
from gibbsarm.settings import RunSettings
from gibbsarm.simulation import score_in_simulation
from gibbsarm.storage.folder import RunFolder
from gibbsarm.storage.records import Records, record_stretches

SCORED_GOALS = 400
EVENTS = {
    Obstacle.TABLE: "The guard kept a link off the table",
    Obstacle.LINK: "The guard kept two links apart",
    Obstacle.KEEP_OUT: "The guard kept a link out of a box",
    Restraint.JOINT_LIMIT: "The guard braked for a joint limit",
    Restraint.RATE: "The guard capped speed or acceleration",
    Restraint.LEAD: "The guard waited for a joint to catch up",
    Event.BAD_REPLY: "A reply was bad or missing",
    Event.STALL: "A joint stalled",
    Event.NO_SAMPLE: "The sensor had no usable sample",
    Event.TASK_LATE: "The task had not yet answered",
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
    stretches = record_stretches(folder)
    if names_an_env(folder.settings_path):
        subject, parts = load_env_settings(folder.settings_path).env, _about_env(stretches)
    else:
        settings, _, learned = folder.load()
        subject, parts = settings.model.name, _about_arm(settings, learned, stretches)
    title = escape(f"{subject}: {folder.path.resolve().name}")
    head = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}</title><style>{STYLE}</style><h1>{title}</h1>",
    ]
    return "\n".join([*head, *parts]) + "</html>\n"


def _about_arm(
    settings: RunSettings, learned: Checkpoint, stretches: list[Records]
) -> Iterable[str]:
    ticks = int(learned.arrays["loop/ticks"][0])
    if settings.is_scored_in_simulation:
        score = score_in_simulation(settings, learned, SCORED_GOALS)
        yield (
            f"<p>After {ticks:,} ticks of practice: <b>{score}</b>. Scores and motions here are "
            "from simulation; timings and events are from the run's own records.</p>"
        )
        yield _section("Before and after", before_and_after(settings, learned))
        yield _section("Learning", [success_curve(learned.description["curve"], settings)])
        yield _section("Errors across the workspace", workspace(score))
    else:
        yield f"<p>After {ticks:,} ticks of practice. All of this is from the run's records.</p>"
        curve = arrival_curve if settings.reaches else reward_curve
        yield _section("Learning", [curve(stretches, settings.rate_hz)])
        if settings.reaches:
            yield _section("The workspace", practised_workspace(stretches, settings.sensor))
        if settings.body.has_geometry and ticks:
            yield _section("The start and end of practice", first_and_last(settings, stretches))
    yield _section("Time in each tick", histograms(stretches))
    stops = _table(("Tick", "Ended by"), learned.description.get("stops", []))
    yield _section("Guard and faults", [_events(stretches), stops])


def _about_env(stretches: list[Records]) -> Iterable[str]:
    yield f"<p>After {sum(map(len, stretches)):,} steps of practice, exploration included.</p>"
    yield _section("Learning", [return_curve(stretches)])


def _section(heading: str, pieces: Iterable[str]) -> str:
    return f"<h2>{heading}</h2><section>{''.join(pieces)}</section>"


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def row(cells: Sequence[object], tag: str) -> str:
        texts = (f"{cell:,}" if isinstance(cell, int) else escape(str(cell)) for cell in cells)
        return f"<tr>{''.join(f'<{tag}>{text}</{tag}>' for text in texts)}</tr>"

    return f"<table>{row(headings, 'th')}{''.join(row(cells, 'td') for cells in rows)}</table>"


def _events(stretches: list[Records]) -> str:
    rows = [
        (words, sum(int(np.count_nonzero(rows["events"] & int(bit))) for rows in stretches))
        for bit, words in EVENTS.items()
    ]
    overruns = sum(int(np.count_nonzero(rows["skipped_periods"])) for rows in stretches)
    return _table(("Event", "Ticks"), [*rows, ("The loop overran", overruns)])
