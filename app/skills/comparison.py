"""The facts of a run, and of several side by side with their curves."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from gibbsarm.controller import BadInputError
from gibbsarm.settings.files import Values
from gibbsarm.skills import stored_skill
from gibbsarm.skills.exhibits import Curve, Overlay, Section, Table
from gibbsarm.skills.skill import Skill
from gibbsarm.storage.records import History
from gibbsarm.storage.run import Run, tick_of

MAX_COMPARED = 10


def _dotted(values: Values, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _dotted(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def where(history: History) -> str:
    kinds = {bool(each.about.get("hardware")) for each in history.stretches}
    if True not in kinds:
        return "All of this practice was simulated."
    share = "Some" if False in kinds else "All"
    return f"{share} of this practice was on a serial port: a real arm, or an emulator of one."


def about_run(skill: Skill[Any], history: History) -> Section:
    """Where each stretch was practised, and under which settings the run began."""
    arms = {True: "an arm on a port", False: "a simulation"}
    rows = [
        (each.number, len(each.rows), arms[bool(each.about.get("hardware"))])
        for each in history.stretches
    ]
    settings = Table(("Setting", "Value"), [*_dotted(skill.settings.as_values())])
    return Section("The run", [Table(("Stretch", "Ticks", "On"), rows), settings])


def compare(runs: Sequence[Run]) -> tuple[list[Section], list[str]]:
    """Also returns the flaws in their records."""
    if len(runs) > MAX_COMPARED:
        raise BadInputError(f"at most {MAX_COMPARED} runs can be compared, not {len(runs)}")
    facts, flaws, kinds = {}, [], defaultdict[str, dict[str, Curve]](dict)
    for run in runs:
        name, skill, history = str(run.path), stored_skill(run), History.of(run)
        facts[name] = {"ticks": tick_of(skill.learned), **dict(_dotted(skill.settings.as_values()))}
        flaws += [f"{name}: {flaw}" for flaw in history.flaws]
        for exhibit in (e for section in skill.curves(history.rows) for e in section.exhibits):
            if isinstance(exhibit, Curve):
                kinds[exhibit.caption][name] = exhibit
    keys = dict.fromkeys(key for own in facts.values() for key in own)
    rows = [[key, *(own.get(key, "") for own in facts.values())] for key in keys]
    differing = [row for row in rows if any(cell != row[1] for cell in row[2:])]
    return [
        Section("Learning", [Overlay(curves, [*facts]) for curves in kinds.values()]),
        Section("What differs", [Table(["", *facts], differing)]),
    ], flaws
