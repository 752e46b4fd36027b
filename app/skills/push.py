"""Pushing a thing to goals on the table. The task itself is `outside/push.py`."""

import dataclasses
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from gibbsarm.controller import BadInputError, Controller, checks
from gibbsarm.controller.errors import Unreachable
from gibbsarm.controller.loop.records import Event
from gibbsarm.controller.steering.aim import Aim
from gibbsarm.controller.steering.planner import listed
from gibbsarm.controller.tasks.own_task import OwnTask
from gibbsarm.controller.tasks.settings import PUSH_CONTROLLER
from gibbsarm.findings import Finding
from gibbsarm.outside.push import Push, is_outside
from gibbsarm.rigs.pilot import Arrival, Pilot
from gibbsarm.rigs.rig import ArmRig
from gibbsarm.rigs.wiring import Venue
from gibbsarm.settings.files import PUSH, Values
from gibbsarm.skills.exhibits import Curve, Floats, Section
from gibbsarm.skills.on_arm import Sources, run_recorded
from gibbsarm.skills.own import OwnSkill
from gibbsarm.skills.score import METRES, Score
from gibbsarm.skills.skill import Performance
from gibbsarm.skills.visits import visit_each
from gibbsarm.storage.records import History, Records, gathered, has_sample, picked
from gibbsarm.storage.run import Run

TOLERANCE_M = 0.01
USUAL_GOALS, MOST_GOALS, TRIES = 30, 10_000, 3
PUSHES_A_POINT = 10
# For each push, with its reset. More than this means that the thing is lost.
PATIENCE_SECONDS = 40


def _is_pushing(events: Any) -> Any:
    return events & int(Event.BETWEEN_EPISODES) == 0


class PushSkill(OwnSkill):
    what, usual_controller = "pushing", PUSH_CONTROLLER
    eval_options = ("goals", "seed", "min_success")

    @staticmethod
    def claims(values: Values) -> bool:
        return values.get("own_task") == PUSH

    def practice(
        self, rig: ArmRig, *, frozen: bool = False, goal: Any = None
    ) -> tuple[OwnTask, Controller]:
        if rig.settings.own_task != PUSH:
            raise BadInputError('this arm is not set up to push: open it with task="push"')
        if not rig.settings.sensor.extras:
            raise BadInputError("pushing needs a sensor of things: see things under [sensor]")
        return super().practice(rig, frozen=frozen, goal=goal)

    def introduction(self, task: OwnTask) -> Iterable[str]:
        yield "The learner pushes. Geometry sets the tip down behind the thing, and fetches strays."

    def _shows_thing(self, rows: Records) -> Any:
        return has_sample(rows) & np.isfinite(rows["sample"][:, self.settings.sensor.dimensions])

    def _pushes(
        self, rows: Records, sources: Sources = (), ends_with_one: bool = False
    ) -> tuple[Score, Floats]:
        """How each push ended, as the sensor next saw it, and at which tick."""
        events = gathered([rows], "events")
        is_pushing = _is_pushing(
            events[kept := np.flatnonzero(events & int(Event.TASK_PAUSED) == 0)]
        )
        ends = kept[is_pushing & ~np.append(is_pushing[1:], not ends_with_one)]
        seen = np.append(np.flatnonzero(gathered([rows], self._shows_thing)), len(rows) - 1)
        lasts, sights = picked(rows, ends), picked(rows, seen[seen.searchsorted(ends)])
        places_m, goals_m = self.things(sights, sources)[:, 0, :2], lasts["target"][:, :2]
        errors_m = np.linalg.norm(places_m - goals_m, axis=1)
        errors_m = np.nan_to_num(errors_m, nan=Push.goal_distances_m[1])
        return Score(goals_m, errors_m, errors_m <= TOLERANCE_M, METRES), lasts["tick"]

    def _practised(self, stretches: list[Records]) -> tuple[Any, Floats]:
        pushes = [self._pushes(rows, self.sources) for rows in stretches]
        reached = np.concatenate([np.zeros(0), *(score.reached for score, _ in pushes)])
        return reached, np.concatenate([np.zeros(0), *(ticks for _, ticks in pushes)])

    def curves(self, stretches: list[Records]) -> Iterable[Section]:
        reached, ticks = self._practised(stretches)
        groups = np.array_split(np.arange(len(ticks)), min(len(ticks) // PUSHES_A_POINT + 1, 30))
        points = [
            (ticks[group[-1]] / self.settings.rate_hz, 100 * reached[group].mean())
            for group in groups
            if len(group)
        ]
        caption = "Pushes that ended within 10 mm, while still exploring"
        yield Section("Learning", [Curve(caption, points, "seconds of practice", "%", (0, 100))])

    def review(self, task: OwnTask, run: Run) -> Finding:
        reached, _ = self._practised(stretches := History.of(run).rows)
        found = Finding({"late_task_ticks": task.late_ticks, "pushes": len(reached)})
        is_pushing = _is_pushing(gathered(stretches, "events").astype(int))
        found.add(learner_share=(share := float(is_pushing.sum() / max(len(is_pushing), 1))))
        last_ticks = round(PATIENCE_SECONDS * self.settings.rate_hz)
        if stretches and len(stretches[-1]) > last_ticks and not is_pushing[-last_ticks:].any():
            found.add("It ended waiting: the thing was hidden, or out of reach.", was_lost=True)
        if len(lately := reached[-2 * PUSHES_A_POINT :]):
            found.add(
                f"{len(reached):,} pushes, and {lately.mean():.0%} of the last {len(lately)} ended "
                f"within 10 mm. The learner had {share:.0%} of the ticks, and geometry the rest.",
                last_success_rate=float(lately.mean()),
            )
        return found

    def evaluate(self, venue: Venue, **options: Any) -> Performance:
        goals, min_success, seed = self.goal_options(options, USUAL_GOALS, MOST_GOALS)
        skill = type(self)(dataclasses.replace(self.settings, seed=seed), self.learned)
        ticks, pieces = (
            round((goals + 1) * PATIENCE_SECONDS * self.settings.rate_hz),
            list[Records](),
        )
        with venue.open_rig(skill.settings, self.learned) as rig:
            task, _ = skill.practice(rig, frozen=True)
            task.episodes_left = goals
            ending = run_recorded(rig, venue, task, ticks, "Ticks, at most", pieces.append)
        score, _ = self._pushes(np.concatenate(pieces), ends_with_one=not task.episodes_left)
        found, rate = score.finding, float(score.reached.sum() / goals)
        if task.episodes_left:
            found.add(f"{task.episodes_left} more were never tried, and count as missed.")
        found.add(goals=goals, success_rate=rate)
        found.add("Errors are as the sensor measured them.")
        return Performance(found, ending, rate < min_success)

    def _checked_goal(self, goal: Any) -> tuple[float, ...]:
        goal_m = checks.vector("a goal on the table", goal, 2)
        along_m, across_m = ellipse_m = np.subtract(Push.strays_m, TOLERANCE_M)
        if is_outside(complex(*goal_m), Push.middle_m, ellipse_m):
            raise Unreachable(
                f"goal {listed(goal_m)} is not where the arm can get behind a thing: that is an "
                f"ellipse about x = {Push.middle_m.real}, out to {along_m:g} along x and "
                f"{across_m:g} along y"
            )
        return goal_m

    def perform(self, pilot: Pilot, goal: Any, **options: Any) -> Arrival:
        checks.check_names(options, (), "option")
        goal_m, rig = self._checked_goal(goal), pilot.rig
        skill, seconds = type(self)(rig.settings, self.learned), 0.0
        for _ in range(TRIES):
            seconds += skill._push_once(pilot, goal_m)
            if (place_m := skill._clear_sight_m(pilot)) is None:
                error_m, why = Push.goal_distances_m[1], "the thing is not in view"
                return Arrival(error_m, seconds, "policy", why_missed=why)
            if (error_m := math.dist(place_m, goal_m)) <= TOLERANCE_M:
                return Arrival(error_m, seconds, "policy")
        why = f"the thing is not there after {TRIES} pushes"
        return Arrival(error_m, seconds, "policy", why_missed=why)

    def _push_once(self, pilot: Pilot, goal_m: tuple[float, ...]) -> float:
        """Returns how many seconds it took."""
        rig = pilot.rig
        pilot.look_for_things()
        with pilot.job():
            task, _ = self.practice(rig, frozen=True, goal=goal_m)
            task.episodes_left = 1
            pilot.ready_for(task)
            pilot.run(task, round(PATIENCE_SECONDS * rig.settings.rate_hz))
            return float(rig.tick_count / rig.settings.rate_hz)

    def _clear_sight_m(self, pilot: Pilot) -> Floats | None:
        """With the hand withdrawn, since a mark that it half hides seems to be elsewhere."""
        x_m, y_m, z_m = pilot.hanging.tip_m(pilot.pose_rad)
        if z_m < Push.over_things_m:
            pilot.move_to(Aim((x_m, y_m, Push.over_things_m)))
        pilot.move_to(Aim(Push.withdrawn_m))
        places_m = self.things(pilot.look())[:, 0, :2]
        places_m = places_m[np.isfinite(places_m).all(axis=1)]
        return np.asarray(np.median(places_m, axis=0)) if len(places_m) else None

    def reach(self, venue: Venue, points: Sequence[Sequence[float]]) -> Performance:
        goals = [*map(self._checked_goal, points)]
        with venue.open_rig(self.settings, self.learned) as rig:
            return visit_each(rig, venue, goals, self.perform, METRES)
