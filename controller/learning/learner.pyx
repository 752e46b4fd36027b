"""Q-learning with Gibbs selection, replay and averaged weights. Nothing here allocates."""

cimport cython
from libc.string cimport memcpy, memset

from gibbsarm.controller.learning.imagination cimport backed_up
from gibbsarm.controller.learning.kernels cimport KERNELS
from gibbsarm.controller.numerics cimport random_below, random_unit

import numpy as np

from gibbsarm.controller.learning.covers import BoxCover, BumpCover
from gibbsarm.controller.learning.plain_tiles import PlainTiles
from gibbsarm.controller.learning.table_tiles import CurveTiles, TableTiles
from gibbsarm.controller.numerics import stream_seed

PROGRESS = np.dtype([
    ("random", "u8"),
    ("lessons", "i8"),
    ("clipped_states", "i8"),
    ("largest_reward", "f8"),
    ("has_acted", "i8"),
    ("diverged", "i8"),
])

# Q has diverged at this many times what the largest reward could ever add up to.
cdef double DIVERGED_FACTOR = 20.0
# So many equal rewards in a row are taken for a fixed cost of each step.
cdef int STEADY_LESSONS = 10
# Noise that drowns any Q, for a uniform draw.
cdef float OVERWHELMING_NOISE = 1e30
cdef int RECENT_LESSONS = 200


def new_qfunction(settings, tiles, states, actions):
    if settings.layout == "plain":
        return PlainTiles(settings, tiles, states, actions)
    is_smooth = settings.layout == "smooth"
    cover = BumpCover(tiles, states) if is_smooth else BoxCover(settings, tiles, states)
    return (CurveTiles if settings.has_curves else TableTiles)(settings, cover, len(tiles), actions)


@cython.final
cdef class Learner:
    def __init__(self, settings, tiles, state_low, state_high, action_dimensions, seed):
        states, actions = len(state_low), action_dimensions
        self.state_dimensions, self.action_dimensions = states, actions
        self.state_low, self.state_high = state_low, state_high
        self.sweeps, self.target_sweeps = settings.sweeps, settings.target_sweeps
        self.temperature, self.fixed_width = settings.temperature, settings.width
        self.step_size, self.gap_widening = settings.step_size, settings.gap_widening
        self.replay_updates, self.replay_stretch = settings.replay_updates, settings.replay_stretch
        self.trace_decay, self.recent_share = settings.trace_decay, settings.recent_share
        self.averaging, self.settling = settings.averaging, settings.settling
        self.averaged_targets = settings.targets == "averaged"
        self.baseline_lessons, self.mixed_hope = settings.baseline_lessons, settings.mixed_hope
        self.imagined_share, self.outlook.discount = settings.imagined_share, settings.discount
        self.horizon = 1.0 / max(1.0 - settings.discount, 1e-5)

        self.q = new_qfunction(settings, tiles, states, actions)
        self.memory = Memory(settings.replay_size, states, actions)
        self.screen = RewardScreen(believes_all=settings.layout == "plain")  # as the paper does
        state = self.state = {"progress": np.zeros(1, PROGRESS), **self.q.state}
        state["reward_screen"] = self.screen.state
        cdef Progress[::1] progress = state["progress"]
        self.progress = &progress[0]
        self.progress.random = stream_seed(seed, "learner")
        self.last_place = state["last_state_bins"] = np.zeros(states, np.float32)
        self.last_action = state["last_action"] = np.zeros(actions, np.float32)
        state.update(self.memory.state)
        self.early_rewards = early_rewards = np.zeros(2)
        if self.baseline_lessons:
            state["early_rewards"] = early_rewards

        self.chosen_bins, self.trial_bins = np.zeros((2, actions), np.uint8)
        self.no_lean, self.trial_action = self.q.no_lean, np.zeros(actions, np.float32)
        self.buffers = [*self.q.buffers, self.chosen_bins, self.trial_bins, self.trial_action]
        if settings.imagines:
            self.imagination = Imagination(settings, self.q, self.memory, seed)
            state.update(self.imagination.state)
            self.buffers += self.imagination.buffers
        if settings.hold_chance:
            self.holds = Holds(settings, actions)
            state.update(self.holds.state)

    cdef bint locate(self, const double* state, float* place) noexcept nogil:
        """Find the place of a state, and say whether it was outside the range."""
        cdef bint is_outside = False
        cdef double low, high
        cdef int dimension
        for dimension in range(self.state_dimensions):
            low, high = self.state_low[dimension], self.state_high[dimension]
            is_outside |= not low <= state[dimension] <= high
            place[dimension] = self.q.cover.place((state[dimension] - low) / (high - low))
        return is_outside

    cdef double sample(self, uint8_t* action_bins, const float* lean) noexcept nogil:
        """Draw an action for the state in focus, and return the largest Q met."""
        cdef uint64_t* random = &self.progress.random
        cdef double width = self.fixed_width if self.fixed_width > 0.0 else self.q.width(random)
        cdef float noise = self.temperature * width if width > 0.0 else OVERWHELMING_NOISE
        cdef int dimension
        for dimension in range(self.action_dimensions):
            action_bins[dimension] = random_below(random, self.q.action_bins)
        return self.q.sweep(action_bins, self.sweeps, noise, lean, random)

    cdef double climb(self, uint8_t* action_bins, const float* lean) noexcept nogil:
        """Improve an action greedily, and return its Q with the lean added."""
        cdef double leaning = 0.0
        cdef int dimension
        self.q.sweep(action_bins, self.sweeps, 0.0, lean, NULL)
        self.q.fill_levels(action_bins, &self.trial_action[0])
        for dimension in range(self.action_dimensions):
            leaning += lean[dimension] * self.trial_action[dimension]
        return self.q.value(&self.trial_action[0]) + leaning

    cdef void pick(self, const float* place, bint greedy, const float* lean) noexcept nogil:
        """Set chosen_bins. `lean` adds a slope to Q on each dimension, for this choice only."""
        cdef uint8_t* chosen = &self.chosen_bins[0]
        cdef uint8_t* mirrored = &self.trial_bins[0]
        cdef double value
        cdef int dimension
        self.q.focus(place, greedy or self.averaged_targets)
        if greedy:
            memset(chosen, self.q.action_bins // 2, self.action_dimensions)
            value = self.climb(chosen, lean)
            # Coupled dimensions often have a second peak opposite the first.
            for dimension in range(self.action_dimensions):
                mirrored[dimension] = self.q.action_bins - 1 - chosen[dimension]
            if self.climb(mirrored, lean) > value:
                memcpy(chosen, mirrored, self.action_dimensions)
        else:
            self.sample(chosen, lean)

    cdef void choose(self, const float* place, bint greedy, const float* lean) noexcept nogil:
        """Pick an action that is going to be taken: it becomes last_action."""
        self.pick(place, greedy, lean)
        self.keep_choice(place, greedy)

    cdef void keep_choice(self, const float* place, bint greedy) noexcept nogil:
        if self.holds is not None and not greedy:
            self.holds.override(&self.chosen_bins[0])
        self.q.fill_levels(&self.chosen_bins[0], &self.last_action[0])
        memcpy(&self.last_place[0], place, self.state_dimensions * sizeof(float))
        self.progress.has_acted = True

    cdef double baseline(self) noexcept nogil:
        """The tiles hold Q less this: a hopeful guess, so that untried actions look good.

        It follows a constant added to the rewards. But where they look like costs, being fixed or
        close to 0 for their spread, ending the episode may be best, and that is worth 0.
        """
        cdef double worst = self.early_rewards[0], best = self.early_rewards[1]
        cdef bint is_fixed = worst == best and self.progress.lessons >= STEADY_LESSONS
        if best < 0.0 and (is_fixed or best - worst >= -best):
            return 0.0
        return self.horizon * best * (self.mixed_hope if worst < 0.0 < best else 1.0)

    cdef int delay(self) noexcept nogil:
        return 0 if self.imagination is None else self.imagination.model.delay[0]

    cdef void take_in(self, Transition* seen) noexcept nogil:
        """Note and store a real transition, and put in it the action that caused it."""
        # A reward that ends the episode cannot be had again and again.
        if self.progress.lessons < self.baseline_lessons and not seen.terminated:
            if self.progress.lessons == 0:
                self.early_rewards[0] = self.early_rewards[1] = seen.reward
            self.early_rewards[0] = min(self.early_rewards[0], seen.reward)
            self.early_rewards[1] = max(self.early_rewards[1], seen.reward)
        self.memory.store(seen, self.progress.lessons)
        self.q.cover.visit(seen.place)
        if self.holds is not None:
            self.holds.watch(seen, &self.progress.random)
        if self.imagination is not None:
            self.look_out(seen.reward)
            self.imagination.watch(&self.outlook)
            seen.action = self.memory.recall(0, self.delay()).action

    cdef void look_out(self, double reward) noexcept nogil:
        """Bring the outlook up to date, for a target that has this reward in it."""
        self.progress.largest_reward = max(self.progress.largest_reward, abs(reward))
        self.outlook.most = self.horizon * self.progress.largest_reward
        self.outlook.baseline = self.baseline()

    cdef double best_in_focus(self) noexcept nogil:
        if self.target_sweeps == 0:
            return self.sample(&self.trial_bins[0], &self.no_lean[0])
        return self.q.best(&self.trial_bins[0], self.target_sweeps)

    cdef double value_after(self, const Transition* seen) noexcept nogil:
        if seen.terminated or self.outlook.discount == 0.0:
            return 0.0
        self.q.focus(seen.next_place, self.averaged_targets)
        return self.best_in_focus()

    cdef double move_toward(self, const Transition* seen, double ahead) noexcept nogil:
        """`ahead` is the next state's value, less the baseline. Returns the TD error."""
        cdef Outlook* outlook = &self.outlook
        self.look_out(seen.reward)
        self.q.focus(seen.place, False)
        cdef double held = self.q.value(seen.action), value = outlook.baseline + held
        cdef double target = seen.reward
        if not seen.terminated:
            target = backed_up(outlook, seen.reward, ahead)
        self.target, self.best_here = target - outlook.baseline, held
        if self.gap_widening or self.replay_stretch > 1:
            self.best_here = max(self.best_in_focus(), held)
        if not abs(value) <= DIVERGED_FACTOR * outlook.most / (1.0 - self.gap_widening):
            self.progress.diverged = True
        # Advantage learning: a worse action is valued as worse still, to stand out from the noise.
        cdef double error = target - value - self.gap_widening * (self.best_here - held)
        if not self.progress.diverged:
            self.q.nudge(seen.action, self.step_size * error)
        return error

    cdef double update(self, const Transition* seen) noexcept nogil:
        """One Q update, and nothing else."""
        return self.move_toward(seen, self.value_after(seen))

    cdef void replay(self, int updates) noexcept nogil:
        """Remembered stretches, each backward, so that news travels its whole length."""
        cdef uint64_t* random = &self.progress.random
        cdef Transition old
        cdef int done, age = 0, delay = self.delay()
        for done in range(updates):
            age += 1
            if done % self.replay_stretch == 0:
                age = self.memory.random_age(random)
                if self.recent_share and random_unit(random) < self.recent_share:
                    age %= RECENT_LESSONS
                age = max(age - self.replay_stretch // 2, 0)
            old = self.memory.recall(age, delay)
            if done % self.replay_stretch and self.memory.leads_on(age):
                self.move_toward(
                    &old, self.best_here + self.trace_decay * (self.target - self.best_here)
                )
            elif age < self.memory.stored:
                self.update(&old)

    cdef void rehearse(self) noexcept nogil:
        """Replay and imagine, and bring the averaged weights along."""
        cdef int imagined = 0
        self.progress.lessons += 1
        if self.imagination is not None:
            imagined = <int>(self.replay_updates * self.imagined_share * self.imagination.trust())
        self.replay(self.replay_updates - imagined)
        if imagined and not self.progress.diverged:
            self.imagination.practise(&self.outlook, imagined)
        if self.averaging < 1.0 and not self.progress.diverged:
            # Fast at first, so that the starting zeros do not linger.
            KERNELS.blend(
                &self.q.averaged[0],
                &self.q.weights[0],
                self.q.weights.shape[0],
                min(max(self.averaging, self.settling / self.progress.lessons), 1.0),
            )

    cdef void learn(self, const Transition* given) noexcept nogil:
        cdef Transition seen = given[0]
        self.take_in(&seen)
        self.td_error = self.update(&seen)
        self.rehearse()

    cdef void step(self, float reward, const float* next_place, bint terminated) noexcept nogil:
        """Sample once in the next state, for both the next action and the last one's target."""
        cdef Transition seen = Transition(
            &self.last_place[0], &self.last_action[0], reward, next_place, terminated
        )
        self.take_in(&seen)
        self.q.focus(next_place, self.averaged_targets)
        self.td_error = self.move_toward(&seen, self.sample(&self.chosen_bins[0], &self.no_lean[0]))
        self.rehearse()
        self.keep_choice(next_place, False)
