"""Plans moves by geometry, and refuses those that cannot be had. Nothing here moves an arm."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from gibbsarm.controller.errors import BadInputError, Unreachable
from gibbsarm.controller.motion.model import ArmModel, MotionLimits
from gibbsarm.controller.motion.passage import LEAST_SPARE_RAD, Passage
from gibbsarm.controller.motion.routes import Pose, RouteSearch
from gibbsarm.controller.motion.trajectories import Timetable
from gibbsarm.controller.steering.aim import FREE, Aim, tool_axes, unit
from gibbsarm.controller.steering.postures import LEAST_ROOM_RAD, ROOMY_RAD, Posture, Postures

# Room to spare along a route, and how many branches are tried for it before less is asked.
EFFORTS = ((0.05, 30), (0.02, 200), (0.01, 800), (0.003, 1500))
POSTURES = 6
LINE_PIECE_M, LINE_PIECE_RAD, LINE_SPEED_M_S = 0.004, 0.03, 0.05
# A line on which a joint must turn this far in one piece passes through a change of posture.
MOST_PIECE_RAD = 0.25
OBSTACLES = "the table, itself or a keep-out box"

Efforts = Sequence[tuple[float, int]]


def listed(numbers: Iterable[float]) -> str:
    return ",".join(f"{number:g}" for number in numbers)


def plainly_wrong(model: ArmModel, limits: MotionLimits, point_m: Sequence[float]) -> str | None:
    """Why no posture could put the tip there, if that takes no search."""
    distance_m, table_z_m = math.dist(point_m, model.mount_m), limits.table_under(model)
    if not distance_m <= model.length_m:
        return (
            f"it is {distance_m:.3g} m from the base, and the links add up to "
            f"{model.length_m:.3f} m (goals are in metres)"
        )
    if point_m[2] < table_z_m and not model.is_boxed:
        return f"it is under the table, at z = {table_z_m:g} m"
    for box in limits.keep_out:
        if all(box[axis] <= point_m[axis] <= box[axis + 3] for axis in range(3)):
            return f"it is inside keep-out box {list(box)}"
    return None


class Planner:
    """Only one thread may use one at a time."""

    def __init__(self, model: ArmModel, limits: MotionLimits) -> None:
        self.model, self.limits, self.passage = model, limits, Passage(model, limits)
        self.postures, self._tool_axes = Postures(model, self.passage), tool_axes(model)

    def _check_knows(self, aim: Aim) -> None:
        if not self.model.has_geometry:
            raise BadInputError(
                "this arm has no model, so geometry cannot find its tip: `gibbsarm fit` makes one"
            )
        if self.model.is_boxed and aim != Aim(aim.point_m):
            raise BadInputError("an arm in a safe box is placed by its tip alone, with no pointing")

    def posture(self, aim: Aim, start_rad: Pose) -> Pose:
        self._check_knows(aim)
        if why := plainly_wrong(self.model, self.limits, aim.point_m):
            raise self._refusal(aim, why)
        found = self.postures.search(aim, start_rad)
        if found and found[0].is_usable:
            return found[0].pose_rad
        if found:
            raise self._refusal(aim, f"the arm would come too near {OBSTACLES}")
        if aim.facing != FREE and self.postures.search(aim._replace(facing=FREE), start_rad):
            raise self._refusal(aim, "the joints cannot turn the jaw to face that way there")
        if aim != (bare := Aim(aim.point_m)) and self.postures.search(bare, start_rad):
            raise self._refusal(aim, "the joints cannot turn the tool that way there")
        raise self._refusal(aim, "no pose within the joints' limits puts the tip there")

    def _refusal(self, aim: Aim, why: str) -> Unreachable:
        is_absurd = math.dist(aim.point_m, self.model.mount_m) > 10 * self.model.length_m
        nearest_m = None if is_absurd else self.postures.nearest_point_m(aim)
        advice = (
            f". The nearest point that it can reach is {listed(nearest_m)}" if nearest_m else ""
        )
        return Unreachable(f"goal {listed(aim.point_m)} is unreachable: {why}{advice}", nearest_m)

    def route(
        self, start_rad: Pose, ends_rad: Sequence[Pose], efforts: Efforts = EFFORTS
    ) -> list[Pose] | None:
        for spare_rad, branches in efforts:
            search = RouteSearch(self.passage, self.model, start_rad, ends_rad, spare_rad)
            if route := search.find(branches):
                return route
        return None

    def timed(self, route: Sequence[Pose], least_s: float = 0.0) -> Timetable:
        timetable = Timetable(self.model, self.limits, route, least_s)
        timetable.slow_for(self.passage)
        return timetable

    def to_point(self, aim: Aim, start_rad: Pose) -> Timetable:
        best_rad = self.posture(aim, start_rad)
        if not (route := self.route(start_rad, [best_rad], EFFORTS[:1])):
            others = self.postures.search(aim, start_rad, POSTURES)
            route = self.route(start_rad, [other.pose_rad for other in others], EFFORTS[1:])
        if not route:
            raise Unreachable(
                f"goal {listed(aim.point_m)} is unreachable: no route there clears {OBSTACLES}"
            )
        return self.timed(route)

    def to_pose(self, pose_rad: Pose, start_rad: Pose) -> Timetable:
        for joint, angle_rad in zip(self.model.joints, pose_rad, strict=True):
            if not joint.lower_rad <= angle_rad <= joint.upper_rad:
                raise Unreachable(
                    f"{joint.name} turns from {joint.lower_rad:.3f} to {joint.upper_rad:.3f}, "
                    f"and not to {angle_rad:g} (angles are in radians)"
                )
        if self.passage.room_rad(pose_rad, ROOMY_RAD) < LEAST_ROOM_RAD:
            raise Unreachable(f"in that pose the arm would come too near {OBSTACLES}")
        if not (route := self.route(start_rad, [pose_rad])):
            raise Unreachable(f"no route to that pose clears {OBSTACLES}")
        return self.timed(route)

    def along_line(self, aim: Aim, start_rad: Pose) -> Timetable:
        line = self.line(aim, start_rad)
        length_m = math.dist(aim.point_m, self.aim_of(start_rad).point_m)
        return self.timed(line, length_m / LINE_SPEED_M_S / (len(line) - 1))

    def next_in_stream(self, aim: Aim, last_rad: Pose, now_rad: Pose) -> Pose:
        """A pose near the last, to which the way is straight."""
        self._check_knows(aim)
        posture = self.postures.near(aim, last_rad)
        if posture.is_usable and self._is_straight_way(now_rad, posture):
            return posture.pose_rad
        self.posture(aim, now_rad)
        raise Unreachable(
            f"goal {listed(aim.point_m)} cannot be followed from here, as it needs another "
            "posture or a way round: use move_to"
        )

    def _is_straight_way(self, here_rad: Pose, there: Posture) -> bool:
        """Out of a tight spot, the guard lets the joints that make room go first."""
        ends = np.array([here_rad, there.pose_rad])
        if self.passage.open_share(ends[0], ends[1], ends, LEAST_SPARE_RAD) == 1:
            return True
        is_short = np.ptp(ends, axis=0).max() <= MOST_PIECE_RAD
        return bool(is_short and there.room_rad > self.passage.room_rad(here_rad, ROOMY_RAD))

    def aim_of(self, pose_rad: Pose) -> Aim:
        chain = self.passage.clearance.chain
        directions = np.array(self._tool_axes) @ chain.tip_rotation(pose_rad).T
        return Aim(tuple(chain.tip_m(pose_rad)), *map(unit, directions))

    def line(self, aim: Aim, start_rad: Pose) -> list[Pose]:
        """Poses that take the tip straight there, while the tool turns evenly."""
        self._check_knows(aim)
        first = np.array(self.aim_of(start_rad))
        first[1:][[direction == FREE for direction in aim[1:]]] = FREE
        length_m, *turns = np.linalg.norm(np.subtract(aim, first), axis=1)
        pieces = int(min(max(length_m / LINE_PIECE_M, max(turns) / LINE_PIECE_RAD), 1e4)) + 1
        poses, got_to_m = [start_rad], None
        for point_m, *directions in np.linspace(first, aim, pieces + 1)[1:].tolist():
            posture = self.postures.near(Aim(point_m, *map(unit, directions)), poses[-1])
            if not posture.is_on_aim or np.abs(posture.pose_rad - poses[-1]).max() > MOST_PIECE_RAD:
                why = "the joints cannot follow a straight line there"
            elif not self._is_straight_way(poses[-1], posture):
                why = f"on a straight line there the arm would come too near {OBSTACLES}"
            else:
                poses, got_to_m = [*poses, posture.pose_rad], tuple(point_m)
                continue
            self.posture(aim, start_rad)  # which refuses the goal itself, if it is to blame
            advice = f". It could get to {listed(np.round(got_to_m, 3))}" if got_to_m else ""
            message = f"goal {listed(aim.point_m)} is unreachable: {why}{advice}"
            raise Unreachable(message, got_to_m)
        return poses
