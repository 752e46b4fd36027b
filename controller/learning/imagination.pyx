"""Practice on the world model, for as long as it predicts moves that it has not yet seen.

Each imagined step tries two actions from the same state: the best known, and one at random. An
error in the state's own value is in both results, so their difference is free of it.
"""

cimport cython
from libc.math cimport INFINITY
from libc.string cimport memcpy

from gibbsarm.controller.numerics cimport clamp, random_below, random_unit

import numpy as np

from gibbsarm.controller.numerics import stream_seed

# Rows of `places`. Those of `actions` are BEST and OTHER, then the best action after each.
cdef enum:
    BEST, OTHER, HERE

# There is no trust before so many moves, or once the miss is this share of an action's effect.
cdef int FIRST_MOVES = 50
cdef double USELESS_MISS = 0.3
cdef double RECORD_FADING = 0.01
cdef int ROLLOUT_STEPS = 12
cdef double STRAYING = 0.2  # the chance that a rollout follows the random action
cdef double CONTRAST_STEP = 2.0  # times step_size
FIRST_MARGIN = 0.1


@cython.final
cdef class Imagination:
    def __init__(self, settings, TableTiles q, Memory memory, seed):
        states, actions = q.state_dimensions, q.action_dimensions
        self.q, self.memory, self.model = q, memory, WorldModel(settings, states, actions, seed)
        self.sweeps = settings.target_sweeps or settings.sweeps
        self.step_size, self.gap_widening = settings.step_size, settings.gap_widening
        state = self.state = dict(self.model.state)
        state["track_record"] = np.array([0, 0, 0, FIRST_MARGIN])
        state["imagination_random"] = np.array([stream_seed(seed, "imagination")], np.uint64)
        cdef double[::1] record = state["track_record"]
        cdef uint64_t[::1] random = state["imagination_random"]
        self.record, self.random = <TrackRecord*>&record[0], &random[0]
        extremes = np.float32([[INFINITY], [-INFINITY]]).repeat(states + 1, axis=1)
        self.extremes = state["extremes"] = extremes
        self.places = np.zeros((3, states), np.float32)
        self.actions = np.zeros((4, actions), np.float32)
        self.action_bins = np.zeros(actions, np.uint8)
        self.buffers = [*self.model.buffers, self.places, self.actions, self.action_bins]

    cpdef double trust(self) noexcept nogil:
        """From 0 to 1."""
        cdef double useless = USELESS_MISS * self.record.effect
        if self.record.moves < FIRST_MOVES or not self.record.miss < useless:
            return 0.0
        return 1.0 - self.record.miss / useless

    cdef void watch(self, const Outlook* outlook) noexcept nogil:
        """Test the model on the newest transition, and only then let it learn from it."""
        cdef Transition seen = self.memory.recall(0, self.model.delay[0])
        cdef TrackRecord* record = self.record
        if seen.terminated:
            # The model knows no endings, so it must keep to where episodes went on.
            record.margin = 0.0
            return
        self.widen_extremes(&seen)
        memcpy(&self.places[HERE, 0], seen.place, self.places.strides[0])
        memcpy(&self.actions[BEST, 0], seen.action, self.actions.strides[0])
        self.draw_action(&self.actions[OTHER, 0])
        cdef double foreseen = self.imagine(outlook, BEST), other = self.imagine(outlook, OTHER)
        cdef double ahead = self.best_value(seen.next_place, &self.actions[OTHER, 0])
        record.moves += 1
        cdef double rate = max(RECORD_FADING, 1.0 / record.moves)
        record.miss += rate * (abs(backed_up(outlook, seen.reward, ahead) - foreseen) - record.miss)
        record.effect += rate * (abs(other - foreseen) - record.effect)
        self.model.learn(self.memory)

    cdef void widen_extremes(self, const Transition* seen) noexcept nogil:
        cdef float value
        cdef int column
        for column in range(self.extremes.shape[1]):
            value = seen.next_place[column] if column < self.places.shape[1] else seen.reward
            self.extremes[0, column] = min(self.extremes[0, column], value)
            self.extremes[1, column] = max(self.extremes[1, column], value)

    cdef void practise(self, const Outlook* outlook, int steps) noexcept nogil:
        """In short rollouts from remembered states."""
        cdef const float* start
        cdef int left = 0
        for _ in range(steps):
            if left == 0:
                start = self.memory.recall(self.memory.random_age(self.random), 0).place
                memcpy(&self.places[HERE, 0], start, self.places.strides[0])
                self.best_value(start, &self.actions[BEST, 0])
                left = ROLLOUT_STEPS
            left = left - 1 if self.practise_step(outlook) else 0

    cdef bint practise_step(self, const Outlook* outlook) noexcept nogil:
        """Learn from both actions and follow one. False if either leads somewhere strange."""
        cdef float* best = &self.actions[BEST, 0]
        cdef float* other = &self.actions[OTHER, 0]
        self.draw_action(other)
        cdef double target = self.imagine(outlook, BEST)
        cdef double loss = target - self.imagine(outlook, OTHER)
        if not (self.is_familiar(BEST) and self.is_familiar(OTHER)):
            return False
        self.q.focus(&self.places[HERE, 0], False)
        cdef double value = self.q.value(best)
        cdef double gap = (1.0 - self.gap_widening) * (value - self.q.value(other))
        self.q.nudge_apart(
            best,
            self.step_size * (target - outlook.baseline - value),
            other,
            min(CONTRAST_STEP * self.step_size, 1.0) * (gap - loss),
        )
        cdef int followed = OTHER if random_unit(self.random) < STRAYING else BEST
        memcpy(&self.places[HERE, 0], &self.places[followed, 0], self.places.strides[0])
        memcpy(best, &self.actions[2 + followed, 0], self.actions.strides[0])
        return True

    cdef double imagine(self, const Outlook* outlook, int choice) noexcept nogil:
        """What this action is worth from HERE. Fills in where it leads, and the best one there."""
        cdef float* after = &self.places[choice, 0]
        cdef const float* action = &self.actions[choice, 0]
        cdef double reward = self.model.predict(&self.places[HERE, 0], action, after)
        cdef int last = self.places.shape[1]
        reward = clamp(reward, self.extremes[0, last], self.extremes[1, last])
        return backed_up(outlook, reward, self.best_value(after, &self.actions[2 + choice, 0]))

    cdef double best_value(self, const float* place, float* action) noexcept nogil:
        self.q.focus(place, False)
        cdef double value = self.q.best(&self.action_bins[0], self.sweeps)
        self.q.fill_levels(&self.action_bins[0], action)
        return value

    cdef void draw_action(self, float* action) noexcept nogil:
        cdef int dimension
        for dimension in range(self.actions.shape[1]):
            action[dimension] = self.q.levels[random_below(self.random, self.q.action_bins)]

    cdef bint is_familiar(self, int choice) noexcept nogil:
        cdef double margin = self.record.margin
        cdef int column
        for column in range(self.places.shape[1]):
            if not (
                self.extremes[0, column] - margin <= self.places[choice, column]
                <= self.extremes[1, column] + margin
            ):
                return False
        return True
