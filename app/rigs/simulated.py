"""A simulated arm in the loop."""

from typing import Any

from numpy.typing import ArrayLike

from gibbsarm.controller import BadInputError
from gibbsarm.controller.checkpoint import Checkpoint
from gibbsarm.controller.loop.clock import Clock
from gibbsarm.controller.loop.loop import Loop
from gibbsarm.controller.motion.guard import Guard
from gibbsarm.controller.motion.model import ArmModel, MotionLimits
from gibbsarm.controller.motion.routes import Pose
from gibbsarm.controller.tasks.goals import home_pose
from gibbsarm.extras import need_extra
from gibbsarm.findings import Finding
from gibbsarm.firmware_bridge.drivers.driver import CAP_HEADROOM
from gibbsarm.firmware_bridge.drivers.feetech import sts3215_stiffness, sts_top_duty
from gibbsarm.firmware_bridge.kits import GRIPPER_SPAN_RAD
from gibbsarm.rigs.rig import ArmRig
from gibbsarm.settings import RunSettings
from gibbsarm.settings.sensor import OVERHEAD
from gibbsarm.sim.arm import SimulatedArm
from gibbsarm.sim.physics import TOP_DUTY, Physics
from gibbsarm.sim.sensor import SimulatedSensor
from gibbsarm.sim.world import KinematicWorld, World


def physical_world(
    model: ArmModel, start_rad: ArrayLike, rate_hz: float, physics: Physics, limits: MotionLimits
) -> World:
    need_extra("physics", "mujoco")
    from gibbsarm.sim.physical_world import PhysicalWorld

    return PhysicalWorld(model, start_rad, rate_hz, physics, limits)


class SimulatedRig(ArmRig):
    """It starts at rest in its home pose.

    Given a run's checkpoint, the arm is as damaged as it was then, and stays so.
    """

    world: World

    def __init__(
        self, settings: RunSettings, frozen_at: Checkpoint | None = None, clock: Clock | None = None
    ) -> None:
        limits, rate_hz = settings.limits, settings.rate_hz
        home_rad, stiffnesses = home_pose(settings.model, limits), None
        if physics := settings.physics:
            world = physical_world(settings.body, home_rad, rate_hz, physics, limits)
            # The servos get the caps, and the guard the knowledge, that they would over a port.
            top_duty = min(sts_top_duty(limits.torque_share, physics.volts), TOP_DUTY)
            world.servos["top_speed_rad_s"] = CAP_HEADROOM * limits.speed_rad_s
            world.servos["top_acceleration_rad_s2"] = CAP_HEADROOM * limits.acceleration_rad_s2
            world.servos["top_duty"] = top_duty
            stiffnesses = [sts3215_stiffness(physics.gain, physics.volts)] * world.servo_count
        else:
            world = KinematicWorld(
                settings.body, home_rad, rate_hz, settings.servo, settings.damage
            )
        guard = Guard(settings.model, limits, rate_hz, stiffnesses)
        guard.start_at(home_rad, home_rad + guard.sag.sags_rad(home_rad))
        self._arm = SimulatedArm(world)
        super().__init__(settings, Loop(self._arm, guard, clock or Clock(rate_hz)))
        self.loop.monitor.cap_duty(world.servos["top_duty"][0])
        if frozen_at:
            world.shape.freeze_like(frozen_at.part("sensor"))
        # A run may move between kinds of arm, so each kind keeps its state under its own name.
        self.world, self._kind = world, "physical arm" if physics else "simulated arm"
        self._arm_parts = {"guard": guard.state, self._kind: world.state}
        self._arm_parts |= {"sag": guard.sag.state} if physics else {}
        if settings.sensor.is_simulated:
            self.loop.sensor = SimulatedSensor(
                world, self.loop.clock, settings.seed, settings.sensor
            )
            self.parts["sensor"] = self.loop.sensor.state | world.shape.state
        self.parts |= self._arm_parts
        self.jaw_span_rad = GRIPPER_SPAN_RAD if settings.model.jaw else 0.0

    def angles_rad(self) -> tuple[Pose, float]:
        return self._arm.joints_rad(), self._arm.jaw_rad()

    def first_sample(self) -> list[float]:
        if isinstance(sensor := self.loop.sensor, SimulatedSensor):
            tip = sensor.true_value(self.loop.guard.state["goal_rad"])
            return [*tip.tolist(), *sensor.true_things().ravel().tolist()]
        return super().first_sample()

    def restore(self, learned: Checkpoint) -> bool:
        """The arm starts from home again if a new obstacle stands where it stopped."""
        gap_m = self.loop.guard.clearance.gap_m
        is_same = bool(learned.part(self._kind)) and gap_m(learned.part("guard")["goal_rad"]) >= 0
        is_same &= self.settings.sensor.source != OVERHEAD  # the things may have been swapped
        for part, arrays in self.parts.items():
            if is_same if part in self._arm_parts else learned.part(part):
                learned.restore(part, arrays)
        return is_same

    def check_may_follow(self, earlier: list[dict[str, Any]]) -> None:
        if earlier and earlier[-1].get("hardware"):
            raise BadInputError(
                "this run last practised on a real arm, and simulation would overwrite what it "
                "learned there: add --port, or --out to simulate on a copy"
            )

    def summary(self) -> Finding:
        found, stalls = super().summary(), self.loop.monitor.stalls
        if forces_n := self.world.peak_forces_n:
            touched = ", ".join(
                f"{kind} {force:.1f} N" for kind, force in forces_n.items() if force
            )
            line = f"{stalls} stalls. Peak contact: {touched or 'none'}."
            found.add(line, stalls=stalls, peak_forces_n=forces_n)
        return found
