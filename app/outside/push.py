"""Pushing a thing to goals on the table. It uses only what docs/tasks.md gives any task.

Places on the table are complex numbers here, so that dividing by a direction turns into its frame.
"""

import cmath
import math
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from gibbsarm.controller import BadInputError
from gibbsarm.controller.errors import Unreachable


def is_outside(place_m: complex, middle_m: complex, ellipse_m: Any) -> bool:
    off_m = place_m - middle_m
    return math.hypot(off_m.real / ellipse_m[0], off_m.imag / ellipse_m[1]) > 1


def unit(vector: complex) -> complex:
    return vector / abs(vector) if vector else 1


def at(place_m: complex, z_m: float = 0.0) -> list[float]:
    return [place_m.real, place_m.imag, z_m]


class View(NamedTuple):
    """The thing and its goal, from where the tip is heading. A soft arm gets there only later."""

    inward: complex  # toward the thing
    away_m: float
    astray_rad: float  # how far the tip is round from straight behind it
    side: int  # mirrored, the tip is always on the same one
    distance_m: float  # from the thing to its goal


class Push:
    """The learner pushes. Geometry sets the tip down, draws it round behind, and fetches strays."""

    episode_seconds, decision_seconds = 15, 0.2
    # Goals lie within the first ellipse. A thing is fetched if it starts outside the second, or is
    # pushed outside the third.
    middle_m, goals_m, strays_m, bounds_m = 0.255 + 0j, (0.04, 0.09), (0.06, 0.13), (0.08, 0.16)
    goal_distances_m = 0.05, 0.1
    # The tip clears any thing this far from its marker, and at this height.
    clear_of_things_m, over_things_m = 0.09, 0.085
    # Farther out, the hand lies so flat that it would come down on the thing.
    farthest_m = 0.41
    # A point, and a pointing. The jaw is kept facing forward, so the finger keeps one outline.
    stance = (0.27, 0.0, 0.085), (0.15, 0.0, -1.0)
    withdrawn_m = 0.17, 0.0, 0.17
    # Any lower, and the guard would hold back most steps, for fear of the table.
    above_lowest_m, highest_m = 0.021, 0.055
    leash_m, lifts_from_rad = 0.15, 1.5
    step_m, sideways_share, least_share, slowing_m, drift_share = 0.017, 0.5, 0.4, 0.04, 0.35
    # What it costs to be a radian round, until this near the goal, and to be away from the thing.
    astray_m, fading_m, touching_m, away_cost = 0.009, 0.01, 0.035, 0.06
    # It has arrived when it is seen this near, and has all but stopped.
    arrived_m, stopped_m, creeping_m = 0.007, 0.003, 0.004
    step_cost = 0.003
    # The hand often hides the thing. For so many decisions it is reckoned to stay this far ahead.
    blind_decisions, blind_gap_m = 5, 0.03
    # However hard it pushes, the tip gets no nearer to a usual thing's mark than this.
    barred_m = 0.033
    # A tip that lags by this, and by this share of its last step, is pressing. It is then left
    # most of the way up where the thing's edge has lifted it, but no higher than the last figure.
    pressing_m, pressing_share, yielding_share, most_lifted_m = 0.006, 0.5, 0.9, 0.015
    # Nor above this. A real arm's doubt keeps it high already, and it would topple the thing.
    toppling_m = 0.047
    # The turn's range is twice too wide, so that what is learned at one turn serves for others.
    state_low = 0, 0.02, 0, -0.03, -0.03, -1, -2, -2
    state_high = math.sqrt(math.pi), 0.1, 0.04, 0.03, 0.03, 1, 2, 2

    def __init__(self) -> None:
        self.goal_m, self._height_m = at(self.middle_m), 0.0
        self._last_m = self._moved_m = self._course_m = self._last_tip_m = self._stepped_m = 0j
        self._thing: Any = None  # as last seen or reckoned
        self._blind_left = 0

    def _reckon(self, arm: Any) -> Any:
        """A hidden thing stays where it was until the tip moves it, and is never said to arrive."""
        if thing := arm.things[0]:
            self._thing, self._blind_left = thing, self.blind_decisions
            return thing
        if not self._blind_left:
            return None
        gap_m = complex(*self._thing.place_m) - (tip_m := complex(*arm.tip_m[:2]))
        place_m = tip_m + unit(gap_m) * max(abs(gap_m), self.blind_gap_m)
        self._thing = self._thing._replace(place_m=at(place_m)[:2])
        self._blind_left -= 1
        return None if abs(complex(*self.goal_m[:2]) - place_m) < self.arrived_m else self._thing

    def _heading_m(self, arm: Any, thing_m: complex) -> complex:
        """Where the tip was sent, unless that is inside the thing."""
        aim_m, tip_m = complex(*arm.aim_m[:2]), complex(*arm.tip_m[:2])
        inward = unit(thing_m - tip_m)
        too_deep_m = max(self.barred_m - ((thing_m - aim_m) / inward).real, 0)
        ahead_m = max(((aim_m - tip_m) / inward).real, 1e-6)
        return aim_m + (tip_m - aim_m) * min(too_deep_m / ahead_m, 1)

    def _view(self, arm: Any) -> View:
        thing_m = complex(*(arm.things[0] or self._thing).place_m)
        gap_m, left_m = thing_m - self._heading_m(arm, thing_m), complex(*self.goal_m[:2]) - thing_m
        turn_rad = cmath.phase(left_m / unit(gap_m))
        return View(unit(gap_m), abs(gap_m), abs(turn_rad), 1 if turn_rad >= 0 else -1, abs(left_m))

    def _note_motion(self, place_m: complex, tip_m: complex) -> None:
        self._last_m, self._moved_m = place_m, place_m - self._last_m
        self._last_tip_m, self._stepped_m = tip_m, tip_m - self._last_tip_m
        has_jumped = abs(self._moved_m) > self.goal_distances_m[0]
        self._course_m = 0 if has_jumped else self._course_m / 2 + self._moved_m

    def is_out_of_bounds(self, thing: Any) -> bool:
        return is_outside(complex(*thing.place_m), self.middle_m, self.bounds_m)

    def observe(self, arm: Any) -> Any:
        if not (thing := self._reckon(arm)) or self.is_out_of_bounds(thing):
            return None
        if (view := self._view(arm)).away_m > self.leash_m:
            return None
        self._note_motion(complex(*thing.place_m), complex(*arm.tip_m[:2]))
        # How far the tip is behind its command tells how far the thing will yet be pushed.
        lag_m = complex(*(arm.aim_m - arm.tip_m)[:2]) / view.inward
        # Whatever its shape, a thing that has been veering off will go on doing so.
        veer = (self._course_m / view.inward).imag / (abs(self._course_m) + self.creeping_m)
        # A colour's patch looks the same when turned half round.
        turn = (cmath.rect(1, thing.turn_rad) / view.inward) ** 2
        places = math.sqrt(view.astray_rad), view.away_m, view.distance_m
        state = *places, lag_m.real, view.side * lag_m.imag, view.side * veer
        return np.clip([*state, turn.real, view.side * turn.imag], self.state_low, self.state_high)

    def tip_steps(self, arm: Any) -> list[list[float]]:
        """Toward the thing, and round it toward its back."""
        view = self._view(arm)
        to_go_m = view.distance_m + max(view.away_m - self.touching_m, 0)
        step_m = view.inward * self.step_m * min(max(to_go_m / self.slowing_m, self.least_share), 1)
        return [at(step_m), at(step_m * -1j * view.side * self.sideways_share)]

    def tip_drift(self, arm: Any) -> list[float]:
        """A little way round toward its back, and inward if the tip has gone far off."""
        view = self._view(arm)
        round_m = self.drift_share * view.astray_rad * view.away_m * min(view.distance_m / 0.01, 1)
        back_m = min(max(view.away_m - self.clear_of_things_m, 0), self.step_m)
        drift_m = view.inward * complex(back_m, -view.side * min(round_m, self.step_m))
        return at(drift_m, self._height_m + self._lifted_m(arm) - arm.aim_m[2])

    def _lifted_m(self, arm: Any) -> float:
        """The finger tapers. Held to its height, it would wedge a heavy thing against the table."""
        lag_m = math.dist(arm.aim_m[:2], arm.tip_m[:2])
        is_pressing = lag_m > self.pressing_m + self.pressing_share * abs(self._stepped_m)
        lifted_m = is_pressing * self.yielding_share * float(arm.tip_m[2] - self._height_m)
        return max(min(lifted_m, self.most_lifted_m, self.toppling_m - self._height_m), 0)

    def reward(self, arm: Any) -> float:
        view = self._view(arm)
        cost_m = view.distance_m
        cost_m += self.astray_m * view.astray_rad * min(view.distance_m / self.fading_m, 1)
        cost_m += self.away_cost * max(view.away_m - self.touching_m, 0)
        return 0 if self.done(arm) else -cost_m

    def done(self, arm: Any) -> bool:
        return self._view(arm).distance_m < self.arrived_m and abs(self._moved_m) < self.stopped_m

    def reset(self, arm: Any) -> None:
        if not arm.things:
            raise BadInputError(
                "pushing needs to see where the thing is: with a webcam, fit it first and name the "
                "result as the arm"
            )
        if not self._height_m:
            arm.move_to(*self.stance, facing="forward")
            far_m = self.middle_m + self.strays_m[0]
            self._height_m = arm.lowest_m(at(far_m)[:2]) + self.above_lowest_m
            if self._height_m > self.highest_m:
                raise BadInputError(
                    f"the guard would keep the tip {self._height_m * 1000:.0f} mm up, too high to "
                    "push: check keep_out, table_z_m and the calibration's doubt"
                )
        while not self._is_ready(arm):
            pass

    def _look_for(self, arm: Any) -> Any:
        for _ in range(3):
            arm.wait(0 if arm.things[0] else 0.2)
        self._blind_left = 0
        return self._reckon(arm)

    def _is_ready(self, arm: Any) -> bool:
        """Or else it has done something toward that."""
        if thing := self._look_for(arm):
            place_m = complex(*thing.place_m)
            with suppress(Unreachable):
                if not is_outside(place_m, self.middle_m, self.strays_m):
                    if self._get_behind(arm, place_m):
                        return True
                elif self._fetch(arm, place_m):
                    return False
        self._lift(arm)
        if math.dist(arm.aim_m, self.withdrawn_m) > 0.01:
            arm.move_to(self.withdrawn_m)
        arm.wait(1)
        return False

    def _get_behind(self, arm: Any, place_m: complex) -> bool:
        goal_m = self._new_goal(arm, place_m) if arm.goal is None else complex(*arm.goal)
        self.goal_m = at(goal_m)
        view = self._view(arm)
        is_down = abs(arm.aim_m[2] - self._height_m) < 0.003
        if is_down and view.away_m < 0.8 * self.leash_m and view.astray_rad < self.lifts_from_rad:
            return True
        return self._set_down(arm, place_m, unit(goal_m - place_m))

    def _new_goal(self, arm: Any, place_m: complex) -> complex:
        nearest_m, farthest_m = self.goal_distances_m
        while True:
            goal_m = self.middle_m + complex(*self.goals_m * arm.random.uniform(-1, 1, 2))
            is_within = not is_outside(goal_m, self.middle_m, self.goals_m)
            if is_within and nearest_m < abs(goal_m - place_m) < farthest_m:
                return goal_m

    def _lift(self, arm: Any) -> None:
        if arm.aim_m[2] < self.over_things_m - 0.01:
            spots_m = np.linspace(complex(*arm.aim_m[:2]), self.middle_m, 20)
            overs_m = (at(spot_m, self.over_things_m) for spot_m in spots_m)
            arm.move_to(next(filter(arm.can_reach, overs_m), self.withdrawn_m))

    def _set_down(self, arm: Any, place_m: complex, way: complex) -> bool:
        """Behind the thing, or as nearly so as it can reach."""
        side = math.copysign(1, ((self.middle_m - place_m) / way).imag)
        for degrees in (0, 20, -20, 40, -40, 60, -60, 80, -80):
            spot_m = place_m - way * cmath.rect(
                self.clear_of_things_m, side * math.radians(degrees)
            )
            over_m, down_m = at(spot_m, self.over_things_m), at(spot_m, self._height_m)
            if abs(spot_m) < self.farthest_m and arm.can_reach(over_m) and arm.can_reach(down_m):
                self._lift(arm)
                arm.move_to(over_m)
                # It never comes down blind. If the hand hides the thing, another spot may not.
                if thing := self._look_for(arm):
                    if is_there := abs(complex(*thing.place_m) - place_m) < 0.015:
                        arm.move_to(down_m)
                    return is_there
        return False

    def _fetch(self, arm: Any, place_m: complex) -> bool:
        """One stroke inward."""
        off_m, (along_m, across_m) = self.middle_m - place_m, self.strays_m
        inward = unit(complex(off_m.real / along_m**2, off_m.imag / across_m**2))
        end_m = at(place_m, self._height_m)
        if is_down := arm.can_reach(end_m) and self._set_down(arm, place_m, inward):
            arm.move_to(end_m, straight=True)
        return bool(is_down)
