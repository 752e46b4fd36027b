"""A run's folder, and the only code that knows the names in it. See docs/formats.md."""

import fcntl
import itertools
import math
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import numpy as np

from gibbsarm.controller import BadInputError
from gibbsarm.controller.checkpoint import Checkpoint
from gibbsarm.controller.files import UNFINISHED, write_atomically
from gibbsarm.settings.files import ARM_KEYS, Values, read_values, toml_text, with_sources
from gibbsarm.settings.sensor import is_python
from gibbsarm.sim.builtin_arms import BUILT_IN_ARMS

# The next checkpoint may be a little longer than the last.
RESERVE_SLACK_BYTES = 2**16


def tick_of(checkpoint: Checkpoint) -> int:
    return int(checkpoint.arrays["loop/ticks"][0])


class Run:
    """Each stretch of practice has a number, with its records and the checkpoint that began it."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.settings_path = self.path / "settings.toml"
        self.picture_path = self.path / "learning.png"
        self.report_path, self.csv_path = self.path / "report.html", self.path / "records.csv"
        self._checkpoint_path, self._records = self.path / "checkpoint.gibbs", self.path / "records"
        self._reserve_path = self.path / ".reserve.part"

    @classmethod
    def unused(cls, path: Path | None, apart_from: "Run | None" = None) -> Self:
        """A place for a new run: `path`, or else the first free number under runs/."""
        numbered = (Path("runs", str(number)) for number in itertools.count(1))
        path = path or next(free for free in numbered if not free.exists())
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise BadInputError(
                f"{path} already exists, and a run never overwrites anything: "
                "name another folder, or continue that run with `gibbsarm learn --resume`"
            )
        if apart_from and path.resolve().is_relative_to(apart_from.path.resolve()):
            raise BadInputError(f"{path} is inside the run that it would copy")
        return cls(path)

    def stretch_numbers(self) -> list[int]:
        stems = (path.stem for path in self._records.glob("*.ticks") if path.stat().st_size)
        return sorted(int(stem) for stem in stems if stem.isdecimal())

    def records_path(self, stretch: int) -> Path:
        return self._records / f"{stretch:04}.ticks"

    def start_path(self, stretch: int) -> Path:
        return self.records_path(stretch).with_suffix(".start")

    def _check_has(self, *paths: Path) -> None:
        for needed in (path for path in paths if not path.is_file()):
            raise BadInputError(f"{self.path} is not a run folder: it has no {needed.name}")

    def learned(self) -> Checkpoint:
        self._check_has(self.settings_path, self._checkpoint_path)
        try:
            checkpoint = Checkpoint.read(self._checkpoint_path)
        except BadInputError as error:
            raise BadInputError(f"{error}. `gibbsarm rewind` lists any earlier ones") from None
        if "tick" in checkpoint.description:  # where environments' runs had it until 0.4.0
            checkpoint.arrays["loop/ticks"] = np.array([checkpoint.description.pop("tick")])
        return checkpoint

    def save(self, checkpoint: Checkpoint) -> None:
        """Then set aside room for the next, so that a disk that fills cannot refuse it."""
        self._reserve_path.unlink(missing_ok=True)
        checkpoint.write(self._checkpoint_path)
        size = self._checkpoint_path.stat().st_size + RESERVE_SLACK_BYTES
        with suppress(OSError), self._reserve_path.open("wb") as reserve:
            os.posix_fallocate(reserve.fileno(), 0, size)

    def begin_stretch(self, start: Checkpoint) -> int:
        number = max(self.stretch_numbers(), default=0) + 1
        self._records.mkdir(exist_ok=True)
        start.write(self.start_path(number))
        return number

    @contextmanager
    def being_made(
        self, values: Values, original: "Run | None" = None, before_stretch: int | None = None
    ) -> Iterator[None]:
        """Make the folder: with these settings, or as a copy, whole or up to a stretch.

        A failure within leaves no half-made run in the way.
        """
        self._records.mkdir(parents=True)  # fails if another run got here first
        try:
            self._write_settings(read_values(original.settings_path) if original else values)
            for path in original._records.glob("[0-9]*.*") if original else ():
                if path.stem.isdecimal() and int(path.stem) < (before_stretch or math.inf):
                    shutil.copyfile(path, self._records / path.name)  # writable, even if it was not
            yield
        except OSError:
            shutil.rmtree(self._records)
            for path in filter(Path.is_file, list(self.path.iterdir())):
                path.unlink()
            raise

    def _write_settings(self, values: Values) -> None:
        values = with_sources(values, self._as_stored)
        for name in ARM_KEYS:
            if (arm := values.get(name)) and arm not in BUILT_IN_ARMS:
                values[name] = name + (".toml" if arm.lower().endswith(".toml") else ".urdf")
                write_atomically(self.path / values[name], [Path(arm).read_bytes()])
        write_atomically(self.settings_path, [toml_text(values).encode()])

    def _as_stored(self, source: str) -> str:
        """Within one project, a file is found from the run, so that a copy finds its own."""
        project, run, file = (Path(each).resolve() for each in (".", self.path, source))
        is_near = run.is_relative_to(project) and file.is_relative_to(project)
        return os.path.relpath(file, run) if is_near and is_python(source) else str(file)

    def beginnings(self) -> list[dict[str, Any]]:
        """Of the stretches that can be gone back to."""
        self._check_has(self.settings_path)
        found = []
        for number in self.stretch_numbers():
            with suppress(BadInputError, OSError):
                start = Checkpoint.read(self.start_path(number))
                _, score = [(0, None), *start.description["curve"]][-1]
                found.append({"stretch": number, "tick": tick_of(start), "success_rate": None})
                found[-1][start.description.get("curve_figure", "success_rate")] = score
        return found

    def rewound(self, stretch: int, out: Path | None) -> "Run":
        """A new run, as this one was when that stretch began."""
        if not self.start_path(stretch).is_file():
            raise BadInputError(
                f"{self.path} has no checkpoint from the start of stretch {stretch}"
            )
        start, copy = Checkpoint.read(self.start_path(stretch)), Run.unused(out, apart_from=self)
        with copy.being_made({}, self, stretch):
            start.write(copy._checkpoint_path)
        return copy

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other learners out of the folder."""
        self._check_has(self.settings_path)
        descriptor = os.open(self.path, os.O_RDONLY)
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise BadInputError(f"another gibbsarm is learning in {self.path}") from None
            try:
                yield
            finally:
                for leftover in self.path.rglob(UNFINISHED):
                    with suppress(OSError):
                        leftover.unlink()
        finally:
            os.close(descriptor)
