"""Simulated sensors, which see where the tip really is: a 3-D tracker, and a camera."""

cimport cython
from libc.math cimport pi, sqrt
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy

from gibbsarm.controller.loop.sensor cimport HISTORY, SampleKind, Sensor
from gibbsarm.controller.motion.chain cimport MAX_JOINTS, Chain, Pose
from gibbsarm.controller.motion.geometry cimport Vec, cross, dot, minus, scaled, vec
from gibbsarm.controller.numerics cimport log, random_unit, sine_cosine
from gibbsarm.sim.arm cimport SimulatedArm

import numpy as np

from gibbsarm.controller.numerics import stream_seed

IMAGE_PIXELS = (640, 480)
NEVER = 2**62

# A pinhole camera with a 60° view, in front of the arm and looking down at it. Its place is in
# multiples of the arm's length.
cdef double FOCAL_PIXELS = 554.0
cdef double HALF_WIDTH = IMAGE_PIXELS[0] / 2, HALF_HEIGHT = IMAGE_PIXELS[1] / 2
cdef Vec CAMERA = vec(1.4, 0, 1.6)
cdef Vec AHEAD = vec(-0.6, 0, -0.8), RIGHT = vec(0, 1, 0), DOWN = vec(0.8, 0, -0.6)


@cython.final
cdef class SimulatedSensor(Sensor):
    """`model` is the arm's real shape, which the controller need not know."""

    cdef SimulatedArm arm
    cdef Chain whole, damaged
    cdef bint is_camera
    cdef int delay_ticks, jammed, reversed
    cdef int64_t damage_tick
    cdef double noise, length_m, sag_rad_per_m
    cdef uint64_t[::1] random
    cdef int64_t[::1] ticks
    cdef double[::1] last_whole_rad  # the pose in which the damage struck
    cdef double[:, ::1] views

    def __init__(
        self,
        SimulatedArm arm not None,
        model,
        damage,
        clock,
        seed,
        *,
        is_camera,
        noise,
        delay_s,
        max_age_s,
    ):
        super().__init__(2 if is_camera else 3, max_age_s, arm.joint_count, clock)
        self.arm, self.whole, self.damaged = arm, Chain(model), Chain(damage.reshape(model))
        if self.whole.joint_count != arm.joint_count:
            raise ValueError("the arm and the model have different numbers of joints")
        self.is_camera, self.noise = is_camera, noise
        self.delay_ticks = min(round(delay_s * clock.rate_hz), int(max_age_s * clock.rate_hz))
        self.damage_tick = damage.tick if damage else NEVER
        self.jammed = damage.joint_place("jammed", model)
        self.reversed = damage.joint_place("reversed", model)
        self.length_m = model.length_m
        self.sag_rad_per_m = damage.sag_degrees * pi / 180 / model.length_m
        state = self.state
        self.random = state["random"] = np.array([stream_seed(seed, "sensor")], np.uint64)
        self.ticks = state["ticks"] = np.zeros(1, np.int64)
        self.last_whole_rad = state["last_whole_rad"] = np.array(arm.links_rad)
        self.views = state["views"] = np.zeros((HISTORY, 3))

    def freeze_like(self, saved):
        """Be as damaged as the sensor with this state, if there was one, and stay so."""
        self.damage_tick = 0 if saved and saved["ticks"][0] > self.damage_tick else NEVER
        if saved:
            self.state["last_whole_rad"][:] = saved["last_whole_rad"]

    cdef void place(self, const double* links_rad, Pose* pose) noexcept nogil:
        if self.ticks[0] < self.damage_tick:
            self.whole.place(links_rad, pose)
            pose.points_m[self.damaged.link_count] = pose.points_m[self.whole.link_count]
            return
        cdef double real_rad[MAX_JOINTS]
        cdef Vec lever_m
        cdef int joint
        for joint in range(self.joint_count):
            real_rad[joint] = links_rad[joint]
            if joint == self.jammed:
                real_rad[joint] = self.last_whole_rad[joint]
            if joint == self.reversed:
                real_rad[joint] = -real_rad[joint]
        self.damaged.place(real_rad, pose)
        # Each joint gives in proportion to the torque of a load at the tip.
        for joint in range(self.joint_count):
            lever_m = minus(
                pose.points_m[self.damaged.link_count],
                pose.points_m[self.damaged.joint_points[joint]],
            )
            real_rad[joint] -= self.sag_rad_per_m * cross(pose.axes[joint], lever_m).z
        self.damaged.place(real_rad, pose)

    cdef Vec view(self, const double* links_rad) noexcept nogil:
        cdef Pose pose
        self.place(links_rad, &pose)
        cdef Vec tip = pose.points_m[self.damaged.link_count]
        if not self.is_camera:
            return tip
        tip = minus(scaled(tip, 1.0 / self.length_m), CAMERA)
        cdef double pixels = FOCAL_PIXELS / max(dot(tip, AHEAD), 1e-3)
        return vec(HALF_WIDTH + pixels * dot(tip, RIGHT), HALF_HEIGHT + pixels * dot(tip, DOWN), 0)

    cdef bint is_in_view(self, const double* view) noexcept nogil:
        return not self.is_camera or (
            abs(view[0] - HALF_WIDTH) < HALF_WIDTH and abs(view[1] - HALF_HEIGHT) < HALF_HEIGHT
        )

    cdef double gaussian(self) noexcept nogil:
        """Box and Muller's method."""
        cdef double sine, cosine
        sine_cosine(2.0 * pi * random_unit(&self.random[0]), &sine, &cosine)
        return sine * sqrt(-2.0 * log(1.0 - random_unit(&self.random[0])))

    cdef bint gather(self, const double* joints_rad) noexcept nogil:
        cdef int64_t reading = self.progress.readings - 1
        cdef int place, delay_ticks = min(self.delay_ticks, reading)
        cdef double value[3]
        if self.ticks[0] < self.damage_tick:
            memcpy(&self.last_whole_rad[0], &self.arm.links_rad[0], self.joint_count * 8)
        (<Vec*>&self.views[reading % HISTORY, 0])[0] = self.view(&self.arm.links_rad[0])
        self.ticks[0] += 1
        cdef int row = (reading - delay_ticks) % HISTORY
        for place in range(self.dimensions):
            value[place] = self.views[row, place] + self.noise * self.gaussian()
        cdef bint seen = self.is_in_view(&self.views[row, 0])
        self.accept(SampleKind.SEEN if seen else SampleKind.UNSEEN, self.times_ns[row], value)
        return True

    cdef Vec view_of(self, pose_rad):
        cdef double links_rad[MAX_JOINTS]
        self.whole.copy_angles(pose_rad, links_rad)
        return self.view(links_rad)

    def true_value(self, pose_rad):
        """What it would report in this pose, with no noise and no edge to its view."""
        cdef Vec view = self.view_of(pose_rad)
        return np.array([view.x, view.y, view.z][:self.dimensions])

    def sees(self, pose_rad):
        cdef Vec view = self.view_of(pose_rad)
        return self.is_in_view(&view.x)

    def points_m(self, pose_rad):
        """The arm's real shape in this pose, as `Chain.points_m` gives it."""
        cdef double links_rad[MAX_JOINTS]
        cdef Pose pose
        self.whole.copy_angles(pose_rad, links_rad)
        self.place(links_rad, &pose)
        cdef Chain chain = self.whole if self.ticks[0] < self.damage_tick else self.damaged
        return np.array([(p.x, p.y, p.z) for p in pose.points_m[:chain.link_count + 1]])
