"""Joins a user's sensor or task to a rig."""

from collections.abc import Iterator
from contextlib import contextmanager

from gibbsarm.controller import BadInputError, Controller
from gibbsarm.controller.loop.piped_sensor import PipedSensor
from gibbsarm.controller.tasks.own_task import OwnTask
from gibbsarm.outside.process import users_process
from gibbsarm.outside.settings import is_python
from gibbsarm.rigs.rig import Rig


@contextmanager
def outside_sensor(rig: Rig) -> Iterator[None]:
    """Within this, the rig's loop reads the sensor that its settings name, if any."""
    settings, loop = rig.settings.sensor, rig.loop
    if not settings or settings.is_simulated:
        yield
        return
    if not (loop.clock.real_time or is_python(settings.source)):
        raise BadInputError(
            f"sensor {settings.source} is not tracker, camera or FILE.py:NAME, so it must be a "
            "pipe, which needs --port: another program cannot see the simulated arm"
        )
    dimensions, max_age_s = settings.dimensions, settings.max_age_s
    pose_rad = loop.guard.state["goal_rad"].tolist()
    with users_process(
        "sensor", settings.source, dimensions=dimensions, max_age_s=max_age_s, pose_rad=pose_rad
    ) as rig.processes["sensor"]:
        fds = rig.processes["sensor"].fds
        loop.sensor = PipedSensor(dimensions, max_age_s, len(pose_rad), loop.clock, fds)
        yield


@contextmanager
def own_task(
    rig: Rig, controller: Controller | None, first_tick: int = 0, *, frozen: bool = False
) -> Iterator[tuple[OwnTask, Controller]]:
    """The task that the rig's settings name, with this controller or else a new one."""
    settings, model = rig.settings, rig.settings.model
    with users_process(
        "task",
        settings.own_task,
        joints=[joint.name for joint in model.joints],
        lower_rad=model.lower_rad,
        upper_rad=model.upper_rad,
        seed=[settings.seed, first_tick, frozen],
        has_geometry=model.has_geometry,
        dimensions=settings.sensor.dimensions if settings.sensor else 0,
    ) as rig.processes["task"]:
        process = rig.processes["task"]
        low, high, moved = (process.news["ready"][key] for key in ("low", "high", "moved"))
        steps = [1] * len(moved)
        controller = controller or Controller(
            low, high, [-1] * len(moved), steps, settings.seed, **vars(settings.controller)
        )
        ranges = controller.state_low, controller.state_high, controller.action_high
        if [low, high, steps] != [bounds.tolist() for bounds in ranges]:
            raise BadInputError(
                "the task's joints, state_low and state_high must stay as when the run began: "
                "start a new run to change them"
            )
        task = OwnTask(controller, rig.loop.guard, rig.loop.clock, moved, process.fds, frozen)
        yield task, controller
