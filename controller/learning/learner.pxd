cimport cython
from libc.stdint cimport int64_t, uint8_t, uint64_t

from gibbsarm.controller.learning.holds cimport Holds
from gibbsarm.controller.learning.imagination cimport Imagination, Outlook
from gibbsarm.controller.learning.memory cimport Memory, Transition
from gibbsarm.controller.learning.qfunction cimport QFunction
from gibbsarm.controller.learning.reward_screen cimport RewardScreen


cdef struct Progress:
    uint64_t random
    int64_t lessons
    int64_t clipped_states
    double largest_reward
    int64_t has_acted
    int64_t diverged


@cython.final
cdef class Learner:
    cdef QFunction q
    cdef Memory memory
    cdef readonly Imagination imagination  # or None
    cdef Holds holds  # or None
    cdef readonly RewardScreen screen
    cdef readonly int state_dimensions, action_dimensions
    cdef int sweeps, target_sweeps, replay_updates, replay_stretch, baseline_lessons
    cdef double temperature, fixed_width, step_size, averaging, settling, horizon
    cdef double trace_decay, gap_widening, recent_share, imagined_share, mixed_hope
    cdef bint averaged_targets
    cdef Outlook outlook
    cdef double[::1] early_rewards  # the worst and the best
    cdef readonly double td_error  # of the last real transition
    cdef double target, best_here  # of the last update, less the baseline
    cdef double[::1] state_low, state_high
    cdef Progress* progress
    cdef uint8_t[::1] chosen_bins, trial_bins
    cdef float[::1] last_place, last_action, no_lean, trial_action
    cdef readonly dict state
    cdef readonly list buffers

    cdef bint locate(self, const double* state, float* place) noexcept nogil
    cdef double sample(self, uint8_t* action_bins, const float* lean) noexcept nogil
    cdef double climb(self, uint8_t* action_bins, const float* lean) noexcept nogil
    cdef void pick(self, const float* place, bint greedy, const float* lean) noexcept nogil
    cdef void choose(self, const float* place, bint greedy, const float* lean) noexcept nogil
    cdef void keep_choice(self, const float* place, bint greedy) noexcept nogil
    cdef double baseline(self) noexcept nogil
    cdef int delay(self) noexcept nogil
    cdef void take_in(self, Transition* seen) noexcept nogil
    cdef void look_out(self, double reward) noexcept nogil
    cdef double best_in_focus(self) noexcept nogil
    cdef double value_after(self, const Transition* seen) noexcept nogil
    cdef double move_toward(self, const Transition* seen, double ahead) noexcept nogil
    cdef double update(self, const Transition* seen) noexcept nogil
    cdef void replay(self, int updates) noexcept nogil
    cdef void rehearse(self) noexcept nogil
    cdef void learn(self, const Transition* given) noexcept nogil
    cdef void step(self, float reward, const float* next_place, bint terminated) noexcept nogil
