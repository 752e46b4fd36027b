"""Exact values, by value iteration on the true model."""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport int32_t

import numpy as np

cdef double TOLERANCE = 1e-10
# Changes this small, next to the largest value, are rounding.
cdef double ROUNDING = 1e-15


def iterate_values(mdp, double discount, const double[:, ::1] policy):
    """Each state's value under `policy`, the chance of each action; or at best, if it is None."""
    cdef const int32_t[:, :, ::1] next_states = mdp.next_states
    cdef const double[:, :, ::1] probabilities = mdp.probabilities, rewards = mdp.rewards
    cdef int states = next_states.shape[0], actions = next_states.shape[1]
    if policy is not None and (policy.shape[0], policy.shape[1]) != (states, actions):
        raise ValueError("the policy has the wrong shape")
    # The end of an episode is state -1, which stays worth 0.
    padded = np.zeros(states + 1)
    cdef double[::1] padded_view = padded
    cdef double* values = &padded_view[1]
    cdef double change = INFINITY, largest = 0.0, value, action_value
    cdef int state, action, outcome
    while change > max(TOLERANCE * (1.0 - discount), ROUNDING * largest):
        PyErr_CheckSignals()
        change = 0.0
        for state in range(states):
            value = -INFINITY if policy is None else 0.0
            for action in range(actions):
                if policy is not None and policy[state, action] == 0.0:
                    continue
                action_value = 0.0
                for outcome in range(next_states.shape[2]):
                    action_value += probabilities[state, action, outcome] * (
                        rewards[state, action, outcome]
                        + discount * values[next_states[state, action, outcome]]
                    )
                if policy is None:
                    value = max(value, action_value)
                else:
                    value += policy[state, action] * action_value
            change, largest = max(change, abs(value - values[state])), max(largest, abs(value))
            values[state] = value
    return padded[1:]
