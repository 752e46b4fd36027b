"""A run's folder: its settings, checkpoint and records. See docs/formats.md."""

import dataclasses
import fcntl
import itertools
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from gibbsarm.controller import BadInputError, Controller
from gibbsarm.controller.checkpoint import Checkpoint
from gibbsarm.controller.files import UNFINISHED, write_atomically
from gibbsarm.settings import RunSettings, load_settings
from gibbsarm.sim.builtin_arms import BUILT_IN_ARMS


def is_within(inner: ArrayLike, outer: ArrayLike) -> bool:
    """Each is a row of lows, and a row of highs."""
    return np.shape(inner) == np.shape(outer) and bool(
        (np.clip(inner, *np.array(outer)) == inner).all()
    )


class RunFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.settings_path = self.path / "settings.toml"
        self.checkpoint_path = self.path / "checkpoint.gibbs"
        self.records_path = self.path / "records"
        self.picture_path = self.path / "learning.png"

    @classmethod
    def unused(cls, path: Path | None) -> Self:
        """A place for a new run: `path`, or else the first free number under runs/."""
        if path is None:
            numbered = (Path("runs", str(number)) for number in itertools.count(1))
            return cls(next(free for free in numbered if not free.exists()))
        if path.exists() and (not path.is_dir() or any(path.iterdir())):
            raise BadInputError(
                f"{path} already exists, and a run never overwrites anything: "
                "choose another --out, or continue a run with --resume"
            )
        return cls(path)

    @contextmanager
    def emptied_on_error(self) -> Iterator[None]:
        """For setting up a new folder, so that a failure leaves no half-made run in the way."""
        self.path.mkdir(parents=True, exist_ok=True)
        self.records_path.mkdir()  # fails if another run got here first
        try:
            yield
        except OSError:
            shutil.rmtree(self.records_path)
            for path in filter(Path.is_file, list(self.path.iterdir())):
                path.unlink()
            raise

    def create(self, settings: RunSettings) -> None:
        for name in ("arm", "simulated_arm"):
            if (arm := getattr(settings, name)) and arm not in BUILT_IN_ARMS:
                copy = "arm.toml" if name == "arm" and settings.arm_is_box else "arm.urdf"
                write_atomically(self.path / copy, [Path(arm).read_bytes()])
                settings = dataclasses.replace(settings, **dict[str, Any]({name: copy}))
        write_atomically(self.settings_path, [settings.to_toml().encode()])

    def copy_from(self, other: "RunFolder") -> None:
        # Contents only: a copy of a read-only run must be writable.
        for source in filter(Path.is_file, sorted(other.path.rglob("*"))):
            copy = self.path / source.relative_to(other.path)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)

    def check_exists(self) -> None:
        for needed in (self.settings_path, self.checkpoint_path):
            if not needed.is_file():
                raise BadInputError(f"{self.path} is not a run folder: it has no {needed.name}")

    def load(self, **options: object) -> tuple[RunSettings, Controller, Checkpoint]:
        """The settings as the folder has them now, with options on top, and what was learned."""
        self.check_exists()
        settings = load_settings(self.settings_path, **options)
        checkpoint = Checkpoint.read(self.checkpoint_path)
        controller = Controller.from_checkpoint(checkpoint)
        model, own = settings.model, load_settings(self.settings_path)
        sensor_dimensions = checkpoint.description.get("sensor_dimensions", 0)
        fixed: list[tuple[str, object, object]] = [
            ("task", settings.reaches, not checkpoint.part("own task")),
            ("sensor's dimensions", settings.sensor.dimensions, sensor_dimensions),
            ("seed", settings.seed, controller.seed),
            ("[controller] settings", settings.controller, controller.settings),
        ]
        if settings.arm_is_box and own.arm_is_box:
            names = [[joint.name for joint in each.joints] for each in (model, own.model)]
            fixed.append(("arm", names[0], names[1]))
        else:
            fixed.append(("arm", model, own.model))
        if settings.reaches and not checkpoint.part("own task"):
            joints = len(controller.action_low)
            began = [
                controller.state_low[:joints].tolist(),
                controller.state_high[:joints].tolist(),
            ]
            limits = [model.lower_rad, model.upper_rad]
            # A box may shrink, since one of its corners may turn out unsafe.
            has_shrunk = settings.arm_is_box and is_within(limits, began)
            fixed.append(("arm", began if has_shrunk else limits, began))
        for name, now, then in fixed:
            if now != then:
                raise BadInputError(
                    f"the {name} must stay as when {self.path} began: start a new run to change it"
                )
        return settings, controller, checkpoint

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other learners out of the folder."""
        descriptor = os.open(self.path, os.O_RDONLY)
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise BadInputError(f"another gibbsarm is learning in {self.path}") from None
            for leftover in self.path.glob(UNFINISHED):
                with suppress(PermissionError):
                    leftover.unlink()
            yield
        finally:
            os.close(descriptor)


class Destination:
    """Where `learn` writes: a new folder, the run that it resumes, or a copy of that run."""

    def __init__(self, out: Path | None, resume: Path | None) -> None:
        self.source = source = RunFolder(resume) if resume else None
        in_place = source and (out is None or out.resolve() == source.path.resolve())
        self.folder = source if source and in_place else RunFolder.unused(out)
        if resume and not in_place and self.folder.path.resolve().is_relative_to(resume.resolve()):
            raise BadInputError(f"{self.folder.path} is inside the run that it would copy")

    @contextmanager
    def prepared(self, held: ExitStack) -> Iterator[None]:
        """For the first writes. The caller has locked the source; this locks a new folder."""
        if self.folder is self.source:
            yield
            return
        with self.folder.emptied_on_error():
            if self.source:
                self.folder.copy_from(self.source)
            held.enter_context(self.folder.locked())
            yield
