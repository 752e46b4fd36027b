"""A test bench: an emulated arm in this process, and gibbsarm driving it from another."""

import json
import time
from collections import namedtuple
from contextlib import contextmanager

import numpy as np
from support import geometry
from support.processes import running, wait_until

from gibbsarm.controller.checkpoint import Checkpoint
from gibbsarm.controller.motion.model import MotionLimits
from gibbsarm.storage.records import History
from gibbsarm.storage.run import Run

RAD_PER_TICK = 2 * np.pi / 4096  # on Feetech and Dynamixel servos
DUTY_CAP_ADDRESSES = {"feetech": 48, "dynamixel": 100}
RAISED_RAD = 0.05
Ended = namedtuple("Ended", "code json errors")


def ended(process):
    printed, errors = process.communicate(timeout=120)
    assert "Traceback" not in errors, errors
    return Ended(process.returncode, json.loads(printed), errors)


class Bench:
    now, sleep, wait_until = map(staticmethod, (time.monotonic, time.sleep, wait_until))

    def __init__(self, arm, folder, calibration="arm.json"):
        self.arm, self.servos, self.folder, self.run = arm, arm.servos, folder, folder / "run"
        self.calibration = arm.write_calibration(folder / calibration)
        self.joints = arm.calibration.servos[: len(arm.model.joints)]
        self.bus, self.tick_rad = arm.calibration.bus, self.joints[0].tick_rad
        self.kind = type(self.servo(0))
        self.start_rad = np.array(arm.pose_rad)

    def servo(self, place):
        return self.servos[self.arm.calibration.ids[place]]

    def command(self, *arguments, **options):
        wiring = "--port", self.arm.port, "--calibration", self.calibration
        return running(*arguments, *wiring, "--json", cwd=self.folder, **options)

    def finish(self, *arguments):
        with self.command(*arguments) as process:
            return ended(process)

    def learn_arguments(self, steps):
        return "learn", "--arm", self.arm.model.name, "--yes", "--steps", steps, "--out", self.run

    def learn(self, *arguments, steps=20):
        return self.finish(*self.learn_arguments(steps), *arguments)

    @contextmanager
    def practising(self, *arguments, steps=10**6, **options):
        """A `learn` that has risen and is under way."""
        with self.command(*self.learn_arguments(steps), *arguments, **options) as process:
            self.wait_until(lambda: process.poll() is not None or self.ticks() >= 5, every=0.02)
            assert process.poll() is None, process.communicate()
            yield process

    def ticks(self):
        return sum(map(len, History.of(Run(self.run)).rows))

    def wait_ticks(self, count):
        enough = self.ticks() + count
        self.wait_until(lambda: self.ticks() >= enough, every=0.05)

    def writes(self, address=None, place=None, since_s=0):
        return [
            write
            for write in self.arm.bus.writes.copy()
            if address in (None, write.address)
            and (place is None or write.id == self.servo(place).id)
            and write.time_s >= since_s
        ]

    def goals(self, place=0, since_s=0):
        return self.writes(self.kind.goal_address, place, since_s)

    def goals_rad(self):
        """Every pose commanded, one a row."""
        return self._angles_rad("value")

    def poses_rad(self):
        """Where the joints were as each of those arrived."""
        return self._angles_rad("position_tick")

    def _angles_rad(self, field):
        columns = [
            [joint.angle_rad(getattr(write, field)) for write in self.goals(place)]
            for place, joint in enumerate(self.joints)
        ]
        return np.array(list(zip(*columns, strict=False)))

    def raised_at(self):
        """The rows of goals_rad that hold the raised pose, give or take its sag."""
        return np.flatnonzero(np.abs(self.goals_rad()).max(axis=1) < RAISED_RAD)

    def torques(self):
        return [servo.torque_on for servo in self.servos.values()]

    def only_read(self):
        sent = {instruction for _, instruction in self.arm.bus.requests.copy()}
        return sent <= self.arm.bus.read_instructions

    def least_gap_m(self, poses_rad, **limits):
        return np.min(geometry.gaps(self.arm.model, MotionLimits(**limits), poses_rad))

    def assert_gentle(self, rate_hz=20):
        """No goal was far from its joint, or from the last goal unless drawn back to its joint."""
        leads_rad = np.abs(self.goals_rad() - self.poses_rad())
        steps_rad = np.abs(np.diff(self.goals_rad(), axis=0))
        assert steps_rad[leads_rad[1:] > 0.04].max(initial=0) <= 1.5 / rate_hz + self.tick_rad
        assert max(leads_rad.max(), steps_rad.max()) < 0.2

    def assert_saved(self, result):
        saved = Checkpoint.read(self.run / "checkpoint.gibbs")
        assert saved.arrays["loop/ticks"][0] == result.json["steps"] > 0

    def assert_fault(self, result, reason):
        assert (result.code, result.json["stop_reason"]) == (3, reason), result.errors
        self.assert_saved(result)

    def assert_parked(self, rest_rad=None):
        rest_rad = self.start_rad if rest_rad is None else rest_rad
        np.testing.assert_allclose(self.arm.pose_rad, rest_rad, atol=0.03)
        assert not any(self.torques())
        self.assert_no_goal_after_torque_off()

    def assert_no_goal_after_torque_off(self):
        writes = self.writes()
        offs = [(w.address, w.value) == (self.kind.torque_address, 0) for w in writes]
        assert all(w.address != self.kind.goal_address for w in writes[np.flatnonzero(offs)[-1] :])

    def assert_sunk(self):
        """The drive was taken away by degrees, where it can be, and then the torque."""
        assert not any(self.torques())
        self.assert_no_goal_after_torque_off()
        if address := DUTY_CAP_ADDRESSES.get(self.bus):
            off_s = self.writes(self.kind.torque_address)[-1].time_s
            caps = [write for write in self.writes(address, place=0) if write.time_s <= off_s]
            ramp = caps[1 : [write.value for write in caps].index(1) + 1]
            assert -20 < np.diff([write.value for write in ramp]).min() < 0
            assert ramp[-1].time_s - ramp[0].time_s > 3

    def assert_holding(self):
        assert all(self.torques())
        assert all(write.value == 1 for write in self.writes(self.kind.torque_address))
        self.sleep(0.3)
        pose_rad = self.arm.pose_rad
        self.sleep(0.1)
        np.testing.assert_allclose(self.arm.pose_rad, pose_rad, atol=0.002)
