"""A user's task. Another process turns readings into states and rewards; the learner stays here.

Each decision starts with a question, and the arm holds until the answer comes.
"""

cimport cython
from libc.math cimport isnan
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from gibbsarm.controller.loop.channel cimport Delivery
from gibbsarm.controller.loop.clock cimport monotonic_ns
from gibbsarm.controller.loop.records cimport Event
from gibbsarm.controller.motion.guard cimport REFUSALS, Guard
from gibbsarm.controller.numerics cimport clamp

import struct

import numpy as np

from gibbsarm.controller.loop.channel import PATIENCE_SECONDS
from gibbsarm.controller.steering.pace import Pace

# On the way to an episode's start, a joint slows down this many full steps from it.
cdef double BRAKING_DECISIONS = 3
cdef double LEAST_STEP = 0.25  # of a full one


QUESTION = struct.Struct(f"{sizeof(Question) // sizeof(double)}d")

# An answer holds these, then the state, then what is particular to its kind of task.
cdef enum:
    REWARD
    IS_REWARDED  # the last move was the learner's, within an episode
    ENDING  # 1 if the task is done, and -1 if the move failed
    IS_BETWEEN_EPISODES
    STATE


cdef class OwnTask(Task):
    """A frozen task does not learn. Answers have `rest` more numbers after the state."""

    def __init__(
        self, controller, Guard guard not None, Clock clock not None, fds, is_frozen, int rest
    ):
        self.learner, self.chain, self.clock = controller.learner, guard.chain, clock
        self.is_frozen, self.episodes_left = is_frozen, -1
        self.patience_ns = PATIENCE_SECONDS * 10**9
        self.channel = Channel(*fds, STATE + self.learner.state_dimensions + rest)
        self.state = {"ticks": np.zeros(1, np.int64), "last_reward": np.full(1, np.nan)}
        self.ticks, self.last_reward = self.state["ticks"], self.state["last_reward"]
        self.places = np.zeros((2, self.learner.state_dimensions), np.float32)
        self.action, self.step_made = np.zeros((2, self.learner.action_dimensions), np.float32)
        self.lesson = Transition(
            &self.places[0, 0], &self.step_made[0], 0, &self.places[1, 0], False
        )

    cdef void choose(
        self, Record* record, const double* goals_rad, bint unbroken, double* wanted_rad
    ) noexcept nogil:
        Task.choose(self, record, goals_rad, unbroken, wanted_rad)
        (<Vec*>record.tip)[0] = self.chain.tip_at(record.joints_rad)
        self.ticks[0] += 1
        self.has_lesson = False
        record.events |= Event.BETWEEN_EPISODES * (not self.is_in_episode)
        if not unbroken or record.events & Event.NO_SAMPLE:
            self.move_is_whole, self.answer_is_stale, self.ticks_left = False, self.has_asked, 0
        if record.events & Event.NO_SAMPLE:
            self.may_be_blamed = False
            return
        if self.ticks_left == 0:
            if not self.has_asked:
                self.ask(record)
            if not self.hear(record):
                return
            self.decide(record)
        self.ticks_left -= 1
        self.step(record, wanted_rad)

    cdef void ask(self, const Record* record) noexcept nogil:
        cdef Question* question = &self.question
        question.seconds = (self.ticks[0] - 1) / self.clock.rate_hz
        question.has_stalled, self.has_stalled = self.has_stalled, False
        question.tip_m = (<Vec*>record.tip)[0]
        memcpy(question.sample, record.sample, sizeof(question.sample))
        memcpy(question.joints_rad, record.joints_rad, sizeof(question.joints_rad))
        self.look_back(record)
        self.channel.send(question, sizeof(Question))
        self.has_asked, self.answer_is_stale, self.asked_ns = True, False, monotonic_ns()

    cdef bint hear(self, Record* record) noexcept nogil:
        """Real time waits until the middle of the tick at most."""
        cdef int64_t given_up_ns = self.asked_ns + self.patience_ns
        cdef Delivery delivery = self.channel.receive(
            record.due_ns + self.clock.period_ns // 2 if self.clock.real_time else given_up_ns
        )
        if delivery == Delivery.ARRIVED:
            self.has_asked = False
            return not self.answer_is_stale
        self.late_ticks += 1
        record.events |= Event.TASK_LATE
        if delivery == Delivery.HUNG_UP:
            self.outcome = Outcome.TASK_FAILED
        elif monotonic_ns() >= given_up_ns or not self.clock.real_time:
            self.outcome = Outcome.TASK_HUNG
        return False

    cdef void decide(self, Record* record) noexcept nogil:
        cdef const double* answer = &self.channel.message[0]
        if answer[IS_REWARDED]:
            record.events |= Event.REWARDED
            record.reward, self.lesson.terminated = answer[REWARD], answer[ENDING] > 0.0
            record.events |= Event.ARRIVED * self.lesson.terminated
            self.lesson.reward = self.shaped(record.reward, self.lesson.terminated) - self.step_cost
            # An episode's first reward has none before it, so its change is mostly noise.
            self.has_lesson = self.move_is_whole and not self.is_frozen and (
                self.was_rewarded or self.lesson.terminated
            )
        elif answer[ENDING] < 0.0 and self.may_be_blamed:  # as bad as getting nowhere for ever
            self.lesson.reward = -self.step_cost * self.learner.horizon
            self.lesson.terminated, self.has_lesson = True, not self.is_frozen
        self.was_rewarded = answer[IS_REWARDED] != 0.0
        memcpy(&self.places[0, 0], &self.places[1, 0], self.places.strides[0])
        if self.learner.locate(answer + STATE, &self.places[1, 0]):
            self.learner.progress.clipped_states += 1
        self.episodes_left -= self.is_in_episode and answer[IS_BETWEEN_EPISODES] != 0.0
        if self.episodes_left == 0:
            self.outcome = Outcome.FINISHED
        self.may_be_blamed = self.is_in_episode = not answer[IS_BETWEEN_EPISODES]
        if self.is_in_episode:
            self.learner.choose(&self.places[1, 0], self.is_frozen, &self.learner.no_lean[0])
            memcpy(&self.action[0], &self.learner.last_action[0], self.action.shape[0] * 4)
        self.set_off(answer + STATE + self.learner.state_dimensions)
        self.move_is_whole, self.ticks_left = True, self.ticks_per_decision

    cdef double shaped(self, double reward, bint terminated) noexcept nogil:
        """The change in reward, which shows one step's effect far better than the reward does.

        This is potential-based shaping, so the best policy stays the same. The potential is what
        the last reward would add up to, and all is scaled down by the horizon.
        """
        reward = self.learner.screen.believed(reward, terminated)
        cdef double before = reward if isnan(self.last_reward[0]) else self.last_reward[0]
        self.last_reward[0] = reward
        return (reward / self.learner.horizon if terminated else reward) - before

    cdef Outcome after_stall(self) noexcept nogil:
        """The episode ends, rather than press on whatever is in the way again."""
        self.has_stalled = True
        return Outcome.RUNNING

    cdef Outcome learn(self, Record* record) noexcept nogil:
        self.was_refused |= record.events & REFUSALS != 0
        if self.has_lesson:
            self.learner.learn(&self.lesson)
            record.td_error = self.learner.td_error
        return Outcome.DIVERGED if self.learner.progress.diverged else self.outcome

    cdef void look_back(self, const Record* record) noexcept nogil:
        pass

    cdef void set_off(self, const double* rest) noexcept nogil:
        pass

    cdef void step(self, Record* record, double* wanted_rad) noexcept nogil:
        pass


@cython.final
cdef class JointTask(OwnTask):
    """`moved` lists the joint that each action dimension turns.

    An answer ends with how far each is from the next episode's start.
    """

    cdef int[::1] moved
    cdef double tick_step_rad, decision_step_rad
    cdef double[::1] last_pose_rad

    def __init__(self, controller, Guard guard not None, clock, fds, is_frozen, moved):
        super().__init__(controller, guard, clock, fds, is_frozen, len(moved))
        joints = set(moved) & set(range(guard.joint_count))
        if not len(joints) == len(moved) == self.learner.action_dimensions:
            raise ValueError("the controller was not made for these joints")
        self.moved = self.state["moved"] = np.array(moved, np.intc)
        self.ticks_per_decision, self.tick_step_rad, _ = Pace.under(guard, self.clock.rate_hz)
        self.last_pose_rad = np.zeros(len(moved))
        self.decision_step_rad = self.ticks_per_decision * self.tick_step_rad

    cdef void look_back(self, const Record* record) noexcept nogil:
        """As in reaching, lessons use the step that was made, and as far as a sensor has seen."""
        cdef const double* pose_rad = &record.joints_rad[0]
        cdef double angle_rad, largest = 0.0
        cdef int dimension
        if record.sample_age_ns:
            pose_rad = &record.sample_joints_rad[0]
        for dimension in range(self.moved.shape[0]):
            angle_rad = pose_rad[self.moved[dimension]]
            self.step_made[dimension] = clamp(
                (angle_rad - self.last_pose_rad[dimension]) / self.decision_step_rad, -1, 1
            )
            self.last_pose_rad[dimension] = angle_rad
            largest = max(largest, abs(self.step_made[dimension]))
        # A step that the guard refused never happened, and says nothing of standing still.
        self.move_is_whole &= not (self.was_refused and largest < LEAST_STEP)
        self.was_refused = False

    cdef void set_off(self, const double* left_rad) noexcept nogil:
        cdef int dimension
        for dimension in range(0 if self.is_in_episode else self.action.shape[0]):
            self.action[dimension] = clamp(
                left_rad[dimension] / (BRAKING_DECISIONS * self.decision_step_rad), -1, 1
            )

    cdef void step(self, Record* record, double* wanted_rad) noexcept nogil:
        cdef int dimension, joint
        for dimension in range(self.moved.shape[0]):
            joint = self.moved[dimension]
            record.action[joint] = self.action[dimension]
            wanted_rad[joint] += record.action[joint] * self.tick_step_rad
