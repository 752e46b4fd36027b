"""One stretch of practice, and all the state that lets the next one carry on from it."""

from collections.abc import Callable
from typing import Any

from gibbsarm.controller.checkpoint import Checkpoint
from gibbsarm.controller.loop.snapshot import Snapshot
from gibbsarm.findings import Finding
from gibbsarm.rigs.rig import Rig
from gibbsarm.settings.files import toml_text
from gibbsarm.skills.skill import Skill
from gibbsarm.storage.recorder import Recorder
from gibbsarm.storage.run import Run


class Lesson:
    """It lasts for the settings' `steps`, unless it is to finish an interrupted stretch."""

    def __init__(self, skill: Skill[Any], rig: Rig, *, finishes_first: bool = False) -> None:
        self._skill, self.rig = skill, rig
        self.task, self.controller = skill.practice(rig)
        own = {"learner": self.controller.learner.state, skill.part: self.task.state}
        self._parts, saved = own | rig.parts, {}
        if not skill.is_new:
            skill.learned.restore(skill.part, self.task.state)
            if not rig.restore(skill.learned):
                self.task.start_afresh()
            saved = skill.learned.description
        self.curve: list[tuple[int, float]] = [*saved.get("curve", [])]  # tick and score
        self.stops: list[tuple[int, str]] = [*saved.get("stops", [])]  # how each stretch ended
        self.last_tick: int = saved.get("last_tick", 0)
        if not (finishes_first and self.ticks_left > 0):
            self.last_tick = rig.tick_count + skill.settings.steps

    @property
    def ticks_left(self) -> int:
        return self.last_tick - self.rig.tick_count

    @property
    def ticks_to_next_score(self) -> int:
        now = self.rig.tick_count
        return int(
            min(self._skill.next_scoring(now) - now if self.rig.can_wait else 1e18, self.ticks_left)
        )

    def _fixed(self) -> Checkpoint:
        fixed = self.controller.checkpoint()
        fixed.description |= {"last_tick": self.last_tick, "curve": self.curve, "stops": self.stops}
        fixed.description["curve_figure"] = self._skill.curve_figure
        self._skill.fixed_parts(self.task, fixed)
        return fixed

    @property
    def skill(self) -> Skill[Any]:
        """As it now is. The task must not be running."""
        learned = self._fixed()
        for part, arrays in self._parts.items():
            learned.add(part, arrays)
        return self._skill.knowing(learned)

    def score(self, *, in_passing: bool = False) -> Finding | None:
        """Also puts it on the curve."""
        found, now = self.skill.glance() if in_passing else self.skill.score(), self.rig.tick_count
        if found:
            earlier = [(tick, rate) for tick, rate in self.curve if tick < now]
            self.curve[:] = [*earlier, (now, found.figures[self._skill.curve_figure])]
        return found

    def recorder(self, run: Run, on_failure: Callable[[OSError], None]) -> Recorder:
        settings, snapshot = self._skill.settings, Snapshot(self._parts)
        about = {"settings": toml_text(settings.as_values()), **self.rig.about}
        about["weights_sha256"] = self.controller.weights_sha256
        ring, interval_s = self.rig.record(snapshot), settings.checkpoint_seconds
        return Recorder(run, ring, snapshot, self._fixed(), interval_s, about, on_failure)
