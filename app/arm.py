"""`gibbsarm.Arm`: an arm that Python can put to work. docs/python.md is its manual."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from gibbsarm.controller import checks
from gibbsarm.controller.errors import ArmFault, BadInputError, HardwareError
from gibbsarm.controller.loop.task import Outcome
from gibbsarm.controller.motion.routes import Pose
from gibbsarm.controller.steering.aim import Aim
from gibbsarm.controller.steering.planner import listed
from gibbsarm.rigs.arm_session import open_session
from gibbsarm.rigs.pilot import Arrival, Pilot
from gibbsarm.rigs.program import Program
from gibbsarm.rigs.streaming import Streaming
from gibbsarm.rigs.wiring import Venue, Wiring
from gibbsarm.settings import RunSettings, load_settings
from gibbsarm.settings.arm import SECTIONS
from gibbsarm.settings.files import field_names
from gibbsarm.sim.world import World
from gibbsarm.skills.fitting import FitReport, Fitting
from gibbsarm.skills.practise import practise_in
from gibbsarm.skills.skill import Skill

Place = str | os.PathLike[str]
Direction = str | ArrayLike | None

AFTER_STOP_SECONDS = 0.3


def _path(name: str, given: Any) -> Path | None:
    if not isinstance(given, str | os.PathLike | None):
        raise BadInputError(f"{name} must be a name or a path, not {given!r:.60}")
    return None if given is None else Path(given)


def _settings(file: Place | None, arm: Place | None, options: dict[str, Any]) -> RunSettings:
    if isinstance(options.get("task"), str):
        options["own_task"] = options.pop("task")
    for name, kind in SECTIONS.items():
        for key in options.keys() & set(field_names(kind)):
            raise BadInputError(f"{key} goes inside {name}: give {name}={{{key!r}: ...}}")
    settings = load_settings(_path("settings", file), arm=_path("arm", arm) and str(arm), **options)
    settings.check_new()
    return settings


class Arm:
    """Make one with `simulate` or `connect`. Calls from several threads take their turns."""

    def __init__(self, settings: RunSettings, wiring: Wiring) -> None:
        self._held, self._turn, self._stops = ExitStack(), threading.RLock(), 0
        self._heard = threading.local()  # how many of the stops each thread knows of
        self._program, self._streaming = Program(self.close), list[Streaming]()
        try:
            self._rig = self._held.enter_context(Venue(wiring, self._program).open_rig(settings))
        except HardwareError as error:
            raise ArmFault(str(error)) from None
        self._session = open_session(self._rig, self._program)
        self._pilot, self._settings = Pilot(self._session, self._rig), settings
        self._has_begun = self._is_closed = False
        self._held.enter_context(self._program)

    @classmethod
    def simulate(
        cls,
        arm: Place | None = None,
        physics: bool | dict[str, Any] | None = None,
        seed: int | None = None,
        *,
        settings: Place | None = None,
        **options: Any,
    ) -> Self:
        """By default a kinematic SO-101. Options are the keys of a `settings` file."""
        return cls(_settings(settings, arm, options | {"physics": physics, "seed": seed}), Wiring())

    @classmethod
    def connect(
        cls,
        port: Place,
        calibration: Place | None = None,
        lerobot_id: str | None = None,
        arm: Place | None = None,
        *,
        bus: str | None = None,
        baud: int | None = None,
        settings: Place | None = None,
        **options: Any,
    ) -> Self:
        """Checks a real arm. It rises on entry, or at the first call that needs it to."""
        if options.keys() & {"physics", "servo"}:
            raise BadInputError("physics and servo are for Arm.simulate")
        given = _settings(settings, arm, options | {"physics": False})
        if (calibration is None) == (lerobot_id is None) and not given.arm_is_box:
            raise BadInputError("give one of calibration=FILE and lerobot_id=NAME")
        device, path = (
            checks.text("port", _path("port", port) and str(port)),
            _path("calibration", calibration),
        )
        return cls(given, Wiring(device, path, lerobot_id, bus, baud))

    def __enter__(self) -> Self:
        try:
            with self._working():
                self._pilot.rise()
        except BaseException as error:
            self.__exit__(type(error))
            raise
        return self

    def __exit__(self, error: object = None, *_: object) -> None:
        """Raises ArmFault for a fault that no call has yet told of."""
        if error or self._program.is_exiting:
            self.stop()
        with self._turn:
            if self._is_closed:
                return
            self._is_closed = True
            with self._held:
                if not self._has_begun:
                    return
                try:
                    with suppress(ArmFault):
                        self._end_stream()
                finally:
                    self._session.__exit__(error)
        ending = self._session.ending
        if (torque := ending.summary.figures.get("torque", "off")) != "off":
            self._program.warn(" ".join(ending.summary.lines[-2:]))
        if ending.fault and not error:
            raise ArmFault(f"{ending.fault}. Torque is {torque}", ending.outcome.name.lower())

    def close(self) -> None:
        """Park, and go limp."""
        self.__exit__()

    @contextmanager
    def _turn_taken(self) -> Iterator[None]:
        with self._turn:
            if self._is_closed:
                raise BadInputError("the arm is closed: make a new one")
            try:
                if self._has_begun and self._session.is_ending:
                    self._pilot.insist(Outcome.INTERRUPTED)
                yield
            except BaseException as error:
                if not isinstance(error, BadInputError):
                    self._after_trouble(error)
                raise

    def _after_trouble(self, error: BaseException) -> None:
        if isinstance(error, ArmFault) and error.reason == "interrupted":
            self._heard.stops = self._stops
        if self._has_begun and self._session.is_ending:
            self.__exit__(error)
        else:
            self._drop_stream()

    @contextmanager
    def _working(self, *, goes_on_following: bool = False) -> Iterator[None]:
        """A stop that falls between a thread's calls must end its work too, so the next raises."""
        stops = vars(self._heard).setdefault("stops", self._stops)
        with self._turn_taken():
            if not self._has_begun:
                self._session.__enter__()
                self._has_begun = True
            if was_cancelled := self._session.is_cancelled:
                self._drop_stream()
                self._session.cancel(False)
            if stops != self._stops:
                if was_cancelled:
                    self._session.cancel()
                raise ArmFault("the arm was stopped", "interrupted")
            if was_cancelled:
                self._pilot.wait(AFTER_STOP_SECONDS)
            if not goes_on_following:
                self._end_stream()
            self._catch_up()
            yield

    def _catch_up(self) -> None:
        for streaming in self._streaming:
            streaming.catch_up()

    def _end_stream(self) -> None:
        while self._streaming:
            self._streaming.pop().end()

    def _drop_stream(self) -> None:
        if self._streaming:
            self._session.cancel()
            with suppress(ArmFault):
                self._end_stream()

    def _angles_rad(self) -> tuple[Pose, float]:
        if self._pilot.has_risen and not (self._is_closed or self._session.is_ending):
            if self._rig.can_wait and self._streaming and not self._session.is_cancelled:
                with self._turn_taken():
                    self._catch_up()
            return self._rig.angles_rad()
        with self._turn_taken():
            return self._rig.angles_rad()

    @property
    def joint_names(self) -> list[str]:
        return [joint.name for joint in self._settings.model.joints]

    @property
    def joints_rad(self) -> Pose:
        """From base to tip, as measured now."""
        return self._angles_rad()[0]

    @property
    def tip_m(self) -> Pose:
        """By the model, from the measured angles."""
        return self._pilot.hanging.tip_m(self.joints_rad)

    @property
    def gripper(self) -> float | None:
        """From 0, shut, to 1, open. None if the arm has no jaw that can be driven."""
        jaw_rad, span_rad = self._angles_rad()[1], self._rig.jaw_span_rad
        return min(max(jaw_rad / span_rad, 0.0), 1.0) if span_rad else None

    @property
    def world(self) -> World | None:
        """The truth of a simulation: its `tip_m`, `cubes_m` and `peak_forces_n`."""
        return self._rig.world

    def move_to(
        self,
        point: ArrayLike,
        pointing: Direction = None,
        straight: bool = False,
        *,
        facing: Direction = None,
    ) -> Arrival:
        """By geometry. The tool is `pointing` one way, with its jaw opening toward `facing`."""
        aim = Aim.checked(point, pointing, facing)
        if not isinstance(straight, bool | np.bool_):
            raise BadInputError(f"straight must be True or False, not {straight!r}")
        with self._working():
            return _insisted(self._pilot.move_to(aim, straight=straight), listed(aim.point_m))

    def move_joints(self, angles: ArrayLike) -> Arrival:
        names = self.joint_names
        pose_rad = checks.vector(f"the angles of {', '.join(names)}", angles, len(names))
        with self._working():
            return _insisted(self._pilot.move_joints(np.array(pose_rad)), "the pose")

    def follow(
        self, point: ArrayLike, pointing: Direction = None, *, facing: Direction = None
    ) -> None:
        """Head for this point in place of the last, and return at once."""
        aim = Aim.checked(point, pointing, facing)
        with self._working(goes_on_following=True):
            if not self._streaming:
                self._pilot.planner.next_in_stream(aim, *[self._pilot.pose_rad] * 2)
                self._pilot.rise()
                self._streaming.append(Streaming(self._pilot))
            self._streaming[0].head_for(aim)

    def wait(self, seconds: float) -> None:
        """Let the arm's time pass, which in simulation takes none of yours."""
        seconds = checks.number("seconds", seconds, 0, 1e6)
        with self._working(goes_on_following=True):
            self._pilot.rise()
            (self._streaming[0] if self._streaming else self._pilot).wait(seconds)

    def stop(self) -> None:
        """Hold where it is. Each other thread's present or next move raises ArmFault."""
        self._heard.stops = self._stops = self._stops + 1
        if self._has_begun:
            self._session.cancel()

    def grip(self, opening: float) -> bool:
        """From 0, shut, to 1, open. Returns whether it has closed on something."""
        opening = checks.number("the opening", opening, 0, 1)
        with self._working():
            return self._pilot.grip(opening)

    def look(self) -> Pose | None:
        """The sensor's median over half a second, or None if it does not see the tip."""
        if not (width := self._settings.sensor.width):
            raise BadInputError("there is no sensor to look with: give sensor=...")
        with self._working():
            samples = self._pilot.look()["sample"][:, :width]
        was_seen = np.isfinite(samples).any(axis=0)
        medians = np.nanmedian(np.where(was_seen, samples, 0), axis=0) if len(samples) else None
        return None if medians is None else np.where(was_seen, medians, np.nan)

    def table_point(self, pixel: ArrayLike, height_m: float = 0.0) -> Pose:
        """Where a thing is that the fitted camera sees at this pixel, this high above the table."""
        model = self._settings.model
        if not (model.fit and model.fit.eye.lens):
            raise BadInputError("the arm's model has no camera: fit one, and use that model")
        z_m = self._pilot.guard.limits.table_under(model) + checks.number(
            "height_m", height_m, -1, 2
        )
        most = 2.2 * max(model.fit.eye.lens[1:3])  # the picture's middle is near its lens's
        return model.fit.eye.point_m(
            checks.numbers("a pixel that was seen", pixel, 2, -1, most), z_m
        )

    def fit(
        self,
        seconds: float | None = None,
        out: Place = "fitted.urdf",
        *,
        like: Place | None = None,
        keep_tip: bool = False,
    ) -> FitReport:
        """Write a model from what the sensor sees. This arm goes on with the one that it had."""
        path, drawn = _path("out", out) or Path(), str(_path("like", like) or "")
        fitting = Fitting(self._settings, path, seconds, drawn, keep_tip)
        with self._working():
            seen = fitting.survey(self._pilot)
        return fitting.conclude(self._rig, seen)

    def learn(
        self,
        task: str = "reach",
        minutes: float | None = None,
        out: Place | None = None,
        **options: Any,
    ) -> Skill[Any]:
        """Practise "reach", "push" or "FILE.py:NAME". Options are those of a settings file."""
        with self._working():
            path = _path("out", out)
            return practise_in(self._pilot, self._settings, task, path, minutes=minutes, **options)

    def perform(self, skill: Skill[Any], goal: ArrayLike | None = None, **options: Any) -> Any:
        """Reaching takes a goal, and returns an Arrival. Your own task gives its mean reward."""
        if not isinstance(skill, Skill):
            raise BadInputError(f"skill must be from Arm.learn or Skill.load, not {skill!r:.60}")
        with self._working():
            done = skill.perform(self._pilot, goal, **options)
            if isinstance(done, Arrival):
                _insisted(
                    done,
                    "the goal",
                    is_sensed=skill.settings.sensor.dimensions > 0 and not skill.settings.own_task,
                )
            return done


def _insisted(arrival: Arrival, goal: str, is_sensed: bool = False) -> Arrival:
    if arrival.why_missed:
        by = f"{arrival.error_m:.3g}" if is_sensed else f"{arrival.error_m * 1000:.0f} mm"
        raise ArmFault(f"missed {goal} by {by}: {arrival.why_missed}", "missed")
    return arrival
