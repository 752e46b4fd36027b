"""What `learn` and `eval` do when the run is on a Gymnasium environment."""

import dataclasses
import itertools
import signal
import time
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from gibbsarm.commands.output import Exit, Output
from gibbsarm.controller import BadInputError, Controller, DivergedError
from gibbsarm.controller.checkpoint import Checkpoint
from gibbsarm.controller.files import write_atomically
from gibbsarm.gym_runs.environment import EnvFailedError, Environment
from gibbsarm.gym_runs.settings import EnvSettings, load_env_settings
from gibbsarm.gym_runs.training import Training, greedy_returns
from gibbsarm.storage.folder import Destination, RunFolder
from gibbsarm.storage.records import RecordFile
from gibbsarm.supervisor import STOP_SIGNALS

SCORED_EPISODES = 20
STEPS_PER_WRITE = 100
COLUMNS = np.dtype([("tick", "<i8"), ("reward", "<f8"), ("terminated", "u1"), ("truncated", "u1")])


def load_run(folder: RunFolder, **options: Any) -> tuple[EnvSettings, Controller, dict[str, Any]]:
    """The settings, the controller, and the rest of what the checkpoint says."""
    folder.check_exists()
    checkpoint = Checkpoint.read(folder.checkpoint_path)
    settings = load_env_settings(folder.settings_path, **options)
    for name, then in checkpoint.description.get("began_with", {"env": None}).items():
        if getattr(settings, name) != then:
            raise BadInputError(
                f"{name} must stay as when {folder.path} began: start a new run to change it"
            )
    return settings, Controller.from_checkpoint(checkpoint), checkpoint.description


@contextmanager
def _failures_as_bad_input() -> Iterator[None]:
    try:
        yield
    except EnvFailedError as error:
        raise BadInputError(f"the environment failed: {error}") from None


def score(
    output: Output, settings: EnvSettings, controller: Controller, episodes: int, label: str = ""
) -> dict[str, float]:
    with _failures_as_bad_input():
        mean = float(np.mean(greedy_returns(settings.env, controller, episodes, settings.seed)))
    output.say(f"{label}mean return {mean:,.4g} over {episodes:,} greedy episodes")
    return {"episodes": episodes, "mean_return": mean}


def learn(output: Output, file: Path | None, where: Destination, options: dict[str, Any]) -> int:
    with ExitStack() as held:
        controller, saved = None, {"tick": 0, "last_tick": 0}
        if where.source:
            held.enter_context(where.source.locked())
            settings, controller, saved = load_run(where.source, **options)
        else:
            settings = load_env_settings(file, **options)
        tick, last_tick = saved["tick"], saved["last_tick"]
        if last_tick <= tick or options["steps"] is not None:
            last_tick = tick + settings.steps
        with _failures_as_bad_input():
            training = Training(settings, controller, tick)
        held.enter_context(closing(training.env))
        controller = training.controller
        output.result["before"] = score(output, settings, controller, SCORED_EPISODES, "Before: ")
        run = _Run(where.folder, settings, training, tick, last_tick)
        with where.prepared(held):
            if not where.source:
                write_atomically(where.folder.settings_path, [settings.to_toml().encode()])
            run.save()
        code = run.practise(output)
    if code == Exit.DONE:
        output.result["after"] = score(output, settings, controller, SCORED_EPISODES, "After:  ")
    return code


@dataclasses.dataclass
class _Run:
    folder: RunFolder
    settings: EnvSettings
    training: Training
    tick: int
    last_tick: int

    def save(self) -> None:
        checkpoint = self.training.controller.checkpoint()
        fixed = ("env", "seed", "state_low", "state_high", "controller")
        began_with = {name: getattr(self.settings, name) for name in fixed}
        checkpoint.description |= {"tick": self.tick, "last_tick": self.last_tick}
        checkpoint.description["began_with"] = began_with
        checkpoint.write(self.folder.checkpoint_path)

    def practise(self, output: Output) -> int:
        signals: list[int] = []

        def on_signal(number: int, frame: FrameType | None) -> None:
            signals.append(number)
            # Only the environment may be cut short: the controller must be left whole.
            callers = (caller.f_code for caller, _ in traceback.walk_stack(frame))
            if len(signals) > 1 and {Environment.step.__code__, Environment.reset.__code__} & {
                *callers
            }:
                raise EnvFailedError("it did not return")

        with ExitStack() as undo:
            for number in STOP_SIGNALS:
                earlier = signal.signal(number, on_signal)
                undo.callback(signal.signal, number, earlier)
            try:
                self._take_steps(output, signals)
                reason, code = "finished", int(Exit.DONE)
                if self.tick < self.last_tick:
                    reason, code = "interrupted", Exit.SIGNAL + signals[0]
            except DivergedError as error:
                output.result["stop_reason"] = "diverged"
                output.fail(f"{error}. The last good checkpoint is kept")
                return Exit.FAULT
            except (EnvFailedError, BadInputError) as error:
                output.fail(f"the environment failed: {error}")
                reason, code = "env_failed", Exit.FAULT
            controller = self.training.controller
            output.result |= {
                "run": str(self.folder.path),
                "steps": self.tick,
                "weights_sha256": controller.weights_sha256,
                "clipped_states": controller.clipped_states,
                "stop_reason": reason,
            }
            self.save()
        output.say(f"Saved {self.tick:,} steps of practice in {self.folder.path}")
        return code

    def _take_steps(self, output: Output, signals: list[int]) -> None:
        first_tick, saved_s, rows = self.tick, time.monotonic(), []
        steps = itertools.islice(self.training.steps(), self.last_tick - first_tick)
        with (
            closing(RecordFile(self.folder, COLUMNS, {"first_tick": first_tick})) as file,
            output.progress("Practising", self.last_tick - first_tick) as show,
        ):
            try:
                for step in steps:
                    rows.append((self.tick, step.reward, step.terminated, step.truncated))
                    self.tick += 1
                    if signals:
                        break
                    if len(rows) == STEPS_PER_WRITE:
                        file.append(np.array(rows, COLUMNS))
                        rows.clear()
                        show(self.tick - first_tick)
                        if time.monotonic() - saved_s > self.settings.checkpoint_seconds:
                            self.save()
                            saved_s = time.monotonic()
            finally:
                file.append(np.array(rows, COLUMNS))
