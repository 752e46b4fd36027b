"""Turns what a sensor says into samples for the loop. This runs in the sensor's own process."""

import json
import os
import stat
import sys
import time
from collections.abc import Callable, Iterator
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gibbsarm.controller import BadInputError
from gibbsarm.controller.loop.piped_sensor import SAMPLE
from gibbsarm.controller.loop.records import MOST_SAMPLE_NUMBERS
from gibbsarm.controller.loop.sensor import SampleKind
from gibbsarm.settings.sensor import STANDARD_INPUT, SensorSettings

MAX_LINE_BYTES = 4096
MAX_VALUE = 1e9
# Another machine's clock may be this far ahead.
CLOCK_SLACK_S = 0.05


class Sample(NamedTuple):
    kind: SampleKind
    age_s: float = 0.0
    value: tuple[float, ...] = ()
    problem: str = ""

    def packed(self) -> bytes:
        taken_ns = time.monotonic_ns() - self.age_s * 1e9
        unused = MOST_SAMPLE_NUMBERS - len(self.value)
        return SAMPLE.pack(self.kind, taken_ns, *self.value, *[0] * unused)


def _malformed(problem: str) -> Sample:
    return Sample(SampleKind.MALFORMED, problem=problem)


def judge(said: object, sensor: SensorSettings) -> Sample:
    """`said` should be {"t": Unix seconds, "value": numbers, or None for nothing in view}."""
    if not (isinstance(said, dict) and {"t", "value"} <= said.keys()):
        return _malformed(f'a sample must look like {{"t": ..., "value": ...}}, not {said!r:.60}')
    taken_s, now_s = said["t"], time.time()
    if not (isinstance(taken_s, Real) and 0 <= said["t"] <= now_s + CLOCK_SLACK_S):
        return _malformed(f"t must be Unix time in seconds, now {now_s:.2f}, not {taken_s!r:.30}")
    age_s = max(now_s - float(taken_s), 0)
    if said["value"] is None:
        return Sample(SampleKind.UNSEEN, age_s)
    value = _numbers(said["value"])
    if value.shape == (sensor.width,):
        is_unseen = np.isnan(value) & (np.arange(sensor.width) >= sensor.dimensions)
        if all((abs(value) <= MAX_VALUE) | is_unseen):
            return Sample(SampleKind.SEEN, age_s, tuple(value.tolist()))
    return _malformed(
        f"a value must be {sensor.width} finite number{'s' * (sensor.width > 1)}, "
        f"not {said['value']!r:.60}"
    )


def _numbers(said: Any) -> Any:
    """None becomes NaN. What is no number at all leaves nothing."""
    if isinstance(said, list | tuple):
        said = [np.nan if part is None else part for part in said]
    try:
        value = np.atleast_1d(said)
    except ValueError:
        return np.zeros(0)
    return value if value.dtype.kind in "iuf" else np.zeros(0)


def from_function(function: Callable[..., Any], joints_rad: Any, sensor: SensorSettings) -> Sample:
    called_s = time.time()
    said = function(joints_rad)
    return judge(said if isinstance(said, dict) else {"t": called_s, "value": said}, sensor)


def from_lines(sensor: SensorSettings) -> Iterator[Sample]:
    source = sensor.source
    if source == STANDARD_INPUT and os.isatty(0):
        raise BadInputError("the sensor is standard input, but nothing is piped in")
    if source != STANDARD_INPUT and not stat.S_ISFIFO(Path(source).stat().st_mode):
        raise BadInputError(f"{source} is not a pipe: make one with mkfifo, or give FILE.py:NAME")
    with sys.stdin.buffer if source == STANDARD_INPUT else Path(source).open("rb") as pipe:
        while line := pipe.readline(MAX_LINE_BYTES):
            if line.strip():
                try:
                    yield judge(json.loads(line), sensor)
                except (ValueError, RecursionError):
                    yield _malformed(f"a line is not JSON: {line.strip()!r:.60}")
