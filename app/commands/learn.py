"""`gibbsarm learn`."""

import dataclasses
import importlib.util
import shlex
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import Any

import click

from gibbsarm.commands.output import Exit, Output, json_option
from gibbsarm.commands.wiring import (
    Wiring,
    arm_options,
    conclude,
    confirm_motion,
    open_rig,
    rig_options,
)
from gibbsarm.controller import BadInputError
from gibbsarm.controller.loop.task import Outcome
from gibbsarm.controller.tasks.settings import reach_controller
from gibbsarm.settings import load_settings
from gibbsarm.simulation import Score
from gibbsarm.storage.folder import RunFolder
from gibbsarm.storage.lesson import Lesson
from gibbsarm.storage.recorder import Recorder
from gibbsarm.supervisor import Supervisor

DRY_RUN_SECONDS = 2


@click.command()
@click.argument("file", required=False, type=Path, metavar="[FILE.toml]")
@arm_options
@click.option("--steps", type=int, metavar="N", help="Practise for this many ticks.")
@click.option("--minutes", type=float, metavar="M", help="Practise for this long (default 2).")
@click.option("--seed", type=int, metavar="S", help="The same seed learns the same (default 0).")
@click.option("--out", type=Path, metavar="RUN", help="A new run folder (default runs/1, 2...).")
@click.option("--resume", type=Path, metavar="RUN", help="Continue a run, or with --out a copy.")
@rig_options
@click.option("--dry-run", is_flag=True, help="Check the real arm and the timing; only read.")
@json_option
@click.pass_obj
def learn(
    output: Output,
    /,
    file: Path | None,
    out: Path | None,
    resume: Path | None,
    wiring: Wiring,
    yes: bool,
    dry_run: bool,
    **options: Any,
) -> int:
    """Learn to reach, by practice."""
    if resume and file:
        raise BadInputError(f"--resume takes its settings from {RunFolder(resume).settings_path}")
    source = RunFolder(resume) if resume else None
    in_place = source and (out is None or out.resolve() == source.path.resolve())
    folder = source if source and in_place else RunFolder.unused(out)
    if source and not in_place and folder.path.resolve().is_relative_to(source.path.resolve()):
        raise BadInputError(f"{folder.path} is inside the run that it would copy")
    length_given = options["steps"] is not None or options["minutes"] is not None
    with ExitStack() as held:
        if source:
            held.enter_context(source.locked())
            settings, controller, checkpoint = source.load(**options)
        else:
            settings = load_settings(file, **options)
            controller = reach_controller(settings.model, settings.controller, settings.seed)
        rig = held.enter_context(open_rig(output, settings, wiring, yes=yes, dry_run=dry_run))
        lesson, supervisor = (
            Lesson(rig.settings, controller, rig.loop),
            Supervisor(rig, output.warn),
        )
        if source:
            lesson.resume(checkpoint, finish_first=not length_given)
        if dry_run:
            ticks = settings.steps if length_given else round(DRY_RUN_SECONDS * settings.rate_hz)
            return _rehearse(output, lesson, supervisor, ticks)

        _report_score(output, lesson, "before", lesson.score())
        confirm_motion(output, rig, yes=yes)
        held.enter_context(supervisor.on_watch())
        with nullcontext() if in_place else folder.emptied_on_error():
            if not source:
                folder.create(settings)
            elif not in_place:
                folder.copy_from(source)
            if not in_place:
                held.enter_context(folder.locked())
            recorder = lesson.recorder(folder)
        code = _practise(output, lesson, supervisor, recorder)

    if code >= Exit.SIGNAL:
        again = f"gibbsarm learn --resume {shlex.quote(str(folder.path))}"
        output.say(f"Continue with: {again}{' --port ...' if wiring.port else ''}")
    if code == Exit.DONE and _can_draw():
        from gibbsarm.storage.picture import draw_lesson

        draw_lesson(lesson, folder.picture_path)
        output.say(f"Picture: {folder.picture_path}")
    return code


def _can_draw() -> bool:
    """Whether there is a Pillow with `circle`, as the lab extra installs."""
    return bool(importlib.util.find_spec("PIL")) and hasattr(
        importlib.import_module("PIL.ImageDraw").ImageDraw, "circle"
    )


def _report_score(output: Output, lesson: Lesson, when: str, score: Score) -> None:
    output.result[when] = dataclasses.asdict(score)
    where = ", in simulation" if lesson.on_hardware else ""
    output.say(f"{when.capitalize() + ':':7} {score}{where}")


def _rehearse(output: Output, lesson: Lesson, supervisor: Supervisor, ticks: int) -> int:
    loop, first_tick = lesson.loop, lesson.loop.tick_count
    output.result["weights_sha256"] = lesson.controller.weights_sha256
    with supervisor.on_watch(), output.progress("Reading", ticks) as show:
        outcome = supervisor.run(lesson.task, ticks, lambda: show(loop.tick_count - first_tick))
    output.result["steps"] = loop.tick_count - first_tick
    output.say(f"Dry run of {output.result['steps']:,} ticks: nothing was moved or saved.")
    return conclude(output, supervisor, outcome)


def _practise(output: Output, lesson: Lesson, supervisor: Supervisor, recorder: Recorder) -> int:
    loop, first_tick = lesson.loop, lesson.loop.tick_count
    recorder.start()
    outcome = Outcome.FINISHED
    try:
        with output.progress("Practising", lesson.ticks_left) as show:
            while outcome == Outcome.FINISHED and lesson.ticks_left:
                outcome = supervisor.run(
                    lesson.task,
                    lesson.ticks_to_next_score,
                    lambda: show(loop.tick_count - first_tick),
                )
                if outcome == Outcome.FINISHED:
                    score = lesson.score()
        if outcome == Outcome.FINISHED:
            _report_score(output, lesson, "after", score)
        output.result |= {
            "run": str(recorder.folder.path),
            "steps": loop.tick_count,
            "weights_sha256": lesson.controller.weights_sha256,
            "clipped_states": lesson.controller.clipped_states,
        }
        code = conclude(output, supervisor, outcome)
        lesson.stops.append(
            (loop.tick_count, supervisor.rig.fault(outcome) or outcome.name.lower())
        )
    finally:
        try:
            recorder.finish(save=outcome != Outcome.DIVERGED)
        finally:
            output.result["dropped_records"] = recorder.dropped_records
            if recorder.dropped_records or recorder.disk_error:
                cause = recorder.disk_error or "the disk fell behind"
                output.warn(f"{recorder.dropped_records:,} records were dropped: {cause}")
    if outcome != Outcome.DIVERGED:
        output.say(f"Saved {loop.tick_count:,} ticks of practice in {recorder.folder.path}")
    return code
