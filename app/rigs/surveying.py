"""Takes the arm through a survey's poses, and gathers what the sensor saw."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from gibbsarm.controller.errors import ArmFault, BadFit
from gibbsarm.controller.fitting.fit import Brief, fit
from gibbsarm.controller.fitting.sightings import Sightings
from gibbsarm.controller.fitting.survey import Survey
from gibbsarm.controller.fitting.verdict import LEAST_MOVES
from gibbsarm.controller.loop.records import Event
from gibbsarm.controller.motion.routes import Pose
from gibbsarm.controller.motion.trajectories import top_speed_rad_s
from gibbsarm.controller.tasks.follow import Trajectory
from gibbsarm.rigs.pilot import STALLED, Pilot
from gibbsarm.storage.records import Records

# At these shares of the time, a first fit is tried. With one, the arm can go nearer to things.
FIRST_FIT_SHARES = (0.35, 0.5, 0.65)
# Each move ends with this long at rest, in which a camera's frames are sharp.
REST_S, SPARE_S = 0.15, 0.2
# The guard may slow a soft arm, so one that is not yet near its pose gets some more time.
NEAR_RAD, ASTRAY_RAD, GRACE_S = 0.1, 0.25, 2.0
REMEMBERED_TICKS = 300


class Surveying:
    def __init__(self, pilot: Pilot, brief: Brief, show: Callable[[int], None]) -> None:
        self._pilot, self._brief, self._show = pilot, brief, show
        self._settings, self._moves = pilot.rig.settings, list[Records]()

    def run(self, seconds: float) -> Sightings:
        """It starts and ends in the raised pose."""
        pilot, guard, home_rad = self._pilot, self._pilot.guard, self._pilot.rig.raised_rad
        pilot.begin_raised("the fit", NEAR_RAD)
        survey = Survey(guard.model, guard.limits, home_rad, self._settings.seed)
        shares = [] if guard.model.is_boxed else [*FIRST_FIT_SHARES]
        with pilot.job():
            self._ring = pilot.rig.record()
            self._move_to(pilot.pose_rad)
            while (pose_rad := self._next_pose(survey, seconds)) is not None:
                self._move_to(pose_rad)
                if shares and self._spent_s > shares[0] * seconds:
                    del shares[0]
                    with suppress(BadFit):
                        first = fit(self._brief._replace(keeps_tip=False), self._seen)
                        if guard.sag.is_soft and first.found.reversed:
                            break  # its weight is being allowed for the wrong way
                        survey.trust(first.model, first.found.either_way)
                        shares.clear()
            self._move_to(home_rad)
        if (moves := len(survey.visited_rad) - 1) + 1 < LEAST_MOVES:
            raise BadFit(
                f"there was room and time for only {moves} moves. The arm keeps 10 cm or more from "
                "the table and keep-out boxes at first, and slow limits need more seconds"
            )
        return self._seen

    @property
    def _spent_s(self) -> float:
        return self._pilot.rig.tick_count / self._settings.rate_hz

    @property
    def _seen(self) -> Sightings:
        return Sightings.from_records(self._moves, self._settings.sensor.dimensions)

    def _next_pose(self, survey: Survey, seconds: float) -> Pose | None:
        rows, guard = np.concatenate(self._moves), self._pilot.guard
        rows = rows[:: len(rows) // REMEMBERED_TICKS + 1]
        was_seen = rows["events"] & int(Event.NO_SAMPLE) == 0
        left_s, here_rad = seconds - self._spent_s - 2 * REST_S, self._pilot.pose_rad
        left_s -= GRACE_S * guard.sag.is_soft
        most_rad = left_s * top_speed_rad_s(guard.model, guard.limits)
        for pose_rad in survey.next_poses(here_rad, rows["goals_rad"], was_seen, most_rad):
            ways = self._way(here_rad, pose_rad), self._way(pose_rad, self._pilot.rig.raised_rad)
            if sum(map(len, ways)) / self._settings.rate_hz + SPARE_S <= left_s:
                survey.visited_rad.append(pose_rad)
                return pose_rad
        return None

    def _way(self, *ends_rad: Pose) -> Pose:
        return self._pilot.each_tick(self._pilot.planner.timed(ends_rad))

    def _move_to(self, pose_rad: Pose) -> None:
        """The exact pose is of no account, so there is no waiting to arrive."""
        pilot, rate_hz, pieces = self._pilot, self._settings.rate_hz, list[Records]()

        def take() -> None:
            pieces.append(self._ring.drain())
            self._show(int(self._spent_s))

        poses_rad = self._way(pilot.pose_rad, pose_rad)
        follow = pilot.following(Trajectory(poses_rad, rate_hz)).look_on()
        pilot.insist(pilot.session.run(follow, len(poses_rad) + round(REST_S * rate_hz), take))
        if (
            not follow.is_over
            and not follow.has_stalled
            and np.abs(pilot.pose_rad - pose_rad).max() > ASTRAY_RAD
        ):
            pilot.insist(pilot.session.run(follow, round(GRACE_S * rate_hz), take))
        pilot.seconds += follow.seconds
        if follow.has_stalled or np.abs(pilot.pose_rad - pose_rad).max() > ASTRAY_RAD:
            why = STALLED if follow.has_stalled else "a joint fell behind"
            raise ArmFault(
                f"the fit was given up, as {why}. "
                "Clear the arm's reach, and check with `gibbsarm jog` that the joints that bear "
                "weight turn the right way",
                "missed",
            )
        self._moves.append(np.concatenate(pieces))
