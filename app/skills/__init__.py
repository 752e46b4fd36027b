"""The kinds of run. A new one is a subclass of `Skill` in a file here, and a line in KINDS."""

from pathlib import Path
from typing import Any

from gibbsarm.settings.files import Values, load
from gibbsarm.skills.gym import GymSkill
from gibbsarm.skills.own import OwnSkill
from gibbsarm.skills.push import PushSkill
from gibbsarm.skills.reach import ReachSkill
from gibbsarm.skills.sensed import OutsideSensorSkill, SimulatedSensorSkill
from gibbsarm.skills.skill import Skill
from gibbsarm.storage.run import Run

# The first that claims the settings gets them.
KINDS: tuple[type[Skill[Any]], ...] = (
    GymSkill,
    PushSkill,
    OwnSkill,
    SimulatedSensorSkill,
    OutsideSensorSkill,
    ReachSkill,
)


def _untrained(values: Values) -> Skill[Any]:
    kind = next(kind for kind in KINDS if kind.claims(values))
    return kind(kind.parse(values))


def new_skill(path: Path | None = None, **options: Any) -> Skill[Any]:
    """From a settings file, overridden by the options that are not None."""
    skill = load(path, options, _untrained)
    skill.check_new()
    return skill


def stored_skill(run: Run, **options: Any) -> Skill[Any]:
    """As the run's settings now are, with the options on top, and all that it has learned."""
    learned, own = run.learned(), load(run.settings_path, {}, _untrained)
    skill = load(run.settings_path, options, _untrained).knowing(learned)
    skill.check_unchanged(own, run)
    return skill
