"""Simulated sensors, which see the truth: a tracker and a camera of the tip, and one of things."""

cimport cython
from libc.math cimport pi, sqrt
from libc.stdint cimport int64_t, uint64_t

from gibbsarm.controller.loop.records cimport MAX_SAMPLE
from gibbsarm.controller.loop.sensor cimport HISTORY, SampleKind, Sensor
from gibbsarm.controller.motion.chain cimport MAX_JOINTS
from gibbsarm.controller.motion.geometry cimport Vec, dot, minus, scaled, vec
from gibbsarm.controller.numerics cimport log, random_unit, sine_cosine
from gibbsarm.sim.world cimport World

import numpy as np

from gibbsarm.controller.numerics import stream_seed

IMAGE_PIXELS = (640, 480)

# A pinhole camera with a 60° view, in front of the arm and looking down at it. Its place is in
# multiples of the arm's length.
cdef double FOCAL_PIXELS = 554.0
cdef double HALF_WIDTH = IMAGE_PIXELS[0] / 2, HALF_HEIGHT = IMAGE_PIXELS[1] / 2
cdef Vec CAMERA = vec(1.4, 0, 1.6)
cdef Vec AHEAD = vec(-0.6, 0, -0.8), RIGHT = vec(0, 1, 0), DOWN = vec(0.8, 0, -0.6)
# A thing's turn is seen as well as two points this far apart are.
cdef double THING_SIZE_M = 0.03


@cython.final
cdef class SimulatedSensor(Sensor):
    cdef readonly World world
    cdef bint is_camera
    cdef int things
    cdef int delay_ticks
    cdef double noise, length_m
    cdef Vec mount_m
    cdef uint64_t[::1] random
    cdef double[:, ::1] views

    def __init__(self, World world not None, clock, seed, settings):
        model = world.shape.model
        super().__init__(settings, len(model.joints), clock)
        self.world, self.is_camera, self.noise = world, settings.source == "camera", settings.noise
        self.delay_ticks = min(
            round(settings.delay_s * clock.rate_hz), int(settings.max_age_s * clock.rate_hz)
        )
        self.follows_tip &= world.shape.jammed < 0  # that joint turns, and moves nothing
        self.length_m = model.length_m
        self.mount_m.x, self.mount_m.y, self.mount_m.z = model.mount_m
        self.random = self.state["random"] = np.array([stream_seed(seed, "sensor")], np.uint64)
        self.views = self.state["views"] = np.zeros((HISTORY, max(self.width, 3)))
        self.things = settings.extras // 3

    cdef Vec view(self, const double* links_rad) noexcept nogil:
        cdef Vec tip = self.world.shape.tip_at(links_rad)
        if not self.is_camera:
            return tip
        tip = minus(scaled(minus(tip, self.mount_m), 1.0 / self.length_m), CAMERA)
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
        cdef double noise
        cdef double value[MAX_SAMPLE]
        (<Vec*>&self.views[reading % HISTORY, 0])[0] = self.view(&self.world.links_rad[0])
        self.world.place_things(&self.views[reading % HISTORY, 0], self.things)
        cdef int row = (reading - delay_ticks) % HISTORY
        for place in range(self.width):
            noise = self.noise / (THING_SIZE_M if self.things and place % 3 == 2 else 1.0)
            value[place] = self.views[row, place] + noise * self.gaussian()
        cdef bint seen = self.is_in_view(&self.views[row, 0])
        self.accept(SampleKind.SEEN if seen else SampleKind.UNSEEN, self.times_ns[row], value)
        return True

    cdef Vec view_of(self, pose_rad):
        cdef double links_rad[MAX_JOINTS]
        self.world.shape.whole.copy_angles(pose_rad, links_rad)
        return self.view(links_rad)

    def true_things(self):
        places = np.zeros((self.things + 1, 3))
        cdef double[:, ::1] rows = places
        self.world.place_things(&rows[0, 0], self.things)
        return places[:self.things]

    def true_value(self, pose_rad):
        """What it would report in this pose, with no noise and no edge to its view."""
        cdef Vec view = self.view_of(pose_rad)
        return np.array([view.x, view.y, view.z][:self.dimensions])

    def sees(self, pose_rad):
        cdef Vec view = self.view_of(pose_rad)
        return self.is_in_view(&view.x)
