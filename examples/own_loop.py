"""The controller inside a loop of your own: it learns to tilt a beam so that a ball stays put."""

import random

from gibbsarm.controller import Controller

TICK_S = 0.05
HALF_BEAM_M = 0.5


def roll(controller: Controller, start_m: float, *, learning: bool) -> float:
    """Five seconds, or until the ball falls off. Returns its last distance from the middle."""
    place_m, speed_m_s = start_m, 0.0
    action = controller.act([place_m, speed_m_s], greedy=not learning)
    for _ in range(100):
        speed_m_s += 7.0 * action[0] * TICK_S
        place_m += speed_m_s * TICK_S
        state, fell = [place_m, speed_m_s], abs(place_m) > HALF_BEAM_M
        if learning:
            # Falling off is a termination. Running out of time is not.
            action = controller.step(1 - abs(place_m) / HALF_BEAM_M, state, terminated=fell)
        else:
            action = controller.act(state, greedy=True)
        if fell:
            break
    return abs(place_m)


if __name__ == "__main__":
    starts = random.Random(0)
    # The state is the ball's place and speed, and the action is the beam's tilt in radians.
    controller = Controller([-HALF_BEAM_M, -1], [HALF_BEAM_M, 1], [-0.2], [0.2], seed=0)
    print(f"Before: the ball ends {roll(controller, 0.4, learning=False):.2f} m from the middle")
    for _ in range(60):
        roll(controller, starts.uniform(-0.45, 0.45), learning=True)
    print(f"After:  the ball ends {roll(controller, 0.4, learning=False):.2f} m from the middle")
