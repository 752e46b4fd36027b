"""The program that runs a user's sensor or task, so that no hang or crash can reach the loop."""

import importlib.util
import json
import os
import pickle
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from gibbsarm.controller import BadInputError
from gibbsarm.controller.loop.channel import PATIENCE_SECONDS
from gibbsarm.controller.tasks.own_task import QUESTION
from gibbsarm.outside import samples
from gibbsarm.outside.joint_tasks import JointInterpreter
from gibbsarm.outside.push import Push
from gibbsarm.outside.tasks import Floats, FollowReward, Question
from gibbsarm.outside.tip_tasks import TipInterpreter
from gibbsarm.settings.files import PUSH
from gibbsarm.settings.sensor import WEBCAM, SensorSettings, is_python

# A sensor may start with a few lines of chatter or stale samples.
MOST_BAD_FIRST_SAMPLES = 100


def _from_webcam(sensor: SensorSettings) -> Iterator[samples.Sample]:
    from gibbsarm.outside.webcam import sightings  # which needs OpenCV

    return (samples.judge(said, sensor) for said in sightings(sensor))


class Child:
    def __init__(self, brief: dict[str, Any]) -> None:
        self._brief, self._source = brief, brief["source"]
        self._questions_fd, self._answers_fd, self._news_fd = brief["fds"]
        os.set_blocking(self._news_fd, False)

    def run(self) -> None:
        # SIGALRM ends a hung process even if gibbsarm was killed, and so cannot.
        signal.alarm(2 * self._brief["start_seconds"])
        try:
            {"task": self._serve_task, "sensor": self._serve_sensor}[self._brief["role"]]()
        except BaseException as error:
            self._tell(failure=self._describe(error))

    def _tell(self, **news: object) -> None:
        with suppress(OSError):
            os.write(self._news_fd, json.dumps(news).encode() + b"\n")

    def _describe(self, error: BaseException) -> str:
        """One line, with the last place in the user's file."""
        path = self._source.rpartition(":")[0]
        frames = traceback.extract_tb(error.__traceback__)
        places = [f"{Path(path).name} line {f.lineno}: " for f in frames if f.filename == path]
        kind = "" if isinstance(error, BadInputError) else f"{type(error).__name__}: "
        return f"{''.join(places[-1:])}{kind}{error}"[:500]

    def _load(self) -> Any:
        path, _, name = self._source.rpartition(":")
        if not (path.endswith(".py") and name.isidentifier()):
            raise BadInputError(f"give it as FILE.py:NAME, not {self._source}")
        spec = importlib.util.spec_from_file_location("users_code", path)
        if not (spec and spec.loader and Path(path).is_file()):
            raise BadInputError(
                f"there is no file {path}; --{self._brief['role']} can name another"
            )
        sys.path.insert(0, str(Path(path).parent))
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        if not callable(getattr(module, name, None)):
            raise BadInputError(f"{path} has no function or class called {name}")
        return getattr(module, name)

    def _questions(self, size: int) -> Iterator[bytes]:
        """The newest each time: a slow sensor skips those that it had no time for."""
        signal.alarm(0)
        while waiting := os.read(self._questions_fd, size * 1024):
            signal.alarm(2 * PATIENCE_SECONDS)
            yield waiting[-size:]
            signal.alarm(0)

    def _serve_task(self) -> None:
        built_in = {"": FollowReward, PUSH: Push}
        kind = built_in.get(self._source) or self._load()
        interpreter = (TipInterpreter if hasattr(kind, "tip_steps") else JointInterpreter)(
            kind, self._brief["stage"]
        )
        interpreter.try_out()
        self._tell(ready=interpreter.shape)
        questions = self._questions(QUESTION.size)

        def exchange(answer: Floats | None) -> Question:
            if answer is not None:
                os.write(self._answers_fd, answer.tobytes())
            return Question.unpacked(next(questions, b"") or sys.exit())

        interpreter.serve(exchange)

    def _serve_sensor(self) -> None:
        """It is ready once it has given one sound sample, so that no arm moves for a dead one."""
        sensor, pose_rad = (
            self._brief["settings"],
            np.array(self._brief["pose_rad"]),
        )
        if is_python(self._source):
            function = self._load()
            # The first call may be slow, while a camera wakes up.
            tries = (samples.from_function(function, pose_rad, sensor) for _ in range(3))
            self._await_sound_sample(tries)
            poses_rad = (np.frombuffer(asked).copy() for asked in self._questions(pose_rad.nbytes))
            self._forward(samples.from_function(function, pose, sensor) for pose in poses_rad)
        else:
            stream = _from_webcam(sensor) if self._source == WEBCAM else samples.from_lines(sensor)
            self._await_sound_sample(stream)
            signal.alarm(0)
            self._forward(stream)
            raise BadInputError("its pipe was closed")

    def _await_sound_sample(self, stream: Iterator[samples.Sample]) -> None:
        problem = "its pipe was closed"
        for _, sample in zip(range(MOST_BAD_FIRST_SAMPLES), stream, strict=False):
            is_late = self._brief["real_time"] and sample.age_s > self._brief["settings"].max_age_s
            if not (sample.problem or is_late):
                return self._tell(ready={"value": sample.value})
            problem = sample.problem or (
                f"its samples are {sample.age_s:,.2f} s old, past max_age_s: check that t is "
                "Unix time in seconds, that each line is flushed, or that the function is quick"
            )
            self._tell(problem=problem)
        raise BadInputError(problem)

    def _forward(self, stream: Iterator[samples.Sample]) -> None:
        # While the loop is not reading, samples are dropped rather than left to go stale.
        os.set_blocking(self._answers_fd, False)
        problem = ""
        for sample in stream:
            if sample.problem and not problem:
                self._tell(problem=sample.problem)
            problem = sample.problem
            with suppress(BlockingIOError):
                os.write(self._answers_fd, sample.packed())


if __name__ == "__main__":
    with os.fdopen(int(sys.argv[1]), "rb") as letter:
        brief = pickle.load(letter)
    Child(brief).run()
