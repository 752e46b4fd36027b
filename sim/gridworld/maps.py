"""Text maps: S start, G goal, F flag, T trap, # wall, . floor."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller import checks
from gibbsarm.controller.errors import BadInputError
from gibbsarm.controller.files import read_text
from gibbsarm.sim.gridworld.mdp import END, Mdp

MAX_FLAGS = 8
MAX_STATES = 250_000
TRAP_REWARD = -10.0
USUAL_SLIP = 0.1
# Up, right, down and left, as steps in rows and columns.
MOVES = ((-1, 0), (0, 1), (1, 0), (0, -1))

# The trap map stands in for the one in Tsuruoka et al. The flag maze is from Dearden, Friedman and
# Russell (1998), and the Dyna maze, which has no slip, from Sutton and Barto.
BUILT_IN_MAPS = {
    "trap": ("S.T ... F.G", USUAL_SLIP),
    "flag-maze": ("S#F.#.G .#..#.. ....... ##...## ......F F.....#", USUAL_SLIP),
    "dyna-maze": (".......#G ..#....#. S.#....#. ..#...... .....#... .........", 0.0),
}


@dataclass(frozen=True)
class Gridworld:
    """A state is flags_held * len(cells) + cell, where bit i of flags_held is flags[i]."""

    rows: tuple[str, ...]
    slip: float = USUAL_SLIP

    @classmethod
    def load(cls, name: str | os.PathLike[str], slip: float | None = None) -> Self:
        """A built-in map, or a text file."""
        if isinstance(name, str) and name in BUILT_IN_MAPS:
            text, own_slip = BUILT_IN_MAPS[name]
            return cls.parse(text.replace(" ", "\n"), own_slip if slip is None else slip)
        if not Path(name).exists():
            raise BadInputError(f"map '{name}' is neither a file nor {', '.join(BUILT_IN_MAPS)}")
        slip = checks.number("slip", USUAL_SLIP if slip is None else slip, 0, 1)
        text = read_text(Path(name))
        try:
            return cls.parse(text, slip)
        except BadInputError as error:
            raise BadInputError(f"{name}: {error}") from None

    @classmethod
    def parse(cls, text: str, slip: float = USUAL_SLIP) -> Self:
        lines = list(enumerate((line.rstrip() for line in text.rstrip().splitlines()), 1))
        while lines and not lines[0][1]:
            del lines[0]
        if not lines:
            raise BadInputError("the map is empty")
        _check_lines(lines)
        world = cls(tuple(line.upper() for _, line in lines), checks.number("slip", slip, 0, 1))
        if (states := len(world.cells) << len(world.flags)) > MAX_STATES:
            raise BadInputError(
                f"{len(world.cells):,} open cells and {len(world.flags)} flags make {states:,} "
                f"states, past the limit of {MAX_STATES:,}"
            )
        return world

    @cached_property
    def grid(self) -> NDArray[np.str_]:
        return np.array([list(row) for row in self.rows])

    @cached_property
    def cells(self) -> NDArray[np.int64]:
        """The row and column of each cell that is not a wall."""
        return np.argwhere(self.grid != "#")

    @cached_property
    def kinds(self) -> NDArray[np.str_]:
        return np.asarray(self.grid[self.grid != "#"])

    @cached_property
    def flags(self) -> NDArray[np.int64]:
        return np.flatnonzero(self.kinds == "F")

    @cached_property
    def mdp(self) -> Mdp:
        count = len(self.cells)
        numbers = np.full(np.add(self.grid.shape, 2), -1)  # with a border of walls
        numbers[1:-1, 1:-1][self.grid != "#"] = np.arange(count)
        ahead = np.stack([numbers[tuple((self.cells + 1 + move).T)] for move in MOVES], axis=1)
        here = np.arange(count)[:, None, None]
        # Each action's outcomes: straight on, then a slip to either side.
        entered = ahead[:, [[way, (way + 1) % 4, (way - 1) % 4] for way in range(4)]]
        entered = np.where(entered < 0, here, entered)

        flag_bits = np.zeros(count, int)
        flag_bits[self.flags] = 1 << np.arange(len(self.flags))
        masks = np.arange(1 << len(self.flags))
        held = masks[:, None, None, None] | flag_bits[entered]
        prizes = np.array([int(mask).bit_count() if len(self.flags) else 1 for mask in masks])
        ends = self.kinds[entered] == "G"
        trapped = (self.kinds[entered] == "T") & (entered != here)
        shape = (len(masks) * count, 4, 3)
        start = np.zeros(shape[0])
        start[np.flatnonzero(self.kinds == "S")] = 1
        return Mdp(
            np.ascontiguousarray(np.where(ends, END, held * count + entered).reshape(shape), "i4"),
            np.tile([1 - self.slip, self.slip / 2, self.slip / 2], (*shape[:2], 1)),
            np.ascontiguousarray((ends * prizes[held] + trapped * TRAP_REWARD).reshape(shape)),
            start,
        )

    @cached_property
    def features(self) -> NDArray[np.int64]:
        """For each state: its row, its column, and a 0 or 1 for each flag."""
        masks, cells = np.divmod(np.arange(self.mdp.state_count), len(self.cells))
        return np.hstack([self.cells[cells], masks[:, None] >> np.arange(len(self.flags)) & 1])

    def intended_route(self, policy: NDArray[np.int64]) -> list[int]:
        """The states that a policy passes through if it never slips, until it ends or loops."""
        route: dict[int, None] = {}
        state = int(self.mdp.start.argmax())
        while state != END and state not in route:
            route[state] = None
            state = int(self.mdp.next_states[state, policy[state], 0])
        return list(route)

    def stages(self, policy: NDArray[np.int64]) -> Iterator[tuple[str, slice]]:
        """A title and the states for each set of flags that the intended route holds."""
        count = len(self.cells)
        for mask in dict.fromkeys(state // count for state in self.intended_route(policy)):
            title = (
                f"Holding {mask.bit_count()} of {len(self.flags)} flags" if self.flags.size else ""
            )
            yield title, slice(mask * count, (mask + 1) * count)


def _check_lines(lines: list[tuple[int, str]]) -> None:
    first_number, width = lines[0][0], len(lines[0][1])
    seen = dict.fromkeys("SGFT#.", 0)
    for number, line in lines:
        for column, character in enumerate(line, 1):
            where, kind = f"line {number}, column {column}", character.upper()
            if kind not in seen or not character.isascii():
                raise BadInputError(f"{where}: unknown character {character!r}; use S G F T # .")
            seen[kind] += 1
            if seen["S"] > 1:
                raise BadInputError(f"{where}: a second start (S)")
            if seen["F"] > MAX_FLAGS:
                raise BadInputError(f"{where}: too many flags, since the limit is {MAX_FLAGS}")
        if len(line) != width:
            raise BadInputError(
                f"line {number}: ragged row of {len(line)} cells, where line {first_number} "
                f"has {width}"
            )
    for kind, name in (("S", "start"), ("G", "goal")):
        if not seen[kind]:
            raise BadInputError(f"lines {first_number} to {lines[-1][0]} have no {name} ({kind})")
