"""The poses and routes behind a task's tip steps and resets."""

import math
from typing import Any

import numpy as np

from gibbsarm.controller.errors import Unreachable
from gibbsarm.controller.motion.model import ArmModel, MotionLimits
from gibbsarm.controller.motion.routes import Pose
from gibbsarm.controller.motion.trajectories import Timetable
from gibbsarm.controller.steering.aim import FREE, Aim, tool_axes
from gibbsarm.controller.steering.jacobian import JacobianSteering
from gibbsarm.controller.steering.planner import Planner

HEIGHT_HALVINGS, HIGHEST_FLOOR_M = 10, 0.2


class TipGeometry:
    """Poses keep as near as they can to a stance: the end of the last move that turned the tool."""

    def __init__(self, model: ArmModel, limits: MotionLimits, pose_rad: Pose) -> None:
        self._planner, self._steering = Planner(model, limits), JacobianSteering(model)
        self._table_m = limits.table_under(model)
        chain, turned_rad = self._planner.passage.clearance.chain, np.eye(len(model.joints))[-1]
        ways = (
            chain.tip_rotation(pose) @ tool_axes(model)[0] for pose in (turned_rad, -turned_rad)
        )
        self.tip_m, self._has_roll = chain.tip_m, math.dist(*ways) < 0.2
        self.stand(pose_rad)

    def stand(self, pose_rad: Pose, aim: Aim | None = None) -> None:
        self._stance_rad, self._turns = pose_rad, aim[1:] if aim else (FREE, FREE)

    def pose_at(self, point_m: Any) -> Pose:
        """Halfway to the stance's pointing, since all the way may straighten the elbow."""
        aim, turned = Aim(tuple(point_m)), Aim(tuple(point_m), *self._turns)
        free_rad, turned_rad = (
            self._steering.solve(way, self._stance_rad)[0] for way in (aim, turned)
        )
        seed_rad = (free_rad + turned_rad) / 2
        if self._has_roll:  # it moves the tip so little that it would be swung far to do so
            seed_rad[-1] = (self._stance_rad if turned.facing == FREE else turned_rad)[-1]
        return self._steering.solve(aim, seed_rad)[0]

    def is_usable(self, point_m: Any) -> bool:
        return self._planner.postures.near(Aim(tuple(point_m)), self.pose_at(point_m)).is_usable

    def lowest_m(self, place_m: tuple[float, ...]) -> float:
        low_m, high_m = self._table_m, self._table_m + HIGHEST_FLOOR_M / 4
        while not self.is_usable((*place_m, high_m)):
            if (high_m := high_m + HIGHEST_FLOOR_M / 4) > low_m + HIGHEST_FLOOR_M:
                raise Unreachable(f"the tip cannot come near the table at {place_m}")
        for _ in range(HEIGHT_HALVINGS):
            middle_m = (low_m + high_m) / 2
            low_m, high_m = (
                (low_m, middle_m) if self.is_usable((*place_m, middle_m)) else (middle_m, high_m)
            )
        return high_m

    def keeps_stance(self, aim: Aim) -> bool:
        return aim == Aim(aim.point_m) and self.is_usable(aim.point_m)

    def route(self, aim: Aim, straight: bool, here_rad: Pose) -> Timetable:
        if straight:
            return self._planner.along_line(aim, here_rad)
        if self.keeps_stance(aim):
            return self._planner.to_pose(self.pose_at(aim.point_m), here_rad)
        return self._planner.to_point(aim, here_rad)
