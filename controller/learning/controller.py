"""The public `Controller`."""

import dataclasses
import hashlib
import os
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gibbsarm.controller import checks
from gibbsarm.controller.checkpoint import Checkpoint
from gibbsarm.controller.errors import BadInputError
from gibbsarm.controller.learning.cost import Cost
from gibbsarm.controller.learning.frontend import Frontend, as_vector
from gibbsarm.controller.learning.learner import Learner
from gibbsarm.controller.learning.settings import (
    LAYOUTS,
    PAPER,
    PRESETS,
    Settings,
    default_settings,
)
from gibbsarm.controller.learning.tiles import Bumps, Tiles, new_tiles

MAX_SEED = 2**63 - 1
RANGE_NAMES = ("state_low", "state_high", "action_low", "action_high")


class Controller(Frontend):
    """Q-learning on random tiles, with actions drawn by Gibbs sampling.

    States and actions are in your own units. `settings` override those of the preset. The same
    seed and inputs give the same actions and weights, bit for bit. Use it from one thread at a
    time.
    """

    def __init__(
        self,
        state_low: ArrayLike,
        state_high: ArrayLike,
        action_low: ArrayLike,
        action_high: ArrayLike,
        seed: int = 0,
        *,
        preset: str = "default",
        **settings: Any,
    ) -> None:
        usual = PAPER
        if checks.choice("preset", preset, PRESETS) == "default":
            states, actions = as_vector("state_low", state_low), as_vector("action_low", action_low)
            layout = checks.choice("layout", settings.get("layout", "smooth"), LAYOUTS)
            usual = default_settings(max(len(states), 1), max(len(actions), 1), layout)
        ranges = [state_low, state_high, action_low, action_high]
        self._assemble(ranges, seed, usual.changed(settings), None)

    def _assemble(
        self,
        ranges: list[ArrayLike],
        seed: int,
        settings: Settings,
        tiles: Tiles | Bumps | None,
        *,
        is_new: bool = True,
    ) -> None:
        self.state_low, self.state_high = checked_range("state", *ranges[:2])
        self.action_low, self.action_high = checked_range("action", *ranges[2:])
        self.seed = checks.whole_number("seed", seed, 0, MAX_SEED)
        self.settings = settings
        states, actions = len(self.state_low), len(self.action_low)
        if is_new:  # what was once saved must always open
            Cost(settings, states, actions).check()
        self.tiles = tiles or new_tiles(settings, states, actions, self.seed)

        spans = (self.action_high - self.action_low)[:, None]
        steps = np.arange(settings.action_bins)
        action_values = self.action_low[:, None] + spans * steps / steps[-1]
        action_values[:, -1] = self.action_high
        action_values.flags.writeable = False
        low, high = self.state_low.copy(), self.state_high.copy()
        super().__init__(
            Learner(settings, self.tiles, low, high, actions, self.seed), action_values
        )

    def with_tiles(self, tiles: Tiles | Bumps) -> Self:
        """An untrained controller like this one, on other tiles of the same kind."""
        shapes = [{k: v.shape[1:] for k, v in vars(each).items()} for each in (tiles, self.tiles)]
        if shapes[0] != shapes[1]:
            raise BadInputError(f"each of these tiles must have the shape {shapes[1]}")
        controller = type(self).__new__(type(self))
        ranges = [getattr(self, name) for name in RANGE_NAMES]
        settings = self.settings.changed({"tiles": len(tiles)})
        controller._assemble(ranges, self.seed, settings, tiles)
        return controller

    @property
    def clipped_states(self) -> int:
        """How many states given to `act`, `learn` and `step` were outside the range."""
        return int(self.learner.state["progress"]["clipped_states"][0])

    @property
    def doubted_rewards(self) -> int:
        """How many rewards were so far beyond all before them that they were cut down."""
        return self.learner.screen.doubts

    @property
    def td_error(self) -> float:
        """Target less value, for the last transition given to `learn` or `step`."""
        return self.learner.td_error

    @property
    def model_trust(self) -> float:
        """From 0 to 1: how far imagined practice now takes the place of replay."""
        return self.learner.imagination.trust() if self.learner.imagination else 0.0

    @property
    def action_delay(self) -> int:
        """How many steps late it has found its actions to show."""
        return int(self.learner.state.get("delay", np.zeros(1))[0])

    @property
    def memory_bytes(self) -> int:
        """The size of the arrays that the controller holds. It never changes."""
        arrays = [*self.checkpoint().arrays.values(), *self.learner.buffers]
        return sum(array.nbytes for array in arrays)

    @property
    def weights_sha256(self) -> str:
        digest = hashlib.sha256()
        for name in ("weights", "averaged"):
            if name in self.learner.state:
                digest.update(self.learner.state[name].tobytes())
        return digest.hexdigest()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write everything needed to carry on. The old file survives a crash in mid-save."""
        self.check_health()
        self.checkpoint().write(path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Open a saved controller, or the one in a run's checkpoint."""
        return cls.from_checkpoint(Checkpoint.read(path))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_checkpoint, (self.checkpoint(),)

    def checkpoint(self) -> Checkpoint:
        """The controller's description, and its arrays themselves rather than copies."""
        description = {name: getattr(self, name).tolist() for name in RANGE_NAMES}
        description |= {"seed": self.seed, "settings": dataclasses.asdict(self.settings)}
        checkpoint = Checkpoint({"controller": description})
        checkpoint.add("tiles", vars(self.tiles))
        checkpoint.add("learner", self.learner.state)
        return checkpoint

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint) -> Self:
        saved = checkpoint.description["controller"]
        controller, settings = cls.__new__(cls), Settings().changed(saved["settings"])
        controller._assemble(
            [saved[name] for name in RANGE_NAMES],
            saved["seed"],
            settings,
            (Bumps if settings.layout == "smooth" else Tiles)(**checkpoint.part("tiles")),
            is_new=False,
        )
        # Files from before 0.5.0 have no screen, which then starts afresh.
        fresh = {"learner/reward_screen": controller.learner.screen.state}
        Checkpoint({}, fresh | checkpoint.arrays).restore("learner", controller.learner.state)
        return controller


def checked_range(
    kind: str, low_values: ArrayLike, high_values: ArrayLike
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    low = as_vector(f"{kind}_low", low_values).copy()
    high = as_vector(f"{kind}_high", high_values).copy()
    if len(low) != len(high) or not len(low):
        raise BadInputError(
            f"{kind}_low and {kind}_high must have the same length, at least 1: "
            f"they have {len(low)} and {len(high)}"
        )
    for index, (start, end) in enumerate(zip(low.tolist(), high.tolist(), strict=True)):
        where = f"the range of {kind}[{index}], {start:g} to {end:g},"
        # Gymnasium marks some unbounded ranges with the largest 32-bit float.
        if not (abs(start) < 1e30 and abs(end) < 1e30):
            raise BadInputError(f"{where} must be finite: give the range that matters")
        if start >= end:
            raise BadInputError(f"{where} is empty: low must be below high")
    low.flags.writeable = high.flags.writeable = False
    return low, high
