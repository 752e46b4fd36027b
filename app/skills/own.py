"""A task of the user's own, or a sensor of reward."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gibbsarm.controller import BadInputError, Controller, checks
from gibbsarm.controller.loop.records import Event
from gibbsarm.controller.tasks.own_task import OwnTask
from gibbsarm.controller.tasks.settings import OWN_TASK_CONTROLLER
from gibbsarm.findings import Finding
from gibbsarm.rigs.pilot import Pilot
from gibbsarm.rigs.rig import ArmRig
from gibbsarm.rigs.wiring import Venue
from gibbsarm.settings.files import MAX_STEPS, Values, section
from gibbsarm.skills.exhibits import CURVE_POINTS, Curve, Floats, Section
from gibbsarm.skills.on_arm import ArmSkill, is_within, run_recorded
from gibbsarm.skills.skill import Performance
from gibbsarm.storage.records import History, Records, trend
from gibbsarm.storage.run import Run, tick_of

USUAL_STEPS = 400


def _rewards(rows: Records) -> Floats:
    """NaN at the ticks when the task gave none."""
    return np.where(rows["events"] & int(Event.REWARDED), rows["reward"], np.nan)


class Rewards:
    total, count = 0.0, 0

    def take(self, rows: Records) -> None:
        self.total += float(np.nansum(given := _rewards(rows)))
        self.count += int(np.isfinite(given).sum())

    @property
    def mean(self) -> float | None:
        return self.total / self.count if self.count else None


class OwnSkill(ArmSkill):
    what, part, usual_controller = "a task of your own", "own task", OWN_TASK_CONTROLLER
    eval_options = ("steps",)

    @staticmethod
    def claims(values: Values) -> bool:
        return bool(values.get("own_task")) or section(values, "sensor").get("measures") == "reward"

    def practice(self, rig: ArmRig, *, frozen: bool = False) -> tuple[OwnTask, Controller]:
        settings, model, guard = self.settings, self.settings.model, rig.loop.guard
        pose_rad = guard.state["goal_rad"]
        process = rig.start_process(
            "task",
            settings.own_task,
            joints=[joint.name for joint in model.joints],
            lower_rad=model.lower_rad,
            upper_rad=model.upper_rad,
            seed=[settings.seed, 0 if self.is_new else tick_of(self.learned), frozen],
            has_geometry=model.has_geometry,
            sample_width=settings.sensor.width,
            first_reading=[
                pose_rad.tolist(),
                guard.chain.tip_m(pose_rad).tolist(),
                rig.first_sample(),
            ],
        )
        low, high, moved = (process.news["ready"][key] for key in ("low", "high", "moved"))
        if self.is_new:
            steps = [-1] * len(moved), [1] * len(moved)
            controller = Controller(low, high, *steps, settings.seed, **vars(settings.controller))
        else:
            controller = Controller.from_checkpoint(self.learned)
            fits = is_within([low, high], [controller.state_low, controller.state_high])
            if not fits or moved != self.learned.part(self.part)["moved"].tolist():
                raise BadInputError(
                    "the task's joints must stay as when the run began, and its states within "
                    "the ranges of then: start a new run to change them"
                )
        return OwnTask(controller, guard, rig.loop.clock, moved, process.fds, frozen), controller

    def introduction(self, task: OwnTask) -> Iterable[str]:
        yield from super().introduction(task)
        names = [self.settings.model.joints[place].name for place in task.state["moved"]]
        yield f"The task moves {', '.join(names)}."

    def review(self, task: OwnTask, run: Run) -> Finding:
        found = Finding({"late_task_ticks": task.late_ticks})
        if task.late_ticks > 1:
            found.add(f"The arm held for {task.late_ticks:,} ticks, awaiting the task.")
        if tenths := trend(History.of(run).rows, _rewards, 10):
            first, last = tenths[0][1], tenths[-1][1]
            line = f"Mean reward: {first:.4g} in the run's first tenth, {last:.4g} in its last"
            found.add(line, first_mean_reward=first, last_mean_reward=last)
        return found

    def evaluate(self, venue: Venue, **options: Any) -> Performance:
        ticks = checks.whole_number("--steps", options.get("steps", USUAL_STEPS), 1, MAX_STEPS)
        with venue.open_rig(self.settings, self.learned) as rig:
            (task, _), rewards = self.practice(rig, frozen=True), Rewards()
            ending = run_recorded(rig, venue, task, ticks, "Performing", rewards.take)
        mean = rewards.mean
        figure = "No episode had begun, so no reward" if mean is None else f"Mean reward {mean:.4g}"
        figures = {"steps": rig.tick_count, "mean_reward": mean}
        return Performance(Finding(figures, [f"{figure} over {rig.tick_count:,} ticks"]), ending)

    def perform(self, pilot: Pilot, goal: Any, **options: Any) -> float | None:
        checks.check_names(options, ["steps"], "option")
        ticks = checks.whole_number("steps", options.get("steps", USUAL_STEPS), 1, MAX_STEPS)
        if goal is not None:
            raise BadInputError("a task of your own sets its own goals, so it takes none")
        skill, rewards = self.suited_to(pilot.rig), Rewards()
        with pilot.job():
            (task, _), ring = skill.practice(pilot.rig, frozen=True), pilot.rig.record()
            pilot.insist(pilot.session.run(task, ticks, lambda: rewards.take(ring.drain())))
        return rewards.mean

    def curves(self, stretches: list[Records]) -> Iterable[Section]:
        means = trend(stretches, _rewards, CURVE_POINTS)
        points = [(tick / self.settings.rate_hz, mean) for tick, mean in means]
        curve = Curve("Mean reward while practising", points, "seconds of practice", "reward")
        yield Section("Learning", [curve])
