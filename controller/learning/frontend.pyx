"""The learner as Python sees it: users' numbers are checked, then the work runs without the GIL."""

from cpython.buffer cimport PyBUF_STRIDES, PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from libc.math cimport isfinite
from libc.string cimport memcpy

from gibbsarm.controller.learning.learner cimport Learner
from gibbsarm.controller.learning.memory cimport Transition
from gibbsarm.controller.numerics cimport clamp

import numpy as np

from gibbsarm.controller.errors import BadInputError, DivergedError

# Leaves room in 32-bit weights for sums of rewards.
cdef double MAX_REWARD = 1e12
# Lets an action at the end of its range survive a trip through 32-bit floats.
cdef double ACTION_SLACK = 1e-4

cdef object FLOAT64 = np.dtype(np.float64)
cdef object as_array = np.asarray, empty = np.empty


def as_vector(name, values):
    """Any sequence of numbers, or a lone number, as a 1-D array of floats."""
    try:
        array = as_array(values)
    except ValueError:
        array = as_array(None)
    if array.dtype is not FLOAT64:
        if array.dtype.kind not in "biuf":
            raise BadInputError(f"{name} must be a sequence of numbers, not {values!r:.80}")
        array = array.astype(FLOAT64)
    if array.ndim > 1:
        raise BadInputError(f"{name} must be a flat sequence, not one of shape {array.shape}")
    return array if array.ndim else array.reshape(1)


cdef int read_vector(str name, object values, double[::1] out) except -1:
    cdef Py_buffer given  # a typed memoryview takes several times as long to make
    cdef Py_ssize_t index
    PyObject_GetBuffer(as_vector(name, values), &given, PyBUF_STRIDES)
    try:
        if given.shape[0] != out.shape[0]:
            raise BadInputError(f"{name} must have {out.shape[0]} values, not {given.shape[0]}")
        for index in range(out.shape[0]):
            memcpy(&out[index], <char*>given.buf + index * given.strides[0], sizeof(double))
            if not isfinite(out[index]):
                raise BadInputError(f"{name}[{index}] is {out[index]}: values must be finite")
    finally:
        PyBuffer_Release(&given)
    return 0


cdef double read_reward(object reward) except? -1.0:
    cdef double value
    try:
        value = reward
    except (TypeError, OverflowError):
        raise BadInputError(f"reward must be one number, not {reward!r:.80}") from None
    if not abs(value) <= MAX_REWARD:
        raise BadInputError(f"reward is {value}: it must be finite and within ±{MAX_REWARD:g}")
    return value


cdef class Frontend:
    cdef readonly Learner learner
    cdef readonly object action_values
    cdef const double[:, ::1] values
    cdef double[::1] given_state, given_action
    cdef float[::1] place, next_place, action

    def __init__(self, Learner learner, action_values):
        self.learner = learner
        self.values = self.action_values = action_values
        self.given_state = np.zeros(learner.state_dimensions)
        self.given_action = np.zeros(learner.action_dimensions)
        self.place, self.next_place = np.zeros((2, learner.state_dimensions), np.float32)
        self.action = np.zeros(learner.action_dimensions, np.float32)

    def act(self, state, bint greedy=False, out=None):
        """Choose an action to take and learn from; or if `greedy`, only say the best known."""
        out = self.checked_out(out)
        self.pick(state, greedy)
        if not greedy:
            self.learner.keep_choice(&self.place[0], False)
        return self.chosen_action(out)

    def predict(self, observation, state=None, episode_start=None, bint deterministic=True):
        """As Stable-Baselines3 asks: for one observation or a batch, the actions and None."""
        is_batch = np.ndim(observation) > 1
        rows = observation if is_batch else [observation]
        actions = empty((len(rows), self.action.shape[0]))
        for row, out in zip(rows, actions):
            self.pick(np.ravel(row), deterministic)
            self.chosen_action(out)
        return actions if is_batch else actions[0], None

    def learn(self, state, action, reward, next_state, bint terminated=False):
        """Learn from one transition. A time limit is not a termination."""
        cdef int clipped = self.read_state("state", state, &self.place[0])
        clipped += self.read_state("next_state", next_state, &self.next_place[0])
        self.read_action(action)
        cdef Transition seen = Transition(
            &self.place[0], &self.action[0], 0, &self.next_place[0], terminated
        )
        seen.reward = self.learner.screen.believed(read_reward(reward), terminated)
        with nogil:
            self.learner.progress.clipped_states += clipped
            self.learner.learn(&seen)
        self.refuse_if_diverged()

    def step(self, reward, next_state, bint terminated=False, out=None):
        """Learn from the last action, and choose the next."""
        if not self.learner.progress.has_acted:
            raise BadInputError("step learns from the last action: call act first, without greedy")
        out = self.checked_out(out)
        cdef double checked_reward = read_reward(reward)
        cdef bint clipped = self.read_state("next_state", next_state, &self.next_place[0])
        with nogil:
            self.learner.progress.clipped_states += clipped
            checked_reward = self.learner.screen.believed(checked_reward, terminated)
            self.learner.step(checked_reward, &self.next_place[0], terminated)
        self.refuse_if_diverged()
        return self.chosen_action(out)

    def q(self, state, action):
        """The value that `act` puts on this action."""
        self.read_state("state", state, &self.place[0])
        self.read_action(action)
        self.learner.q.focus(&self.place[0], True)
        return self.learner.baseline() + self.learner.q.value(&self.action[0])

    def check_health(self):
        """Raise `DivergedError` if the weights have diverged."""
        self.refuse_if_diverged()

    cdef int pick(self, object state, bint greedy) except -1:
        cdef bint clipped = self.read_state("state", state, &self.place[0])
        self.refuse_if_diverged()
        with nogil:
            self.learner.progress.clipped_states += clipped
            self.learner.pick(&self.place[0], greedy, &self.learner.no_lean[0])
        return 0

    cdef int refuse_if_diverged(self) except -1:
        if self.learner.progress.diverged:
            raise DivergedError("the weights diverged: lower step_size")
        return 0

    cdef int read_state(self, str name, object state, float* place) except -1:
        read_vector(name, state, self.given_state)
        return self.learner.locate(&self.given_state[0], place)

    cdef int read_action(self, object action) except -1:
        cdef double low, high, level
        cdef int index
        read_vector("action", action, self.given_action)
        for index in range(self.action.shape[0]):
            low, high = self.values[index, 0], self.values[index, self.values.shape[1] - 1]
            level = (self.given_action[index] - low) / (high - low) * 2.0 - 1.0
            if abs(level) > 1.0 + ACTION_SLACK:
                raise BadInputError(
                    f"action[{index}] is {self.given_action[index]:g}, "
                    f"outside its range of {low:g} to {high:g}"
                )
            self.action[index] = clamp(level, -1.0, 1.0)
        return 0

    cdef object checked_out(self, object out):
        if out is None:
            return empty(self.action.shape[0])
        if not (
            isinstance(out, np.ndarray)
            and out.dtype == FLOAT64
            and out.shape == (self.action.shape[0],)
            and out.flags.writeable
        ):
            raise BadInputError(
                f"out must be a writable float64 array of shape ({self.action.shape[0]},)"
            )
        return out

    cdef object chosen_action(self, object out):
        cdef Py_buffer action
        cdef int index
        PyObject_GetBuffer(out, &action, PyBUF_STRIDES | PyBUF_WRITABLE)
        for index in range(action.shape[0]):
            memcpy(
                <char*>action.buf + index * action.strides[0],
                &self.values[index, self.learner.chosen_bins[index]],
                sizeof(double),
            )
        PyBuffer_Release(&action)
        return out
