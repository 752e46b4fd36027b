"""A real arm that moves only by key, for checking an arm file before trusting it."""

from gibbsarm.controller.loop.task import Outcome, Task
from gibbsarm.controller.motion.clearance import MARGIN_M
from gibbsarm.controller.motion.rising import Route
from gibbsarm.controller.motion.routes import Pose
from gibbsarm.controller.tasks.jog import Jog
from gibbsarm.rigs.hardware import HardwareRig
from gibbsarm.rigs.rig import UNTIL_DONE


class JoggingRig(HardwareRig):
    """It does not rise, and it parks by undoing the jogs."""

    goes_on_when_cool = False

    def _plan(self, start_rad: Pose) -> None:
        if self.model.is_boxed:
            self._check_in_box(start_rad, "its present pose")
        self._way_up, self._way_down = Route([start_rad]), None
        self.can_rest = not self.connection.was_holding

    @property
    def first_move(self) -> str:
        is_folded = self.loop.guard.clearance.gap_m(self._way_up.poses[0]) < MARGIN_M
        advice = "As it lies, most joints will be held: lay it out by hand first. " * is_folded
        return f"The arm will move only by key. {advice}{self.ending}"

    def run(self, task: Task, ticks: int = UNTIL_DONE) -> Outcome:
        if not isinstance(task, Jog):
            return super().run(task, ticks)
        key_fd, self.emergency_stop.key_fd = self.emergency_stop.key_fd, -1  # the task reads them
        try:
            return super().run(task, ticks)
        finally:
            self.emergency_stop.key_fd = key_fd
            self._way_down, self._turns_back = [*task.trail_rad[::-1], self._way_up.poses[0]], True
