"""Practice, from a skill's settings or its last checkpoint to a saved run."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gibbsarm.controller import BadInputError, checks
from gibbsarm.controller.loop.task import Outcome
from gibbsarm.findings import Finding
from gibbsarm.rigs.arm_session import open_session
from gibbsarm.rigs.pilot import Pilot
from gibbsarm.rigs.session import Ending, Session
from gibbsarm.rigs.wiring import Venue
from gibbsarm.settings import RunSettings
from gibbsarm.settings.files import PUSH, without_nones
from gibbsarm.settings.sensor import is_python
from gibbsarm.skills import new_skill, stored_skill
from gibbsarm.skills.lesson import Lesson
from gibbsarm.skills.skill import Skill
from gibbsarm.storage.recorder import Recorder
from gibbsarm.storage.records import History
from gibbsarm.storage.run import Run

DRY_RUN_SECONDS = 2
# What a lesson may choose. The other settings are the arm's.
LESSON_OPTIONS = ("minutes", "steps", "seed", "controller", "checkpoint_seconds")


@dataclass(frozen=True)
class Practised:
    skill: Skill[Any]
    run: Run | None  # None if nothing was to be saved
    finding: Finding
    ending: Ending


def practise(
    venue: Venue,
    file: Path | None,
    resume: Run | None,
    out: Path | None,
    onlooker: Callable[[Run], AbstractContextManager[Any]] = nullcontext,
    **options: Any,
) -> Practised:
    """Begin a run from a settings file, or resume one: in place, or with `out` on a copy."""
    in_place = resume and (out is None or out.resolve() == resume.path.resolve())
    run = resume if resume and in_place else Run.unused(out, apart_from=resume)
    given = options.get("changes", {}) | without_nones(options)
    has_length = "steps" in given or "minutes" in given
    with ExitStack() as held:
        if resume:
            held.enter_context(resume.locked())
        skill = stored_skill(resume, **options) if resume else new_skill(file, **options)
        rig = held.enter_context(skill.open_rig(venue))
        if in_place:
            rig.check_may_follow([stretch.about for stretch in History.of(run).stretches])
        lesson = Lesson(skill, rig, finishes_first=not has_length)
        found = Finding({"weights_sha256": lesson.controller.weights_sha256})
        for line in skill.introduction(lesson.task):
            venue.attendant.say(line)
        if venue.only_reads:
            ticks = skill.settings.steps if has_length else DRY_RUN_SECONDS * skill.settings.rate_hz
            return _rehearse(venue, lesson, round(ticks), found)
        held.enter_context(onlooker(run))
        if before := lesson.score():
            venue.attendant.say(f"Before: {before.lines[0]}")
            found.add(before=before.figures)
        with open_session(rig, venue.attendant) as session:
            making = None if in_place else run.being_made(skill.settings.as_values(), resume)
            recorder = _recorder(session, lesson, run, making, held)
            is_saved = _recorded_work(session, lesson, recorder, found, session.close)
    found.add(run=str(run.path), steps=rig.tick_count, dropped_records=recorder.dropped_records)
    found.add(weights_sha256=lesson.controller.weights_sha256)
    found.add(clipped_states=lesson.controller.clipped_states)
    if doubted := lesson.controller.doubted_rewards:
        found.add(f"Rewards cut down, as far beyond all before them: {doubted:,}")
    found.add(doubted_rewards=doubted)
    if recorder.dropped_records:
        found.add(f"{recorder.dropped_records:,} records were dropped: {recorder.why_dropped}")
    skill = lesson.skill
    review = skill.review(lesson.task, run)
    found.add("\n".join(review.lines), **review.figures)
    found.add(f"Saved {rig.tick_count:,} ticks of practice in {run.path}" * is_saved)
    return Practised(skill, run, found, session.ending)


def practise_in(
    pilot: Pilot, settings: RunSettings, task: str, out: Path | None, **options: Any
) -> Skill[Any]:
    """Begin a run on an arm that is already at work, and that stays so."""
    checks.check_names(options, LESSON_OPTIONS, "option")
    if task not in ("reach", PUSH) and not (isinstance(task, str) and is_python(task)):
        raise BadInputError(f'task must be "reach", "push" or "FILE.py:NAME", not {task!r}')
    own = {"own_task": "" if task == "reach" else task}
    rigs = {k: v for k, v in settings.as_values().items() if k not in LESSON_OPTIONS or k == "seed"}
    skill, run = new_skill(None, **rigs | own | without_nones(options)), Run.unused(out)
    pilot.look_for_things()
    with pilot.job(), ExitStack() as held:
        lesson, session = Lesson(skill, pilot.rig), pilot.session
        pilot.ready_for(lesson.task)
        lesson.score()
        recorder = _recorder(session, lesson, run, run.being_made(skill.settings.as_values()), held)
        _recorded_work(session, lesson, recorder, Finding(), lambda: None)
        is_whole = not (lesson.ticks_left or session.is_ending)
    pilot.insist(Outcome.FINISHED if is_whole else Outcome.INTERRUPTED)
    return stored_skill(run)


def _recorder(
    session: Session,
    lesson: Lesson,
    run: Run,
    making: AbstractContextManager[None] | None,
    held: ExitStack,
) -> Recorder:
    def blame_disk(error: OSError) -> None:
        cause = f"{error.filename} could not be saved, so the last one stands: {error.strerror}"
        session.fail(Outcome.DISK_FAILED, cause)

    with making or nullcontext():
        if making:
            held.enter_context(run.locked())
        return lesson.recorder(run, blame_disk)


def _recorded_work(
    session: Session,
    lesson: Lesson,
    recorder: Recorder,
    found: Finding,
    when_over: Callable[[], None],
) -> bool:
    """Returns whether it was saved. `when_over` is called before the last scoring."""
    rig, first_tick, outcome = lesson.rig, lesson.rig.tick_count, Outcome.FINISHED
    recorder.start()
    try:
        with session.attendant.progress("Practising", lesson.ticks_left) as show:
            while outcome == Outcome.FINISHED and lesson.ticks_left:
                ticks = lesson.ticks_to_next_score
                outcome = session.run(lesson.task, ticks, lambda: show(rig.tick_count - first_tick))
                if not lesson.ticks_left:
                    when_over()
                is_whole = outcome == Outcome.FINISHED
                after = lesson.score(in_passing=lesson.ticks_left > 0) if is_whole else None
        if after:
            found.add(f"After:  {after.lines[0]}", after=after.figures)
        cause = session.fault[1] if session.fault else outcome.name.lower()
        lesson.stops.append((rig.tick_count, cause))
    finally:
        is_saved = recorder.finish(save=outcome != Outcome.DIVERGED)
    return is_saved


def _rehearse(venue: Venue, lesson: Lesson, ticks: int, found: Finding) -> Practised:
    first_tick = lesson.rig.tick_count
    with open_session(lesson.rig, venue.attendant) as session:
        session.run(lesson.task, ticks)
    steps = lesson.rig.tick_count - first_tick
    found.add(f"Dry run of {steps:,} ticks: nothing was moved or saved.", steps=steps)
    return Practised(lesson.skill, None, found, session.ending)
