"""A sensor in another process."""

cimport cython
from libc.stdint cimport int64_t

from gibbsarm.controller.loop.channel cimport Channel, Delivery
from gibbsarm.controller.loop.clock cimport monotonic_ns
from gibbsarm.controller.loop.records cimport MAX_SAMPLE
from gibbsarm.controller.loop.sensor cimport SampleKind, Sensor

import struct

# The sample's kind, when it was taken on the monotonic clock in nanoseconds, and its value.
SAMPLE = struct.Struct(f"{2 + MAX_SAMPLE}d")

cdef int MOST_SAMPLES_A_TICK = 256
cdef int MOST_SAMPLES_IN_A_PIPE = 2048


@cython.final
cdef class PipedSensor(Sensor):
    """Each tick sends the joint angles. Only simulated time waits for a sample in return.

    As in real time, that sample is then used a tick later.
    """

    cdef Channel channel

    def __init__(self, settings, joint_count, clock, fds):
        super().__init__(settings, joint_count, clock)
        self.channel = Channel(*fds, SAMPLE.size // sizeof(double))

    cdef void start(self) noexcept nogil:
        """What piled up while the loop was not running is no fault of the sensor's."""
        for _ in range(MOST_SAMPLES_IN_A_PIPE):
            if self.channel.receive(0) != Delivery.ARRIVED:
                break
        Sensor.start(self)

    cdef bint gather(self, const double* joints_rad) noexcept nogil:
        cdef const double* sample = &self.channel.message[0]
        cdef Delivery delivery
        cdef int64_t taken_ns
        self.channel.send(joints_rad, self.joint_count * sizeof(double))
        if not self.real_time:
            if self.progress.readings > 1:
                taken_ns = self.progress.now_ns - self.period_ns
                self.accept(<SampleKind>sample[0], taken_ns, sample + 2)
            return self.channel.receive(monotonic_ns() + self.patience_ns) == Delivery.ARRIVED
        for _ in range(MOST_SAMPLES_A_TICK):
            delivery = self.channel.receive(0)
            if delivery != Delivery.ARRIVED:
                break
            self.accept(<SampleKind>sample[0], <int64_t>sample[1], sample + 2)
        return delivery != Delivery.HUNG_UP
