"""`gibbsarm learn`."""

import dataclasses
import importlib.util
import shlex
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from gibbsarm.commands.output import Exit, Output, json_option
from gibbsarm.controller import BadInputError
from gibbsarm.controller.loop.task import Outcome
from gibbsarm.controller.tasks.settings import reach_controller
from gibbsarm.runs.folder import RunFolder
from gibbsarm.runs.lesson import Lesson
from gibbsarm.settings import load_settings
from gibbsarm.sim.arm import SERVO_KINDS
from gibbsarm.simulation import Score, simulated_loop
from gibbsarm.supervisor import Supervisor


@click.command()
@click.argument("file", required=False, type=Path, metavar="[FILE.toml]")
@click.option("--arm", metavar="NAME|ARM.urdf", help="so101 (default), open-manipulator-x or URDF.")
@click.option("--tip", metavar="LINK", help="The last link, if the URDF branches.")
@click.option("--steps", type=int, metavar="N", help="Practise for this many ticks.")
@click.option("--minutes", type=float, metavar="M", help="Practise for this long (default 2).")
@click.option("--seed", type=int, metavar="S", help="The same seed learns the same (default 0).")
@click.option("--servo", type=click.Choice(SERVO_KINDS), help="Simulated servos (realistic).")
@click.option("--rate", "rate_hz", type=float, metavar="HZ", help="Ticks a second (default 20).")
@click.option("--out", type=Path, metavar="RUN", help="A new run folder (default runs/1, 2...).")
@click.option(
    "--resume", type=Path, metavar="RUN", help="Continue a run; with --out, a copy of it."
)
@json_option
@click.pass_obj
def learn(
    output: Output, /, file: Path | None, out: Path | None, resume: Path | None, **options: Any
) -> int:
    """Learn to reach, by practice."""
    if resume and file:
        raise BadInputError(f"--resume takes its settings from {RunFolder(resume).settings_path}")
    source = RunFolder(resume) if resume else None
    in_place = source and (out is None or out.resolve() == source.path.resolve())
    folder = source if source and in_place else RunFolder.unused(out)
    with ExitStack() as held:
        if source:
            held.enter_context(source.locked())
        lesson = _resumed(source, options) if source else _fresh(file, options)
        _report_score(output, "before", lesson.score())
        supervisor = Supervisor(lesson.loop)
        held.enter_context(supervisor.catching_signals())
        if not in_place:
            if source:
                folder.copy_from(source)
            else:
                folder.create(lesson.settings)
            held.enter_context(folder.locked())
        outcome = _practise(output, lesson, supervisor, folder)

    ticks = lesson.loop.tick_count
    if outcome == Outcome.DIVERGED:
        output.fail(
            f"the weights diverged at tick {ticks:,}: start again with a lower step_size under "
            f"[controller]. {folder.checkpoint_path} holds the last good checkpoint"
        )
        return Exit.FAULT
    output.say(f"Saved {ticks:,} ticks of practice in {folder.path}")
    if outcome == Outcome.INTERRUPTED:
        output.say(f"Continue with: gibbsarm learn --resume {shlex.quote(str(folder.path))}")
        return Exit.SIGNAL + supervisor.signal_number
    if importlib.util.find_spec("matplotlib"):
        from gibbsarm.runs.picture import draw_lesson

        draw_lesson(lesson, folder.picture_path)
        output.say(f"Picture: {folder.picture_path}")
    return Exit.DONE


def _fresh(file: Path | None, options: dict[str, Any]) -> Lesson:
    settings = load_settings(file, **options)
    controller = reach_controller(settings.model, settings.controller, settings.seed)
    return Lesson(settings, controller, simulated_loop(settings))


def _resumed(source: RunFolder, options: dict[str, Any]) -> Lesson:
    settings, controller, checkpoint = source.load(**options)
    lesson = Lesson(settings, controller, simulated_loop(settings))
    lesson.resume(checkpoint, finish_first=options["steps"] is None and options["minutes"] is None)
    return lesson


def _report_score(output: Output, when: str, score: Score) -> None:
    output.result[when] = dataclasses.asdict(score)
    output.say(f"{when.capitalize() + ':':7} {score}")


def _practise(output: Output, lesson: Lesson, supervisor: Supervisor, folder: RunFolder) -> Outcome:
    loop, first_tick = lesson.loop, lesson.loop.tick_count
    recorder = lesson.recorder(folder)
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
            _report_score(output, "after", score)
    finally:
        output.result |= {
            "run": str(folder.path),
            "steps": loop.tick_count,
            "weights_sha256": lesson.controller.weights_sha256,
            "overruns": loop.overruns,
            "clipped_states": lesson.controller.clipped_states,
            "stop_reason": outcome.name.lower(),
        }
        recorder.finish(save=outcome != Outcome.DIVERGED)
        output.result["dropped_records"] = recorder.dropped_records
    if recorder.dropped_records or recorder.disk_error:
        cause = recorder.disk_error or "the disk fell behind"
        output.warn(f"{recorder.dropped_records:,} records were dropped: {cause}")
    return outcome
