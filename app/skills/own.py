"""A task of the user's own, or a sensor of reward."""

from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np

from gibbsarm.controller import BadInputError, Controller, checks
from gibbsarm.controller.loop.records import Event
from gibbsarm.controller.tasks.own_task import JointTask, OwnTask
from gibbsarm.controller.tasks.settings import OWN_TASK_BOXES, OWN_TASK_CONTROLLER
from gibbsarm.controller.tasks.tip_task import TipTask
from gibbsarm.findings import Finding
from gibbsarm.outside.tasks import Question, Stage
from gibbsarm.rigs.pilot import Pilot
from gibbsarm.rigs.rig import ArmRig
from gibbsarm.rigs.wiring import Venue
from gibbsarm.settings import RunSettings
from gibbsarm.settings.arm import parse_settings
from gibbsarm.settings.files import MAX_STEPS, Values, section
from gibbsarm.skills.exhibits import CURVE_POINTS, Curve, Floats, Section
from gibbsarm.skills.on_arm import ArmSkill, is_within, run_recorded
from gibbsarm.skills.skill import Performance
from gibbsarm.storage.records import History, Records, trend
from gibbsarm.storage.run import Run, tick_of

USUAL_STEPS = 400


def stage_of(rig: ArmRig, seed: list[int], goal: Any = None) -> Stage:
    guard, settings, pose_rad = rig.loop.guard, rig.settings, rig.raised_rad
    sample, tip_m = np.array(rig.first_sample()), guard.chain.tip_m(pose_rad)
    first = Question(0.0, False, 0.0, tip_m, sample, pose_rad, pose_rad)
    return Stage(
        guard.model,
        guard.limits,
        settings.sensor,
        settings.rate_hz,
        rig.jaw_span_rad,
        seed,
        first,
        goal,
    )


def _rewards(rows: Records) -> Floats:
    """NaN at the ticks when the task gave none."""
    return np.where(rows["events"] & int(Event.REWARDED), rows["reward"], np.nan)


class Rewards:
    total, count, episodes, done, _was_between = 0.0, 0, 0, 0, True

    def take(self, rows: Records) -> None:
        self.total += float(np.nansum(given := _rewards(rows)))
        self.count += int(np.isfinite(given).sum())
        events = rows["events"][rows["events"] & int(Event.TASK_PAUSED) == 0]
        between = np.append(self._was_between, events & int(Event.BETWEEN_EPISODES) != 0)
        self.episodes += int((between[1:] & ~between[:-1]).sum())
        self.done += int(np.count_nonzero(events & int(Event.ARRIVED)))
        self._was_between = bool(between[-1])

    @property
    def mean(self) -> float | None:
        return self.total / self.count if self.count else None


class OwnSkill(ArmSkill):
    what, part, usual_controller = "a task of your own", "own task", OWN_TASK_CONTROLLER
    eval_options: ClassVar[tuple[str, ...]] = ("steps",)

    @staticmethod
    def claims(values: Values) -> bool:
        return bool(values.get("own_task")) or section(values, "sensor").get("measures") == "reward"

    @classmethod
    def parse(cls, values: Values) -> RunSettings:
        is_smooth = section(values, "controller").get("layout", "smooth") == "smooth"
        return parse_settings(values, cls.usual_controller if is_smooth else OWN_TASK_BOXES)

    def practice(
        self, rig: ArmRig, *, frozen: bool = False, goal: Any = None
    ) -> tuple[OwnTask, Controller]:
        settings = self.settings
        seed = [settings.seed, 0 if self.is_new else tick_of(self.learned), frozen]
        process = rig.start_process("task", settings.own_task, stage=stage_of(rig, seed, goal))
        ready = process.news["ready"]
        low, high, moved = ready["low"], ready["high"], ready.get("moved", [])
        actions = len(moved) or ready["actions"]
        if self.is_new:
            steps = [-1] * actions, [1] * actions
            controller = Controller(low, high, *steps, settings.seed, **vars(settings.controller))
        else:
            controller = Controller.from_checkpoint(self.learned)
            fits = is_within([low, high], [controller.state_low, controller.state_high])
            began = [*self.learned.part(self.part).get("moved", ())], len(controller.action_low)
            if not fits or began != (moved, actions):
                raise BadInputError(
                    "the task's joints or tip steps must stay as when the run began, and its "
                    "states within the ranges of then: start a new run to change them"
                )
        basics = controller, rig.loop.guard, rig.loop.clock, process.fds, frozen
        if moved:
            return JointTask(*basics, moved), controller
        own = ready["ticks"], ready["openings"], ready["step_cost"]
        return TipTask(*basics, *own, rig.jaw_span_rad), controller

    def changes(self, own: RunSettings) -> Iterable[tuple[str, bool]]:
        """Tip steps mean the same on an arm that has been fitted again."""
        is_of_tip = "moved" not in self.learned.part(self.part)
        return [
            (name, has) for name, has in super().changes(own) if not (is_of_tip and name == "arm")
        ]

    def goals_m(self, rows: Records) -> Floats | None:
        goals_m = rows["target" if self.settings.sensor else "target_m"]
        return np.where(goals_m.any(axis=1, keepdims=True), goals_m, np.nan)

    def introduction(self, task: OwnTask) -> Iterable[str]:
        yield from super().introduction(task)
        names = [self.settings.model.joints[place].name for place in task.state.get("moved", ())]
        yield f"The task moves {', '.join(names) or 'the tip, and its resets are by geometry'}."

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
        found = Finding({"steps": rig.tick_count, "mean_reward": mean})
        found.add(f"{figure} over {rig.tick_count:,} ticks")
        ended = f"{rewards.done} of {rewards.episodes} episodes were done"
        found.add(ended * bool(rewards.done), episodes=rewards.episodes, done=rewards.done)
        return Performance(found, ending)

    def perform(self, pilot: Pilot, goal: Any, **options: Any) -> Any:
        checks.check_names(options, ["steps"], "option")
        ticks = checks.whole_number("steps", options.get("steps", USUAL_STEPS), 1, MAX_STEPS)
        if goal is not None:
            raise BadInputError("a task of your own sets its own goals, so it takes none")
        skill, rewards = self.suited_to(pilot.rig), Rewards()
        pilot.look_for_things()
        with pilot.job():
            task, _ = skill.practice(pilot.rig, frozen=True)
            pilot.ready_for(task)
            ring = pilot.rig.record()
            pilot.insist(pilot.session.run(task, ticks, lambda: rewards.take(ring.drain())))
        return rewards.mean

    def curves(self, stretches: list[Records]) -> Iterable[Section]:
        means = trend(stretches, _rewards, CURVE_POINTS)
        points = [(tick / self.settings.rate_hz, mean) for tick, mean in means]
        curve = Curve("Mean reward while practising", points, "seconds of practice", "reward")
        yield Section("Learning", [curve])
