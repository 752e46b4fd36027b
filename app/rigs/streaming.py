"""Following a stream of points, while the caller goes on with other things."""

import time

from gibbsarm.controller.errors import ArmFault
from gibbsarm.controller.steering.aim import Aim
from gibbsarm.controller.tasks.follow import Stream
from gibbsarm.rigs.pilot import BLOCKED, STALLED, Pilot
from gibbsarm.rigs.rig import UNTIL_DONE

# A simulated arm catches up on no more than this of the time between two calls.
MOST_OWED_S = 10


class Streaming:
    """A simulated arm's time stands still, so each call first runs the time that has gone by."""

    def __init__(self, pilot: Pilot) -> None:
        self._pilot, self._session, self._rate_hz = pilot, pilot.session, pilot.rig.settings.rate_hz
        self._stream = Stream(pilot.guard, pilot.pose_rad, self._rate_hz)
        self._follow, self._is_live = pilot.following(self._stream), not pilot.rig.can_wait
        self._job = self._session.job(self._follow, UNTIL_DONE)
        self._caught_up_s, self._owed_ticks = time.monotonic(), 0.0

    def head_for(self, aim: Aim) -> None:
        self._stream.aim_rad[:] = self._pilot.planner.next_in_stream(
            aim, self._stream.aim_rad.copy(), self._pilot.pose_rad
        )
        if self._is_live:
            self._session.begin(self._job)

    def catch_up(self) -> None:
        if self._is_live and self._job.result.is_in:
            self._pilot.insist(self._job.result.get())
        elif not self._is_live:
            ticks = int(min(time.monotonic() - self._caught_up_s, MOST_OWED_S) * self._rate_hz)
            self._caught_up_s = max(
                self._caught_up_s + ticks / self._rate_hz, time.monotonic() - MOST_OWED_S
            )
            self._run(ticks)
        self._check()

    def wait(self, seconds: float) -> None:
        if self._is_live:
            self._session.pause(seconds, self._job)
        else:
            self._owed_ticks += seconds * self._rate_hz
            self._run(ticks := round(self._owed_ticks))
            self._caught_up_s, self._owed_ticks = time.monotonic(), self._owed_ticks - ticks
        self.catch_up()

    def end(self) -> None:
        """Once it has come to the last point."""
        self._stream.will_end = True
        self._pilot.insist(self._session.finish(self._job))
        self._check()

    def _run(self, ticks: int) -> None:
        if ticks:
            self._pilot.run(self._follow, ticks)

    def _check(self) -> None:
        if self._follow.has_stalled or self._follow.was_blocked:
            why = STALLED if self._follow.has_stalled else BLOCKED
            raise ArmFault(f"the arm stopped following, as {why}", "missed")
