"""What an action does to the state and the reward, and how late, learned in fixed memory."""

cimport cython
from libc.math cimport sqrt
from libc.string cimport memcpy, memset

from gibbsarm.controller.learning.kernels cimport KERNELS, ROW_PADDING

import numpy as np

from gibbsarm.controller.learning.covers import padded
from gibbsarm.controller.numerics import Random, exp

# Prior variances, over that of the noise: of each plain term, and of all the waves together.
PLAIN_DOUBT, WAVES_DOUBT = 2e4, 2e3
# A wave runs along up to this many inputs, at about so many turns for each unit of distance.
WAVE_ORDER = 4
STATE_TURNS, ACTION_TURNS = 0.24, 0.1
# Another delay is believed once actions of that age have this many times the squared effect, and
# they and the echoes as a whole each explain this share of what the state does not.
cdef double DELAY_MARGIN = 9.0, EXPLAINED_SHARE = 0.5
# The model settles for so many moves, and then the evidence is gathered for as many.
cdef int SETTLING_MOVES = 40
cdef double EVIDENCE_KEPT = 0.98


def draw_frequencies(waves, states, actions, seed):
    """A row for each input, then the phases."""
    random, inputs = Random(seed, "model"), states + actions
    orders = 1 + (random.uniform(waves) * min(inputs, WAVE_ORDER)).astype(int)
    is_used = random.uniform(inputs, waves).argsort(axis=0, kind="stable") < orders
    scales = np.array([exp(1.4 * share - 0.9) for share in random.uniform(waves)]) / np.sqrt(orders)
    near_normal = 2 * sum(random.uniform(3, inputs, waves)) - 3
    turns = np.repeat([STATE_TURNS, ACTION_TURNS], [states, actions])[:, None]
    frequencies = is_used * near_normal * scales * turns
    return np.vstack([frequencies, random.uniform(waves)]).astype(np.float32)


@cython.final
cdef class LeastSquares:
    """Ridge regression, solved anew with each sample at a fixed cost."""

    def __init__(self, doubts, outputs):
        self.inputs, self.width = len(doubts), padded(outputs, ROW_PADDING)
        state = self.state = {}
        self.coefficients = state["coefficients"] = np.zeros((self.inputs, self.width), np.float32)
        self.doubt, self.doubts_at_first = state.setdefault("doubt", np.diag(doubts)), doubts
        self.features, self.gain = np.zeros(self.inputs, np.float32), np.zeros(self.inputs)
        self.outputs = np.zeros(self.width, np.float32)
        self.every_input = np.arange(self.inputs, dtype=np.int32)
        self.buffers = [self.features, self.gain, self.outputs, self.every_input, doubts]

    cdef void forget(self) noexcept nogil:
        cdef int row
        self.coefficients[:] = 0
        self.doubt[:] = 0
        for row in range(self.inputs):
            self.doubt[row, row] = self.doubts_at_first[row]

    cdef double effect(self, int first_input, int inputs) noexcept nogil:
        """The sum of the squares of these inputs' coefficients."""
        cdef const float* coefficients = &self.coefficients[first_input, 0]
        cdef double total = 0.0
        cdef int index
        for index in range(inputs * self.width):
            total += coefficients[index] * coefficients[index]
        return total

    cdef const float* predict(self) noexcept nogil:
        KERNELS.mix_rows(
            &self.coefficients[0, 0], self.width, &self.every_input[0], self.inputs,
            &self.features[0], &self.outputs[0],
        )
        return &self.outputs[0]

    cdef void fit(self, const float* wanted) noexcept nogil:
        cdef const float* predicted = self.predict()
        cdef double* gain = &self.gain[0]
        cdef double* doubt
        cdef double factor, variance = 1.0
        cdef int row, column, inputs = self.inputs
        memset(gain, 0, inputs * sizeof(double))
        for row in range(inputs):
            doubt, factor = &self.doubt[row, 0], self.features[row]
            for column in range(inputs):
                gain[column] += doubt[column] * factor
        for row in range(inputs):
            variance += gain[row] * self.features[row]
        if not variance >= 1.0:  # only by rounding, after very many samples
            return
        # Scaled so, the doubt stays symmetric to the last bit.
        cdef double spread = sqrt(variance)
        for row in range(inputs):
            gain[row] /= spread
        for row in range(inputs):
            doubt, factor = &self.doubt[row, 0], gain[row]
            for column in range(inputs):
                doubt[column] -= factor * gain[column]
            factor /= spread
            for column in range(self.width):
                self.coefficients[row, column] += factor * (wanted[column] - predicted[column])


@cython.final
cdef class WorldModel:
    """`moves` has random waves, the state, the action, 1 and the action's squares as features.

    `echoes` has the latest few actions, their states and 1, and serves only to find the delay. It
    predicts how the next state differs from what `moves` expects of no action. Without the old
    states, actions that merely followed them would seem to be the cause of the state's momentum.
    """

    def __init__(self, settings, states, actions, seed):
        self.states, self.actions, self.longest_delay = states, actions, settings.longest_delay
        self.waves = padded(settings.model_features, ROW_PADDING)
        doubts = np.repeat(
            [WAVES_DOUBT / self.waves, PLAIN_DOUBT], [self.waves, states + 2 * actions + 1]
        )
        self.moves = LeastSquares(doubts, states + 1)
        ages = self.longest_delay + 1
        doubts = np.repeat([1.0, PLAIN_DOUBT], [ages * actions, ages * states + 1])
        self.echoes = LeastSquares(doubts, states)
        self.outcome, self.surprise = np.zeros((2, self.moves.width), np.float32)
        self.no_action = np.zeros(actions, np.float32)
        state = self.state = {
            f"{part}_{name}": array
            for part, fit in (("model", self.moves), ("echo", self.echoes))
            for name, array in fit.state.items()
        }
        self.delay = state["delay"] = np.zeros(1, np.int32)
        cdef double[::1] evidence = state.setdefault("delay_evidence", np.zeros(3))
        self.evidence = <Evidence*>&evidence[0]
        self.frequencies = state["waves"] = draw_frequencies(self.waves, states, actions, seed)
        self.buffers = self.moves.buffers + self.echoes.buffers
        self.buffers += [self.outcome, self.surprise, self.no_action]

    cdef void fill_features(self, const float* place, const float* action) noexcept nogil:
        cdef float* waves = &self.moves.features[0]
        cdef float* plain = waves + self.waves
        cdef int dimension, inputs = self.states + self.actions
        memcpy(plain, place, self.states * sizeof(float))
        memcpy(plain + self.states, action, self.actions * sizeof(float))
        plain[inputs] = 1
        for dimension in range(self.actions):
            plain[inputs + 1 + dimension] = action[dimension] * action[dimension]
        KERNELS.mix_rows(
            &self.frequencies[0, 0], self.waves, &self.moves.every_input[0], inputs + 1,
            plain, waves,
        )
        KERNELS.ripple(waves, self.waves)

    cdef float predict(self, const float* place, const float* action, float* after) noexcept nogil:
        self.fill_features(place, action)
        cdef const float* outcome = self.moves.predict()
        cdef int dimension
        for dimension in range(self.states):
            after[dimension] = place[dimension] + outcome[dimension]
        return outcome[self.states]

    cdef void learn(self, Memory memory) noexcept nogil:
        cdef int dimension
        self.evidence.moves += 1
        if self.evidence.moves > SETTLING_MOVES and self.hear_echoes(memory):
            self.choose_delay()
        cdef Transition seen = memory.recall(0, self.delay[0])
        for dimension in range(self.states):
            self.outcome[dimension] = seen.next_place[dimension] - seen.place[dimension]
        self.outcome[self.states] = seen.reward
        self.fill_features(seen.place, seen.action)
        self.moves.fit(&self.outcome[0])

    cdef bint hear_echoes(self, Memory memory) noexcept nogil:
        """Fit `echoes` to the newest transition, unless its episode is too young."""
        cdef Transition old, seen = memory.recall(0, 0)
        cdef float* actions = &self.echoes.features[0]
        cdef float* places = actions + (self.longest_delay + 1) * self.actions
        cdef float* surprise = &self.surprise[0]
        cdef double left
        cdef int age, dimension
        for age in range(self.longest_delay + 1):
            if age and not memory.leads_on(age):
                return False
            old = memory.recall(age, 0)
            memcpy(actions + age * self.actions, old.action, self.actions * sizeof(float))
            memcpy(places + age * self.states, old.place, self.states * sizeof(float))
        self.echoes.features[self.echoes.inputs - 1] = 1
        self.predict(seen.place, &self.no_action[0], surprise)
        for dimension in range(self.states):
            surprise[dimension] = seen.next_place[dimension] - surprise[dimension]
        self.echoes.fit(surprise)
        self.evidence.surprise *= EVIDENCE_KEPT
        self.evidence.left *= EVIDENCE_KEPT
        for dimension in range(self.states):
            left = surprise[dimension] - self.echoes.outputs[dimension]
            self.evidence.surprise += surprise[dimension] * surprise[dimension]
            self.evidence.left += left * left
        return True

    cdef void choose_delay(self) noexcept nogil:
        cdef Evidence* evidence = self.evidence
        if evidence.moves < 2 * SETTLING_MOVES:
            return
        if not evidence.left < (1.0 - EXPLAINED_SHARE) * evidence.surprise:
            return
        cdef int age, delay = self.delay[0]
        cdef double effect
        cdef double to_beat = DELAY_MARGIN * self.echoes.effect(delay * self.actions, self.actions)
        to_beat = max(to_beat, EXPLAINED_SHARE * evidence.surprise * (1.0 - EVIDENCE_KEPT))
        for age in range(self.longest_delay + 1):
            effect = self.echoes.effect(age * self.actions, self.actions)
            if effect > to_beat:
                to_beat, delay = effect, age
        if delay != self.delay[0]:
            # What was fitted to the wrong actions would linger.
            self.delay[0], evidence[0] = delay, Evidence(0, 0, 0)
            self.moves.forget()
            self.echoes.forget()
