"""A world with gravity, inertia, friction and contacts, in MuJoCo. Its steps take the GIL."""

cimport cython
from libc.math cimport atan2, hypot

from gibbsarm.sim.world cimport Servo, World

import math

import mujoco
import numpy as np

from gibbsarm.sim.physics import DUTY_PER_RAD
from gibbsarm.sim.scene import BLOCK, CUBE, TABLE, build_scene

LONGEST_STEP_S = 0.0025
KINDS = TABLE, "link", BLOCK, CUBE

cdef double FAR_RAD = 100.0
cdef enum:
    LINK = 1
    KIND_COUNT = 4


@cython.final
cdef class PhysicalWorld(World):
    """Every servo is an STS3215. If the model has a jaw, the first spare servo turns it."""

    cdef readonly object scene, data  # MuJoCo's
    cdef object wrench
    cdef tuple present_kinds
    cdef int[::1] kinds  # of what each geom belongs to
    cdef double peaks_n[KIND_COUNT]
    cdef double touches_n[KIND_COUNT]
    cdef int substeps
    cdef double kt, ohms, viscous_nm_s, dry_friction_nm, load_friction
    cdef double[::1] applied_nm, bias_nm, constraints_nm, loads_nm, frictions_nm, wrench_view
    cdef double[:, ::1] stops_rad

    def __init__(self, model, start_rad, double rate_hz, physics, limits):
        super().__init__(model, start_rad, rate_hz)
        self.substeps = math.ceil(self.period_s / LONGEST_STEP_S - 1e-9)
        scene = build_scene(model, limits, physics, self.servo_count, self.period_s / self.substeps)
        self.scene, self.data = scene, mujoco.MjData(scene)
        names = [scene.body(body).name.split()[0] for body in scene.geom_bodyid]
        self.kinds = np.intc([KINDS.index(name) if name in KINDS else LINK for name in names])
        self.present_kinds = KINDS[:3 + bool(physics.cubes)]
        self.wrench_view = self.wrench = np.zeros(6)
        (
            self.kt, self.ohms, self.gain_ratio, _, self.viscous_nm_s, self.dry_friction_nm,
            self.load_friction,
        ) = physics.motor
        self.servos["duty_per_rad"] = physics.gain * DUTY_PER_RAD
        self.servos["volts"] = physics.volts
        self.data.qpos[:self.servo_count] = self.setpoints_rad
        self.links_rad, self.speeds_rad_s = self.data.qpos, self.data.qvel
        self.applied_nm, self.bias_nm = self.data.qfrc_applied, self.data.qfrc_bias
        self.frictions_nm, self.stops_rad = scene.dof_frictionloss, scene.jnt_range
        self.constraints_nm, self.loads_nm = self.data.qfrc_constraint, np.zeros(self.servo_count)
        self.state = {
            "links_rad": self.data.qpos,
            "speeds_rad_s": self.data.qvel,
            "accelerations_rad_s2": self.data.qacc_warmstart,
            "loads_nm": self.loads_nm.base,
            "setpoints_rad": self.setpoints_rad.base,
            "setpoint_steps_rad": self.setpoint_steps_rad.base,
            "duties": self.duties.base,
        }

    cdef void move_joints(self) noexcept nogil:
        with gil:
            for _ in range(self.substeps):
                self.substep()

    cdef void substep(self):
        cdef Servo* servo
        cdef double torque_nm, speed_rad_s
        cdef bint is_powered = False
        cdef int joint
        for joint in range(self.servo_count):
            self.drive(joint, self.period_s / self.substeps)
            servo, speed_rad_s, torque_nm = &self.drives[joint], self.speeds_rad_s[joint], 0.0
            if servo.top_duty:
                torque_nm = self.duties[joint] * servo.volts - self.kt * speed_rad_s
                torque_nm *= self.kt / self.ohms
                is_powered = True
            self.applied_nm[joint] = torque_nm - self.viscous_nm_s * speed_rad_s
            self.frictions_nm[joint] = self.dry_friction_nm + (
                self.load_friction * abs(self.loads_nm[joint] - torque_nm)
            )
            self.stops_rad[joint, 0] = max(servo.low_stop_rad, -FAR_RAD)
            self.stops_rad[joint, 1] = min(servo.high_stop_rad, FAR_RAD)
        mujoco.mj_step(self.scene, self.data)
        for joint in range(self.servo_count):
            self.loads_nm[joint] = -self.bias_nm[joint]
        if self.data.nefc > self.servo_count:
            self.feel_contacts(is_powered)

    cdef void feel_contacts(self, bint is_powered):
        # The joints' own friction comes first among the constraints, and is no load.
        cdef const double[::1] own_nm = self.data.efc_force
        cdef int joint, kind
        for joint in range(self.servo_count):
            self.loads_nm[joint] += self.constraints_nm[joint] - own_nm[joint]
        if is_powered:
            self.add_up_touches()
            for kind in range(KIND_COUNT):
                self.peaks_n[kind] = max(self.peaks_n[kind], self.touches_n[kind])

    cdef void add_up_touches(self):
        """The force between the arm's links and each kind of thing."""
        cdef const int[:, :] pairs = self.data.contact.geom
        cdef const double* force_n = &self.wrench_view[0]
        cdef int contact, first, second
        self.touches_n[:] = [0.0, 0.0, 0.0, 0.0]
        for contact in range(pairs.shape[0]):
            first, second = self.kinds[pairs[contact, 0]], self.kinds[pairs[contact, 1]]
            if first == LINK or second == LINK:
                mujoco.mj_contactForce(self.scene, self.data, contact, self.wrench)
                self.touches_n[second if first == LINK else first] += hypot(
                    hypot(force_n[0], force_n[1]), force_n[2]
                )

    cdef void place_things(self, double* places, int count) noexcept nogil:
        cdef const double* place
        cdef double w, x, y, z
        cdef int thing
        World.place_things(self, places, count)
        for thing in range(min(count, (self.links_rad.shape[0] - self.servo_count) // 7)):
            place = &self.links_rad[self.servo_count + 7 * thing]
            w, x, y, z = place[3], place[4], place[5], place[6]
            places[3 * thing], places[3 * thing + 1] = place[0], place[1]
            places[3 * thing + 2] = atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))

    @property
    def cubes_m(self):
        return self.data.qpos[self.servo_count:].reshape(-1, 7)[:, :3].copy()

    @property
    def forces_n(self):
        self.add_up_touches()
        return dict(zip(self.present_kinds, self.touches_n, strict=False))

    @property
    def peak_forces_n(self):
        return dict(zip(self.present_kinds, self.peaks_n, strict=False))
