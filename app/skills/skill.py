"""What every kind of run provides."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Self, TypeVar

from gibbsarm.controller import BadInputError, Controller
from gibbsarm.controller.checkpoint import Checkpoint
from gibbsarm.findings import Finding
from gibbsarm.rigs.pilot import Pilot
from gibbsarm.rigs.rig import Rig
from gibbsarm.rigs.session import Ending
from gibbsarm.rigs.wiring import Venue
from gibbsarm.settings.files import Values
from gibbsarm.skills.exhibits import Exhibit, Floats, Motion, Section
from gibbsarm.storage.records import Records
from gibbsarm.storage.run import Run

SettingsKind = TypeVar("SettingsKind")


@dataclass(frozen=True)
class Performance:
    """How a frozen policy did."""

    finding: Finding
    ending: Ending | None = None
    falls_short: bool = False


class Skill(ABC, Generic[SettingsKind]):
    """Settings, and what has been learned under them.

    The settings need `steps`, `checkpoint_seconds` and `as_values`.
    """

    what: ClassVar[str]  # as in "this run learned ..."
    part: ClassVar[str]  # the name under which its task's `state` is saved
    eval_options: ClassVar[tuple[str, ...]]
    curve_figure: ClassVar[str] = "success_rate"  # what its scores put on the learning curve

    def __init__(self, settings: SettingsKind, learned: Checkpoint | None = None) -> None:
        self.settings, self._learned = settings, learned

    @staticmethod
    def load(run: str | os.PathLike[str]) -> "Skill[Any]":
        """What a run has learned."""
        from gibbsarm.skills import stored_skill

        return stored_skill(Run(run))

    @staticmethod
    @abstractmethod
    def claims(values: Values) -> bool: ...

    @classmethod
    @abstractmethod
    def parse(cls, values: Values) -> SettingsKind: ...

    @property
    @abstractmethod
    def subject(self) -> str:
        """The name of the arm or the environment."""

    @abstractmethod
    def open_rig(self, venue: Venue) -> Rig: ...

    @abstractmethod
    def practice(self, rig: Any) -> tuple[Any, Controller]:
        """The task that learns on this rig, and its controller."""

    @abstractmethod
    def evaluate(self, venue: Venue, **options: Any) -> Performance: ...

    @abstractmethod
    def report(self, stretches: list[Records]) -> Iterable[str | Section]:
        """Paragraphs and sections."""

    @abstractmethod
    def curves(self, stretches: list[Records]) -> Iterable[Section]:
        """The part of the report that shows how learning went."""

    @abstractmethod
    def changes(self, own: Any) -> Iterable[tuple[str, bool]]:
        """What must stay as it is in the run's `own` settings, and whether it has not."""

    @property
    def can_run_in_copies(self) -> bool:
        """Whether it needs nothing of which there is only one."""
        return True

    @property
    def is_new(self) -> bool:
        return self._learned is None

    @property
    def learned(self) -> Checkpoint:
        assert self._learned, "only a skill that has practised can be used"
        return self._learned

    def knowing(self, learned: Checkpoint) -> Self:
        return type(self)(self.settings, learned)

    def check_new(self) -> None:
        """Refuse settings that are probably a slip."""

    def check_unchanged(self, own: "Skill[Any]", run: Run) -> None:
        changes = self.changes(own.settings) if self.part == own.part else [("task", True)]
        for name in (name for name, has_changed in changes if has_changed):
            raise BadInputError(
                f"the {name} must stay as when {run.path} began: start a new run to change it"
            )

    def introduction(self, task: Any) -> Iterable[str]:
        return ()

    def fixed_parts(self, task: Any, checkpoint: Checkpoint) -> None:
        """Add what is saved but never changes."""

    def score(self) -> Finding | None:
        """If it can be judged with no rig."""
        return None

    def glance(self) -> Finding | None:
        """A score that is only a point on the curve."""
        return self.score()

    def next_scoring(self, tick: int) -> float:
        """When the curve wants its next point."""
        return float("inf")

    def review(self, task: Any, run: Run) -> Finding:
        """What there is to say after practice."""
        return Finding()

    def picture(self) -> list[Exhibit]:
        return []

    def motion(self, caption: str, rows: Records) -> Motion | None:
        """What these ticks looked like, if that can be drawn."""
        return None

    def vitals(self, rows: Records) -> Iterable[Section]:
        """Heat, load and timing in these ticks."""
        return ()

    def reach(self, venue: Venue, points: Sequence[Sequence[float]]) -> Performance:
        raise BadInputError(f"this run learned {self.what}, not reaching: use eval")

    def perform(self, pilot: Pilot, goal: Any, **options: Any) -> Any:
        raise BadInputError(f"this run learned {self.what}, which an arm cannot perform")

    def next_joints(self, joints_rad: Any, goal: Any) -> Floats:
        """For a loop of your own: the angles to command next, on the way to a point."""
        raise BadInputError("next_joints needs a run that learned to reach by the arm's model")
