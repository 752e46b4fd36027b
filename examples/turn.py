"""Turns a bar to a new angle by pushing it. No model says where to push, or how far."""

import cmath

from gibbsarm.outside.push import Push


class Turn(Push):
    episode_seconds, lifts_from_rad = 8, 4
    state_low, state_high = [-0.09, -0.09, -0.7], [0.09, 0, 0.7]

    def reset(self, arm):
        super().reset(arm)  # by move_to: it fetches a stray bar, and sets the tip down
        turn_rad = arm.things[0].turn_rad if arm.things[0] else 0
        self.wanted_rad, self.goal_m = turn_rad + arm.random.choice([-0.5, 0.5]), ()

    def observe(self, arm):
        if not (bar := arm.things[0]) or self.is_out_of_bounds(bar):
            return None
        tip_m, along = complex(*(arm.aim_m[:2] - bar.place_m)), cmath.rect(1, bar.turn_rad)
        self.along = along if (tip_m / along).imag < 0 else -along  # the tip's side is the near one
        self.tip_m = tip_m / self.along
        self.left_rad = cmath.phase(cmath.rect(1, 2 * (self.wanted_rad - bar.turn_rad))) / 2
        return (
            [self.tip_m.real, self.tip_m.imag, self.left_rad] if abs(tip_m) < self.leash_m else None
        )

    def tip_steps(self, arm):
        return [[way.real, way.imag, 0] for way in (0.014 * self.along, 0.01j * self.along)]

    def tip_drift(self, arm):
        return 0, 0, 0

    def reward(self, arm):
        return -abs(self.left_rad) - 3 * abs(self.tip_m - complex(0.05 * self.left_rad, -0.02))

    def done(self, arm):
        return abs(self.left_rad) < 0.08
