"""What the skills that move an arm share."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from gibbsarm.controller import BadInputError, Controller, checks
from gibbsarm.controller.checkpoint import Checkpoint
from gibbsarm.controller.learning.controller import MAX_SEED
from gibbsarm.controller.learning.settings import Settings
from gibbsarm.controller.loop.records import Event
from gibbsarm.controller.motion.clearance import Obstacle
from gibbsarm.controller.motion.guard import Restraint
from gibbsarm.outside.things import things_in
from gibbsarm.rigs.arm_session import open_session
from gibbsarm.rigs.rig import ArmRig
from gibbsarm.rigs.session import Ending
from gibbsarm.rigs.wiring import Venue
from gibbsarm.settings.arm import RunSettings, parse_settings
from gibbsarm.settings.files import Values
from gibbsarm.settings.sensor import SIMULATED, THING_NUMBERS
from gibbsarm.sim.builtin_arms import BUILT_IN_ARMS
from gibbsarm.sim.physics import Physics
from gibbsarm.sim.things import solids
from gibbsarm.skills.exhibits import (
    CURVE_POINTS,
    Curve,
    Exhibit,
    Floats,
    Histogram,
    Motion,
    Section,
    Table,
)
from gibbsarm.skills.skill import Skill
from gibbsarm.storage.records import Records, gathered, has_sample
from gibbsarm.storage.run import tick_of

ANIMATED_SECONDS = 15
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
    Event.NO_SAMPLE: "The sensor had no usable sample",
    Event.TASK_LATE: "The task had not yet answered",
}
VITALS = {
    "hottest_c": ("The hottest servo", 1, "°C", (20, 70)),
    "most_duty": ("The hardest-working servo", 100, "share of full drive (%)", (0, 100)),
}

Sources = Sequence[tuple[int, str]]  # each stretch's first tick, and its sensor's source


def _peaks(seconds: Floats, values: Floats) -> list[tuple[float, float]]:
    pieces = zip(*(np.array_split(each, CURVE_POINTS) for each in (seconds, values)), strict=True)
    return [(when[-1], peak) for when, piece in pieces if len(when) and (peak := piece.max()) > 0]


def is_within(inner: ArrayLike, outer: ArrayLike) -> bool:
    """Each is a row of lows, and a row of highs."""
    return np.shape(inner) == np.shape(outer) and bool(
        (np.clip(inner, *np.array(outer)) == inner).all()
    )


def run_recorded(
    rig: ArmRig, venue: Venue, task: Any, ticks: int, label: str, take: Callable[[Records], None]
) -> Ending:
    """One job in a session of its own. `take` gets the records as they come."""
    ring = rig.record()

    def show() -> None:
        take(ring.drain())
        show_count(rig.tick_count)

    with (
        open_session(rig, venue.attendant) as session,
        venue.attendant.progress(label, ticks) as show_count,
    ):
        session.run(task, ticks, show)
    return session.ending


class ArmSkill(Skill[RunSettings]):
    usual_controller: ClassVar[Settings]

    @classmethod
    def parse(cls, values: Values) -> RunSettings:
        return parse_settings(values, cls.usual_controller)

    @property
    def subject(self) -> str:
        return self.settings.model.name

    def open_rig(self, venue: Venue) -> ArmRig:
        return venue.open_rig(self.settings)

    def suited_to(self, rig: ArmRig) -> Self:
        """At the rig's rate and under its limits. It must be the same arm, and as well sensed."""
        own, given = self.settings, rig.settings
        if own.model != given.model:
            raise BadInputError(f"the skill was learned on another arm, {own.model.name}")
        if own.sensor and own.sensor.width != given.sensor.width:
            raise BadInputError(f"the skill needs a sensor of {own.sensor.width} dimensions")
        suited = dataclasses.replace(own, rate_hz=given.rate_hz, limits=given.limits)
        return type(self)(suited, self.learned)

    def check_new(self) -> None:
        self.settings.check_new()

    def changes(self, own: RunSettings) -> Iterable[tuple[str, bool]]:
        settings, began = self.settings, Controller.from_checkpoint(self.learned)
        yield "task", not self.learned.part(self.part)
        dimensions = self.learned.description.get("sensor_dimensions", 0)
        yield "sensor's dimensions", settings.sensor.width != dimensions
        yield "seed", settings.seed != began.seed
        yield "[controller] settings", settings.controller != began.settings
        if settings.arm_is_box and own.arm_is_box:
            names = [[joint.name for joint in each.model.joints] for each in (settings, own)]
            yield "arm", names[0] != names[1]
        else:
            yield "arm", settings.model != own.model

    def fixed_parts(self, task: Any, checkpoint: Checkpoint) -> None:
        checkpoint.description["sensor_dimensions"] = self.settings.sensor.width
        if (sensor := self.settings.sensor).extras:
            first_tick = 0 if self.is_new else tick_of(self.learned)
            checkpoint.description["sources"] = [*self.sources, (first_tick, sensor.source)]

    @property
    def sources(self) -> Sources:
        """A run that goes on from simulation to a webcam has records in metres, then in pixels."""
        return [] if self.is_new else self.learned.description.get("sources", [])

    def introduction(self, task: Any) -> Iterable[str]:
        model = self.settings.model
        if self.settings.arm not in BUILT_IN_ARMS and model.has_geometry:
            names = ", ".join(joint.name for joint in model.joints)
            yield f"The chain is {names}, and ends at the origin of {model.chain[-1].name}."

    @property
    def can_run_in_copies(self) -> bool:
        return self.settings.sensor.source in ("", *SIMULATED)

    def report(self, stretches: list[Records]) -> Iterable[str | Section]:
        ticks = tick_of(self.learned)
        yield f"After {ticks:,} ticks of practice. All of this is from the run's records."
        yield from self.curves(stretches)
        if self.settings.body.has_geometry and (moving := [r for r in stretches if len(r)]):
            yield Section("The start and end of practice", self._first_and_last(moving))
        yield from self.loop_sections(stretches)

    def _first_and_last(self, stretches: list[Records]) -> Iterable[Exhibit]:
        ticks = round(ANIMATED_SECONDS * (rate_hz := self.settings.rate_hz))
        for end, rows in ("first", stretches[0][:ticks]), ("last", stretches[-1][-ticks:]):
            if motion := self.motion(f"The {end} {len(rows) / rate_hz:.0f} seconds", rows):
                yield motion

    def goals_m(self, rows: Records) -> Floats | None:
        return None

    def goal_options(self, options: Values, usual: int, most: int) -> tuple[int, float, int]:
        """For `eval`: how many goals, the least share that passes, and their seed."""
        return (
            checks.whole_number("--goals", options.get("goals", usual), 1, most),
            checks.number("--min-success", options.get("min_success", 0), 0, 1),
            checks.whole_number("--seed", options.get("seed", self.settings.seed), 0, MAX_SEED),
        )

    def motion(self, caption: str, rows: Records) -> Motion | None:
        settings, sensor = self.settings, self.settings.sensor
        if not (settings.body.has_geometry and len(rows)):
            return None
        was_read = rows["events"] & int(Event.BAD_REPLY) == 0
        poses_rad = np.where(was_read[:, None], rows["joints_rad"], rows["goals_rad"])
        motion = Motion(caption, settings.body, poses_rad, settings.rate_hz, self.goals_m(rows))
        if not sensor.extras:
            return motion
        physics = settings.physics or Physics(thing_height_m=max(sensor.things_height_m, 0.01))
        shape = solids(
            physics.shape, physics.thing_height_m, settings.limits.table_under(settings.body)
        )
        return motion._replace(things=self.things(rows, self.sources), shape=shape)

    def things(self, rows: Records, sources: Sources = ()) -> Floats:
        """The x, y and turn of each thing at each tick, or NaN."""
        sensor, model, limits = self.settings.sensor, self.settings.model, self.settings.limits
        places = np.full((len(rows), sensor.extras // THING_NUMBERS, 3), np.nan)
        for row in np.flatnonzero(has_sample(rows)):
            source = next((name for tick, name in sources[::-1] if tick <= rows["tick"][row]), "")
            for place, thing in enumerate(
                things_in(rows["sample"][row], sensor, model, limits, source)
            ):
                if thing:
                    places[row, place] = *thing.place_m, thing.turn_rad
        return places

    def vitals(self, rows: Records) -> Iterable[Section]:
        seconds, names = rows["tick"] / self.settings.rate_hz, rows.dtype.names or ()
        curves = (
            Curve(caption, _peaks(seconds, scale * rows[column]), "seconds", unit, y_range)
            for column, (caption, scale, unit, y_range) in VITALS.items()
            if column in names and np.nanmax(rows[column], initial=0) > 0
        )
        yield Section("Heat and load", [*curves] or [Table(["This arm gives neither."], [])])
        yield from self.loop_sections([rows])

    def loop_sections(self, stretches: list[Records]) -> Iterable[Section]:
        """Wake-up and bus times mean something only where the loop ran in real time."""
        timed = [rows for rows in stretches if gathered([rows], "late_ns").any()]
        histograms = [
            Histogram(name, gathered(stretches if column == "compute_ns" else timed, column) / 1000)
            for column, name in TIMINGS.items()
        ]
        yield Section("Time in each tick", [each for each in histograms if len(each.times_us)])
        bits = gathered(stretches, "events").astype(int)
        counts = [(words, int(np.count_nonzero(bits & int(bit)))) for bit, words in EVENTS.items()]
        overruns = int(np.count_nonzero(gathered(stretches, "skipped_periods")))
        events = Table(("Event", "Ticks"), [*counts, ("The loop overran", overruns)])
        stops = Table(("Tick", "Ended by"), self.learned.description.get("stops", []))
        yield Section("Guard and faults", [events, stops])
