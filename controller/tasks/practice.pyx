"""Practice: chase one goal after another, and learn from every move.

Lessons use the step that the joints were measured to make, not the one asked for, so lag, play
and the guard add no noise. In hindsight a move also shows what it would have done for any other
target, so old moves are replayed under targets made up afresh. Some are replayed backward:
gravity and friction make an arm move more readily one way than the other, but geometry does not.
"""

from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from gibbsarm.controller.learning.memory cimport Transition
from gibbsarm.controller.loop.records cimport Event, Record
from gibbsarm.controller.loop.task cimport Outcome
from gibbsarm.controller.motion.chain cimport MAX_JOINTS
from gibbsarm.controller.motion.geometry cimport Vec, length, minus, plus, scaled
from gibbsarm.controller.numerics cimport random_below, random_between, random_unit
from gibbsarm.controller.steering.learned cimport AXES
from gibbsarm.controller.tasks.reaching cimport as_vec

import numpy as np

from gibbsarm.controller.numerics import stream_seed

PROGRESS = np.dtype([
    ("random", "u8"),
    ("target", "i8"),
    ("decisions_on_target", "i8"),
    ("ticks_since_decision", "i8"),
    ("move_is_whole", "i8"),
    ("moves_seen", "i8"),
])

# Moves smaller than this share of a full step are mostly encoder rounding.
cdef double LEAST_MOVE = 0.1
# Time for one goal, under the default limits.
PATIENCE_SECONDS = 4.0


cdef class Practice(Reaching):
    def __init__(self, controller, guard, settings, rate_hz, *arguments):
        super().__init__(controller, guard, settings, rate_hz, *arguments)
        self.hindsight_updates = settings.hindsight_updates
        self.reversed_share = settings.reversed_share
        self.patience_decisions = round(
            PATIENCE_SECONDS * self.steering.slowness * rate_hz / self.steering.ticks_per_decision
        )
        move_shape = (2, self.joint_count + AXES)
        state = self.state = {"progress": np.zeros(1, PROGRESS)}
        self.latest_move = state["latest_move"] = np.zeros(move_shape)
        self.moves = state["moves"] = np.zeros((settings.hindsight_moves, *move_shape))
        cdef Progress[::1] progress = state["progress"]
        self.progress = &progress[0]
        self.progress.random = stream_seed(controller.seed, "hindsight")

    cdef void choose(
        self, Record* record, const double* goals_rad, bint unbroken, double* wanted_rad
    ) noexcept nogil:
        cdef Progress* progress = self.progress
        progress.move_is_whole &= unbroken
        self.has_lesson = False
        if not self.find_tip(record, goals_rad, wanted_rad):
            progress.move_is_whole, progress.ticks_since_decision = False, 0
            if record.events & Event.OUT_OF_VIEW:
                progress.decisions_on_target = self.patience_decisions
            return
        self.measure(record, progress.target % self.targets.shape[0])
        cdef Record foreseen = self.foresee(record, goals_rad)
        if progress.ticks_since_decision == 0:
            self.finish_move(record)
            progress.decisions_on_target += 1
            if foreseen.error < self.tolerance:
                record.events |= Event.ARRIVED
            if record.events & Event.ARRIVED or (
                progress.decisions_on_target > self.patience_decisions
            ):
                self.next_target()
                progress.decisions_on_target = 0
                self.measure(record, progress.target % self.targets.shape[0])
                foreseen = self.foresee(record, goals_rad)
            self.decide(&foreseen, False)
        progress.ticks_since_decision += 1
        progress.ticks_since_decision %= self.steering.ticks_per_decision
        self.follow_decision(record, &foreseen, goals_rad, wanted_rad)

    cdef void next_target(self) noexcept nogil:
        self.progress.target += 1

    cdef void finish_move(self, const Record* record) noexcept nogil:
        cdef double* after = &self.latest_move[1, 0]
        memcpy(&self.latest_move[0, 0], after, self.latest_move.strides[0])
        memcpy(after, record.sample_joints_rad, self.joint_count * sizeof(double))
        memcpy(after + self.joint_count, record.tip, sizeof(record.tip))
        self.has_lesson = self.progress.move_is_whole
        self.lesson_target = as_vec(record.target)
        self.progress.move_is_whole = True

    cdef Outcome learn(self, Record* record) noexcept nogil:
        if not self.has_lesson:
            return Outcome.RUNNING
        cdef const double* move = &self.latest_move[0, 0]
        cdef const double* old
        cdef double size
        cdef double backward[2 * (MAX_JOINTS + AXES)]
        cdef int place, row = self.joint_count + AXES
        if self.move_size(move) >= LEAST_MOVE:
            self.remember(move)
        cdef int stored = min(self.progress.moves_seen, self.moves.shape[0])
        for _ in range(self.hindsight_updates if stored else 0):
            old = &self.moves[random_below(&self.progress.random, stored), 0, 0]
            if self.reversed_share and random_unit(&self.progress.random) < self.reversed_share:
                for place in range(row):
                    backward[place], backward[row + place] = old[row + place], old[place]
                old = backward
            size = self.move_size(old)
            self.teach(old, size, self.made_up_target(old, size), False)
        record.reward = self.teach(move, self.move_size(move), self.lesson_target, True)
        record.td_error = self.steering.learner.td_error
        return Outcome.DIVERGED if self.steering.learner.progress.diverged else Outcome.RUNNING

    cdef void remember(self, const double* move) noexcept nogil:
        cdef int row = self.progress.moves_seen % self.moves.shape[0]
        memcpy(&self.moves[row, 0, 0], move, self.moves.strides[0])
        self.progress.moves_seen += 1

    cdef Outcome after_stall(self) noexcept nogil:
        """Give up on the target, rather than press on whatever is in the way again."""
        self.progress.decisions_on_target = self.patience_decisions
        self.progress.ticks_since_decision = 0
        self.progress.move_is_whole = False
        return Outcome.RUNNING

    def start_afresh(self):
        super().start_afresh()
        self.progress.ticks_since_decision = 0
        self.progress.move_is_whole = False

    cdef double move_size(self, const double* move) noexcept nogil:
        """The largest joint step, as a share of a full one."""
        cdef const double* after = move + self.joint_count + AXES
        cdef double largest_rad = 0.0
        cdef int joint
        for joint in range(self.joint_count):
            largest_rad = max(largest_rad, abs(after[joint] - move[joint]))
        return largest_rad / self.steering.decision_step_rad

    cdef Vec random_direction(self) noexcept nogil:
        """A point of the unit ball, nearly always: the tries are bounded."""
        cdef uint64_t* random = &self.progress.random
        cdef Vec direction
        for _ in range(8):
            direction.x = random_between(random, -1, 1)
            direction.y = random_between(random, -1, 1) if self.dimensions > 1 else 0.0
            direction.z = random_between(random, -1, 1) if self.dimensions > 2 else 0.0
            if length(direction) <= 1.0:
                break
        return direction

    cdef Vec made_up_target(self, const double* move, double size) noexcept nogil:
        """Any direction, at the distance from which the policy takes steps of this size."""
        cdef Vec direction = self.random_direction()
        cdef double share = min(size, 1) - self.steering.step_scale(0)
        cdef double distance = self.steering.near * share
        return plus(
            as_vec(move + self.joint_count),
            scaled(direction, distance / (length(direction) + 1e-12)),
        )

    cdef double teach(
        self, const double* move, double size, Vec target, bint is_real
    ) noexcept nogil:
        """Learn from a move as a step toward this target, and return its reward."""
        cdef float places[2][MAX_JOINTS + AXES]
        cdef float action[MAX_JOINTS]
        cdef const double* after = move + self.joint_count + AXES
        cdef Vec offset = minus(target, as_vec(move + self.joint_count))
        cdef Vec next_offset = minus(target, as_vec(after + self.joint_count))
        cdef double scale = max(self.steering.step_scale(length(offset)), size)
        cdef int joint
        for joint in range(self.joint_count):
            action[joint] = (after[joint] - move[joint]) / (scale * self.steering.decision_step_rad)
        self.steering.locate(move, offset, places[0])
        if is_real or self.steering.learner.outlook.discount:
            self.steering.locate(after, next_offset, places[1])
        cdef Transition lesson = Transition(&places[0][0], &action[0], 0, &places[1][0], False)
        lesson.reward = self.steering.reward(length(offset), length(next_offset), scale)
        if is_real:
            self.steering.learner.learn(&lesson)
        else:
            self.steering.learner.update(&lesson)
        return lesson.reward
