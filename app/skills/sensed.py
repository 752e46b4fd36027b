"""Reaching, with the tip found by a sensor."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from gibbsarm.controller import BadInputError, Controller
from gibbsarm.controller.loop.records import Event
from gibbsarm.controller.motion.guard import Guard
from gibbsarm.controller.numerics import Random
from gibbsarm.controller.tasks.practice import Practice
from gibbsarm.controller.tasks.sensed_practice import SensedPractice
from gibbsarm.controller.tasks.settings import SENSED_CONTROLLER
from gibbsarm.controller.tasks.tour import Tour
from gibbsarm.rigs.rig import ArmRig
from gibbsarm.settings import RunSettings
from gibbsarm.settings.files import Values, section
from gibbsarm.settings.sensor import SIMULATED, WEBCAM
from gibbsarm.skills.exhibits import CURVE_POINTS, Curve, Floats, Section
from gibbsarm.skills.on_arm import ArmSkill
from gibbsarm.skills.reach import ReachSkill
from gibbsarm.skills.score import METRES, Score, Units
from gibbsarm.storage.records import Records, trend

PRACTISED_TICKS = 6000


class SensedSkill(ReachSkill):
    usual_controller = SENSED_CONTROLLER

    @classmethod
    def parse(cls, values: Values) -> RunSettings:
        settings = super().parse(values)
        if not settings.sensor.tolerance or settings.sensor.measures != "tip":
            raise BadInputError(
                "to reach, [sensor] must measure the tip, and needs a tolerance: how close "
                "counts as reached, in its own units"
            )
        return settings

    @property
    def units(self) -> Units:
        known = {"tracker": METRES, "camera": Units("pixels"), WEBCAM: Units("pixels")}
        return known.get(self.settings.sensor.source, Units())

    def practice_task(
        self, controller: Controller, guard: Guard, goals_m: Floats | None = None
    ) -> Practice:
        return SensedPractice(controller, guard, self.settings.task, self.settings.rate_hz)

    def _scales(self) -> tuple[float, ...]:
        return self.learned.part(self.part)["length"][0], self.settings.tolerance


class SimulatedSensorSkill(SensedSkill):
    """It is judged by where the tip really is."""

    error_source = "Errors are of the simulated tip itself, free of the sensor's noise."

    @staticmethod
    def claims(values: Values) -> bool:
        usual = "tracker" if "damage" in values else ""
        return str(section(values, "sensor").get("source", usual)) in SIMULATED

    def _tip_m(self, rig: Any, pose_rad: Floats) -> Floats | None:
        body, points_m = self.settings.body, rig.world.shape.points_m(pose_rad)
        lowest_m = points_m[body.mount_frame + 1 :, 2].min()
        is_seen = lowest_m >= self.settings.limits.table_under(body) and rig.loop.sensor.sees(
            pose_rad
        )
        return points_m[-1] if is_seen else None

    def unseen_goals(self, rig: Any, count: int, seed: int) -> Floats:
        return np.array([*map(rig.loop.sensor.true_value, self._unseen_poses(rig, count, seed))])

    def _errors(self, rig: Any, tour: Tour) -> Floats:
        visits = zip(tour.poses_rad, tour.goals, strict=False)
        return np.array(
            [np.linalg.norm(rig.loop.sensor.true_value(p) - goal) for p, goal in visits]
        )


def _arrivals(rows: Records) -> Any:
    return rows["events"] & int(Event.ARRIVED) != 0


class OutsideSensorSkill(SensedSkill):
    """Only practice has shown what the user's sensor can see, so it cannot be simulated."""

    error_source = "Errors are as the sensor measured them, in its units."
    score, glance, next_scoring = ArmSkill.score, ArmSkill.glance, ArmSkill.next_scoring
    picture, report = ArmSkill.picture, ArmSkill.report

    @staticmethod
    def claims(values: Values) -> bool:
        return bool(section(values, "sensor").get("source"))

    def unseen_goals(self, rig: ArmRig, count: int, seed: int) -> Floats:
        practice, random = self.learned.part(self.part), Random(seed, "evaluation goals")
        tips = practice["moves"][: practice["moves_seen"][0], 1, rig.loop.guard.joint_count :]
        if not len(tips) or np.ptp(tips, axis=0).max() <= 2 * self.settings.tolerance:
            raise BadInputError("the run has not yet seen its tip move, so it has no goals to draw")
        dimensions = self.settings.sensor.dimensions
        return np.array([tips[random.below(len(tips)), :dimensions] for _ in range(count)])

    def curves(self, stretches: list[Records]) -> Iterable[Section]:
        rate_hz, means = self.settings.rate_hz, trend(stretches, _arrivals, CURVE_POINTS // 2)
        points = [(tick / rate_hz, mean * rate_hz * 60) for tick, mean in means]
        labels = "seconds of practice", "per minute"
        yield Section("Learning", [Curve("Targets of practice closed in on", points, *labels)])
        if not stretches:
            return
        rows = max(stretches[::-1], key=lambda each: min(len(each), PRACTISED_TICKS))
        rows = rows[-PRACTISED_TICKS:][rows["error"][-PRACTISED_TICKS:] > 0]
        # A row's target is already the next if it marks an arrival, and the first moves have none.
        lasts = np.flatnonzero(np.diff(rows["target"], axis=0).any(axis=1))
        lasts = lasts[rows["target"][lasts].any(axis=1)]
        goals = rows["target"][lasts, : self.settings.sensor.dimensions]
        score = Score(goals, rows["error"][lasts], _arrivals(rows[lasts + 1]), self.units)
        legend = "targets given up, some of them out of reach, are orange"
        yield Section("The workspace", score.scatters(legend))
