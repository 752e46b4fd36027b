"""A real arm, and its moves between rest and work. A session says when to make them."""

import dataclasses
import math
from contextlib import suppress
from typing import Any

import numpy as np

from gibbsarm.controller.errors import HardwareError
from gibbsarm.controller.loop.loop import Loop
from gibbsarm.controller.loop.task import Outcome
from gibbsarm.controller.motion.guard import STOP_MARGIN_RAD, Guard
from gibbsarm.controller.motion.model import MotionLimits
from gibbsarm.controller.motion.rising import Route, find_route, with_room_to_spare
from gibbsarm.controller.motion.routes import Pose
from gibbsarm.controller.tasks.goals import home_pose
from gibbsarm.controller.tasks.transit import Transit
from gibbsarm.findings import Finding
from gibbsarm.firmware_bridge.connection import Connection
from gibbsarm.firmware_bridge.drivers.driver import Inspection
from gibbsarm.firmware_bridge.zeros import MOST_DOUBT_DEGREES, RECALIBRATE
from gibbsarm.rigs.faults import explain, explain_limpness
from gibbsarm.rigs.rig import UNTIL_DONE, ArmRig
from gibbsarm.settings import RunSettings
from gibbsarm.settings.files import PUSH, PUSHED_THINGS_BOX_M

REPLANS = 4
# A resting arm touches the table, and a hand calibration is a few degrees out. More is an error.
DEEPEST_START_M = 0.04
BOX_SLACK_RAD = 0.035
HAND_M = 0.03  # from the middle of the hand to its side


class HardwareRig(ArmRig):
    """Making one plans the way up and back, and moves nothing."""

    goes_on_when_cool = True

    def __init__(
        self, settings: RunSettings, connection: Connection, release_hint: str = ""
    ) -> None:
        self.limits = connection.suited(settings.limits, settings.model)
        self.model = connection.true_to(settings.model)
        guard = Guard(self.model, self.limits, settings.rate_hz, connection.stiffnesses)
        loop = Loop(connection.arm, guard, connection.bus.port.clock(settings.rate_hz))
        super().__init__(dataclasses.replace(settings, limits=self.limits), loop)
        loop.monitor.least_voltage_v = connection.least_voltage_v
        loop.monitor.watches_stalls = not connection.bus.wire.read_only
        loop.monitor.cap_duty(connection.top_duty(self.limits))
        guard.start_at(connection.pose_rad)
        self._check_boxes()
        self.connection, self.release_hint, self.about["hardware"] = connection, release_hint, True
        self.raised_rad = home_pose(with_room_to_spare(self.model), self.limits)
        # An arm that its servos were holding up may be in mid-air, and must not be dropped there.
        self.can_rest = connection.taught_rest_rad is not None or not connection.was_holding
        self._plan(connection.pose_rad)
        self.readings = connection.calibration.readings(self.model)
        self.angles = "measured" if connection.is_measured else "commanded"
        self._limp: list[Inspection] = []
        self._turns_back, self.jaw_span_rad = False, connection.jaw_span_rad(settings.model)
        self._resting_jaw_rad, self._has_reading = connection.jaw_rad, False

    def angles_rad(self) -> tuple[Pose, float]:
        if self._has_reading:
            return super().angles_rad()
        self.connection.check_again()
        return self.connection.pose_rad, self.connection.jaw_rad

    def _check_boxes(self) -> None:
        turntable = self.model.joints[0]
        if self.limits.keep_out and math.degrees(turntable.doubt_rad) > MOST_DOUBT_DEGREES:
            raise HardwareError(
                f"the zero of {turntable.name} is too much in doubt to keep the arm out of a "
                f"keep_out box: {RECALIBRATE}"
            )

    def _plan(self, start_rad: Pose) -> None:
        rest_rad = self.connection.taught_rest_rad
        self._way_up = self._route_up(start_rad, "its present pose")
        self._way_down = (
            None if rest_rad is None else self._route_up(rest_rad, "its rest pose").poses[::-1]
        )

    def _route_up(self, start_rad: Pose, name: str) -> Route:
        if self.model.is_boxed:
            self._check_in_box(start_rad, name)
            return Route([start_rad, self.raised_rad])
        points_m = self.loop.guard.chain.points_m(start_rad)[self.model.mount_frame + 1 :]
        depth_m = self.limits.table_under(self.model) - points_m[:, 2].min()
        if depth_m > DEEPEST_START_M:
            raise HardwareError(
                f"in {name} the arm would be {depth_m * 1000:.0f} mm under the table: "
                "the calibration, --arm or table_z_m is wrong"
            )
        route = find_route(
            self.model, self._limits_at_rest(start_rad, name), start_rad, self.raised_rad
        )
        if route is None:
            raise HardwareError(
                f"there is no safe way to raise the arm from {name}: "
                "shut the gripper, and move the limp arm clear of itself and of keep-out boxes"
            )
        return route

    def _limits_at_rest(self, pose_rad: Pose, name: str) -> MotionLimits:
        """An arm that came down on its thing could not park, and would have to sink."""
        if self.settings.own_task != PUSH:
            return self.limits
        box_m = np.reshape(PUSHED_THINGS_BOX_M, (2, 3))
        points_m = self.loop.guard.chain.points_m(pose_rad)
        if (np.abs(points_m.clip(*box_m) - points_m) < HAND_M).all(axis=1).any():
            raise HardwareError(
                f"in {name} the arm lies where it may leave the thing that it pushes: turn the "
                "limp arm's base a quarter turn to one side, and teach that if it has a rest pose"
            )
        keep_out = (*self.limits.keep_out, PUSHED_THINGS_BOX_M)
        return dataclasses.replace(self.limits, keep_out=keep_out)

    def _check_in_box(self, pose_rad: Pose, name: str) -> None:
        """The working limits lie a margin inside the box, and a resting joint may sag past it."""
        slack_rad = STOP_MARGIN_RAD + BOX_SLACK_RAD
        for joint, angle_rad in zip(self.model.joints, pose_rad, strict=True):
            if not joint.lower_rad - slack_rad <= angle_rad <= joint.upper_rad + slack_rad:
                raise HardwareError(
                    f"in {name}, {joint.name} is outside the safe box, where no move is known to "
                    "be safe: put the arm in its rest pose, with torque off"
                )

    @property
    def first_move(self) -> str:
        turns_rad = np.abs(self.raised_rad - self._way_up.poses[0])
        joint = self.model.joints[int(turns_rad.argmax())].name
        turn = math.degrees(turns_rad.max())
        if turn < 1:
            return f"The arm will start work where it is. {self.ending}"
        return f"The arm will rise slowly, {joint} turning {turn:.0f}°. {self.ending}"

    @property
    def ending(self) -> str:
        if not (self.connection.is_measured or self.connection.was_holding):
            return "Put it in its rest pose first: with no feedback, the servos will jump there."
        if not self.can_rest:
            return "Its torque is on, so it may be in mid-air: it will come back and keep holding."
        if self._way_down:
            return "It will end in its taught rest pose, and go limp."
        return "It will come back to where it is now and go limp, so it must be at rest."

    def run(self, task: Any, ticks: int = UNTIL_DONE) -> Outcome:
        if self.connection.arm.engaged:
            self.connection.set_watchdog(armed=True)
        return self.loop.run(task, ticks)

    def diagnose(self, outcome: Outcome) -> Outcome:
        """A limp servo may show as silence, a stall or a flag."""
        with suppress(HardwareError):
            self._limp = self.connection.limp_servos()
        return Outcome.TORQUE_LOST if self._limp else outcome

    def _go_up(self, route: Route | None) -> tuple[Outcome, list[Pose]]:
        """Follow a route to the raised pose. Also returns the poses actually passed."""
        guard, monitor = self.loop.guard, self.loop.monitor
        outcome, stalls, passed = Outcome.BLOCKED, monitor.stalls, list[Pose]()
        for _ in range(REPLANS):
            if route is None:
                break
            transit = Transit(guard, route.poses[1:], self.settings.rate_hz, route.unfolding)
            try:
                outcome = self.run(transit)
            finally:
                guard.is_unfolding = False
            passed += route.poses[: transit.next_pose + 1]
            if outcome != Outcome.BLOCKED or monitor.stalls != stalls:
                break
            # Nothing was hit. A load holds the joints off their goals, so the guard wants room.
            goal_rad = guard.state["goal_rad"]
            sag_rad = monitor.latest["joints_rad"][: guard.joint_count] - goal_rad
            route = find_route(guard.model, self.limits, goal_rad, self.raised_rad, sag_rad)
        return outcome, passed

    def rise(self) -> Outcome:
        self.connection.check_again()
        was_resting = not self.connection.was_holding
        guard, pose_rad = self.loop.guard, self.connection.pose_rad
        self.model = self.connection.true_to(self.settings.model)
        guard.reshape(self.model)
        self._plan(pose_rad)
        self._resting_jaw_rad = self.connection.jaw_rad
        guard.start_at(*self.connection.engage(self.limits, guard.sag.sags_rad(pose_rad)))
        outcome, passed = self._go_up(self._way_up)
        self._has_reading = True
        # Stopped on the way up, the arm goes straight back rather than finish the rise first.
        self._turns_back = outcome != Outcome.FINISHED and (was_resting or not self._way_down)
        if self._turns_back or not self._way_down:
            self._way_down = passed[::-1]
        return outcome

    def park(self) -> Outcome:
        guard = self.loop.guard
        if self.loop.snapshot:
            self.loop.snapshot.is_urgent = True
        if not self._turns_back:
            route = find_route(guard.model, self.limits, guard.state["goal_rad"], self.raised_rad)
            if (outcome := self._go_up(route)[0]) != Outcome.FINISHED:
                return outcome
            if (outcome := self._restore_jaw()) != Outcome.FINISHED:
                return outcome
        way_down = self._way_down or []
        guard.allow_retrace([*way_down, guard.state["goal_rad"]])
        transit = Transit(guard, way_down, self.settings.rate_hz)
        try:
            outcome = self.run(transit)
            return self._set_down() if outcome == Outcome.FINISHED and self.can_rest else outcome
        finally:
            guard.allow_retrace(None)
            # If it is stopped, parking again goes on from there.
            self._way_down, self._turns_back = way_down[transit.next_pose :], True

    def _restore_jaw(self) -> Outcome:
        """The way down was cleared for the jaw as it was at rest. But nothing may be dropped."""
        if self.holds_something or not self.loop.guard.jaw.is_driven:
            return Outcome.FINISHED
        return self.grip(self._resting_jaw_rad)

    def _set_down(self) -> Outcome:
        """Each command becomes the resting angle itself, where it asks for no torque."""
        guard, monitor = self.loop.guard, self.loop.monitor
        guard.is_setting_down, monitor.watches_stalls = True, False
        try:
            return self.run(Transit(guard, [], self.settings.rate_hz))
        finally:
            guard.is_setting_down, monitor.watches_stalls = False, True

    def explain(self, outcome: Outcome) -> str | None:
        if outcome == Outcome.TORQUE_LOST and self._limp:
            return explain_limpness(self._limp)
        flags = self.connection.bus.describe_error(self.loop.monitor.latest["fault_bits"])
        return explain(outcome, self.loop, self.processes, flags)

    def summary(self) -> Finding:
        found, timing, monitor = super().summary(), self.loop.timing, self.loop.monitor
        found.add(angles=self.angles, bad_replies=monitor.bad_replies, stalls=monitor.stalls)
        for part in ("late", "bus", "compute"):
            found.figures[f"worst_{part}_us"] = timing[f"worst_{part}_ns"] / 1000
        if timing["ticks"]:
            found.add(
                "{overruns:,} overruns, {bad_replies:,} bad replies, {stalls} stalls. Worst "
                "wake-up {worst_late_us:,.0f} µs, bus {worst_bus_us:,.0f} µs, compute "
                "{worst_compute_us:,.0f} µs.".format(**found.figures)
            )
        torques = self.connection.torques()
        states = set(torques.values())
        torque = "holding" if states == {"on"} else "off" if states == {"off"} else "partial"
        found.add(torque="unknown" if "unknown" in states else torque, servo_torque=torques)
        found.add(limp_servos=[each.id for each in self._limp])
        if states != {"off"}:
            each = ", ".join(f"{servo_id} {state}" for servo_id, state in torques.items())
            now = "The arm is holding, with torque on" if torque == "holding" else f"Torque: {each}"
            found.add(f"{now}. Support it, then run: {self.release_hint}")
            found.add(self.connection.bus.holding_advice)
        return found
