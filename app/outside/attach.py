"""Joins a user's sensor or task to a rig."""

from collections.abc import Iterator
from contextlib import contextmanager

from gibbsarm.controller import BadInputError, Controller
from gibbsarm.controller.checkpoint import Checkpoint
from gibbsarm.controller.loop.piped_sensor import PipedSensor
from gibbsarm.controller.tasks.own_task import OwnTask
from gibbsarm.outside.process import users_process
from gibbsarm.outside.settings import is_python
from gibbsarm.rigs.rig import Rig
from gibbsarm.sim.sensor import SimulatedSensor
from gibbsarm.storage.folder import is_within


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
        "sensor",
        settings.source,
        dimensions=dimensions,
        max_age_s=max_age_s,
        pose_rad=pose_rad,
        real_time=loop.clock.real_time,
    ) as rig.processes["sensor"]:
        fds = rig.processes["sensor"].fds
        loop.sensor = PipedSensor(dimensions, max_age_s, len(pose_rad), loop.clock, fds)
        yield


@contextmanager
def own_task(
    rig: Rig, learned: Checkpoint | None, *, frozen: bool = False
) -> Iterator[tuple[OwnTask, Controller]]:
    """The task that the rig's settings name, and its controller: as learned, or else new."""
    settings, model, guard = rig.settings, rig.settings.model, rig.loop.guard
    pose_rad, sample = guard.state["goal_rad"], [0.0] * settings.sensor.dimensions
    if isinstance(rig.loop.sensor, SimulatedSensor):
        sample = rig.loop.sensor.true_value(pose_rad).tolist()
    elif "sensor" in rig.processes:
        sample = rig.processes["sensor"].news["ready"]["value"]
    with users_process(
        "task",
        settings.own_task,
        joints=[joint.name for joint in model.joints],
        lower_rad=model.lower_rad,
        upper_rad=model.upper_rad,
        seed=[settings.seed, int(learned.arrays["loop/ticks"][0]) if learned else 0, frozen],
        has_geometry=model.has_geometry,
        dimensions=settings.sensor.dimensions,
        first_reading=[pose_rad.tolist(), guard.chain.tip_m(pose_rad).tolist(), sample],
    ) as rig.processes["task"]:
        process = rig.processes["task"]
        low, high, moved = (process.news["ready"][key] for key in ("low", "high", "moved"))
        if learned is None:
            steps = [-1] * len(moved), [1] * len(moved)
            controller = Controller(low, high, *steps, settings.seed, **vars(settings.controller))
        else:
            controller = Controller.from_checkpoint(learned)
            began = [controller.state_low, controller.state_high]
            if moved != learned.part("own task")["moved"].tolist() or not is_within(
                [low, high], began
            ):
                raise BadInputError(
                    "the task's joints must stay as when the run began, and its states within "
                    "the ranges of then: start a new run to change them"
                )
        yield OwnTask(controller, guard, rig.loop.clock, moved, process.fds, frozen), controller
