"""The agent of Tsuruoka, Tamura and Yamaguchi: after each episode, rank once and back up nine."""

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t, uint64_t

from gibbsarm.controller.numerics cimport random_below, random_unit
from gibbsarm.sim.gridworld.model cimport Model
from gibbsarm.sim.gridworld.simulator cimport END

import numpy as np

from gibbsarm.controller.numerics import stream_seed

ORDERINGS = ("dyna", "bellman", "ci", "product")

cdef enum:
    DYNA, BELLMAN, CONFIDENCE, PRODUCT

cdef enum:
    BACKUPS_PER_EPISODE = 9
    WINDOW = 10

cdef double EXPLORATION = 0.1
cdef double TIE = 1e-12
cdef double UNKNOWN_INTERVAL = 1000.0
# Student's t for a two-sided 95% interval, by degrees of freedom from 1.
cdef double[WINDOW - 1] STUDENT_T = [
    12.7062047, 4.3026527, 3.1824463, 2.7764451, 2.5705818, 2.4469119, 2.3646243, 2.3060041,
    2.2621572,
]


@cython.final
cdef class RankedAgent:
    """`variance_floor` is the least confidence interval that any state is given."""

    cdef Model model
    cdef int ordering, episode_cap, state, known_count, episode_steps
    cdef double variance_floor, episode_reward
    cdef uint64_t random
    cdef int32_t[::1] known  # the states visited so far
    cdef int64_t[::1] visits
    cdef double[:, ::1] windows  # each state's value at its latest visits
    cdef double[::1] priorities
    cdef readonly int64_t backups
    cdef readonly int last_steps  # these three describe the latest whole episode
    cdef readonly double last_reward, last_prize

    def __init__(self, Model model not None, ordering, episode_cap, seed, variance_floor=0.0):
        self.model, self.ordering = model, ORDERINGS.index(ordering)
        self.episode_cap, self.variance_floor = episode_cap, variance_floor
        self.random = stream_seed(seed, "agent")
        self.known = np.zeros(model.state_count, np.int32)
        self.visits = np.zeros(model.state_count, np.int64)
        self.windows = np.zeros((model.state_count, WINDOW))
        self.priorities = np.zeros(model.state_count)
        self.state = model.simulator.restart()

    def run(self, int64_t steps):
        for _ in range(steps):
            self.step()

    def run_episode(self):
        while not self.step():
            pass

    cdef bint step(self) noexcept:
        """Returns whether the episode ended."""
        cdef int state = self.state
        self.model.back_up(state)
        self.state = self.model.try_move(state, self.choose(state))
        if self.visits[state] == 0:
            self.known[self.known_count] = state
            self.known_count += 1
        self.windows[state, self.visits[state] % WINDOW] = self.model.values[state]
        self.visits[state] += 1
        self.episode_steps += 1
        self.episode_reward += self.model.simulator.reward
        if self.state != END and self.episode_steps < self.episode_cap:
            return False
        self.last_steps, self.last_reward = self.episode_steps, self.episode_reward
        self.last_prize = self.model.simulator.reward if self.state == END else 0.0
        self.episode_steps, self.episode_reward = 0, 0.0
        self.plan()
        self.state = self.model.simulator.restart()
        return True

    cdef int choose(self, int state) noexcept:
        if random_unit(&self.random) < EXPLORATION:
            return random_below(&self.random, self.model.action_count)
        cdef int action, chosen = 0, ties = 0
        for action in range(self.model.action_count):
            if self.model.q[state, action] >= self.model.values[state] - TIE:
                ties += 1
                if random_below(&self.random, ties) == 0:
                    chosen = action
        return chosen

    cdef void plan(self) noexcept:
        cdef int rank, place
        self.backups += BACKUPS_PER_EPISODE
        if self.ordering == DYNA:
            for _ in range(BACKUPS_PER_EPISODE):
                self.model.back_up(self.known[random_below(&self.random, self.known_count)])
            return
        for place in range(self.known_count):
            self.priorities[self.known[place]] = self.priority(self.known[place])
        for rank in range(min(<int>BACKUPS_PER_EPISODE, self.known_count)):
            place = self.most_urgent_from(rank)
            self.known[rank], self.known[place] = self.known[place], self.known[rank]
        for rank in range(BACKUPS_PER_EPISODE):
            self.model.back_up(self.known[rank % self.known_count])

    cdef int most_urgent_from(self, int first) noexcept:
        cdef double priority, top = -1.0
        cdef int place, chosen = first, ties = 0
        for place in range(first, self.known_count):
            priority = self.priorities[self.known[place]]
            if priority > top:
                top, ties = priority, 0
            if priority == top:
                ties += 1
                if random_below(&self.random, ties) == 0:
                    chosen = place
        return chosen

    cpdef double priority(self, int state) noexcept:
        cdef double error = 1.0, interval = 1.0
        if self.ordering != CONFIDENCE:
            error = self.model.bellman_error(state)
        if self.ordering != BELLMAN:
            interval = max(self.interval(state), self.variance_floor)
        return interval * error if error >= TIE else 0.0

    cdef double interval(self, int state) noexcept:
        """Half the width of the 95% confidence interval on the state's recent values."""
        cdef int sample, count = min(self.visits[state], <int>WINDOW)
        cdef double mean = 0.0, squares = 0.0, offset
        if count < 2:
            return UNKNOWN_INTERVAL
        for sample in range(count):
            mean += self.windows[state, sample] / count
        for sample in range(count):
            offset = self.windows[state, sample] - mean
            squares += offset * offset
        cdef double deviation = sqrt(squares / (count - 1))
        return STUDENT_T[count - 2] * deviation / sqrt(count) if deviation >= TIE else 0.0

    def recent_values(self, int state):
        return np.asarray(self.windows)[state, :min(self.visits[state], <int>WINDOW)]
