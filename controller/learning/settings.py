"""The learner's settings, their limits and the presets."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from gibbsarm.controller import checks
from gibbsarm.controller.checks import bounded
from gibbsarm.controller.errors import BadInputError

MAX_STATE_DIMENSIONS = 512
MAX_ACTION_DIMENSIONS = 128
MAX_MEMORY_BYTES = 512 * 2**20


@dataclass(frozen=True)
class Settings:
    """docs/controller.md explains each setting.

    A saved file that lacks a setting gets the value here, so these must never change.
    """

    layout: str = "tables"
    tiles: int = bounded(2048, 1, 2**18)
    hit_probability: float = bounded(0.1, 1e-4, 0.9)
    min_tile_order: int = bounded(1, 1, 16)
    max_tile_order: int = bounded(4, 1, 16)
    state_bins: int = bounded(64, 2, 256)
    action_bins: int = bounded(7, 2, 64)
    smoothing: float = bounded(0.7, 0, 1)
    coupling: float = bounded(0.3, 0, 10)
    sweeps: int = bounded(4, 1, 10_000)
    target_sweeps: int = bounded(2, 0, 100)
    temperature: float = bounded(0.5, 0, 1e6)
    width: float = bounded(0.0, 0, 1e12)
    discount: float = bounded(0.95, 0, 1)
    step_size: float = bounded(0.2, 0, 2)
    averaging: float = bounded(0.05, 1e-4, 1)
    baseline_lessons: int = bounded(0, 0, 10**9)
    replay_size: int = bounded(32_768, 0, 2**24)
    replay_updates: int = bounded(32, 0, 10_000)

    def __post_init__(self) -> None:
        checks.choice("layout", self.layout, ("tables", "plain"))
        checks.check_bounds(self)
        if self.min_tile_order > self.max_tile_order:
            raise BadInputError("min_tile_order must not be above max_tile_order")
        if self.replay_updates and not self.replay_size:
            raise BadInputError("replay_updates needs a replay_size above 0; or set both to 0")

    def changed(self, changes: dict[str, Any]) -> "Settings":
        checks.check_names(changes, [field.name for field in dataclasses.fields(self)])
        return dataclasses.replace(self, **changes)

    def check_size(self, state_dimensions: int, action_dimensions: int) -> None:
        """Refuse what would not fit, before any of it is allocated."""
        for kind, count, most in (
            ("state", state_dimensions, MAX_STATE_DIMENSIONS),
            ("action", action_dimensions, MAX_ACTION_DIMENSIONS),
        ):
            if count > most:
                raise BadInputError(f"{count:,} {kind} dimensions is past the limit of {most}")
        dimensions, bins = state_dimensions, self.state_bins
        if self.layout == "tables":
            pairs = action_dimensions * (action_dimensions - 1) // 2
            weight_bytes = 8 * (action_dimensions * self.action_bins + pairs + 8)
            index_copies = 1
        else:
            dimensions, bins = dimensions + action_dimensions, max(bins, self.action_bins)
            weight_bytes = 8 + self.max_tile_order * 8 * (self.action_bins + 16)
            index_copies = 1 + self.max_tile_order
        tile_bytes = weight_bytes + dimensions * (2 + index_copies * bins / 8)
        transition_bytes = 2 * state_dimensions + 4 * action_dimensions + 5
        needed = self.tiles * tile_bytes + self.replay_size * transition_bytes
        if needed > MAX_MEMORY_BYTES:
            raise BadInputError(
                f"these settings need about {needed / 2**20:,.0f} MB, past the limit of "
                f"{MAX_MEMORY_BYTES // 2**20} MB: use fewer tiles or a smaller replay_size"
            )


PRESETS = ("default", "paper")
PAPER = Settings(
    layout="plain",
    tiles=200,
    min_tile_order=2,
    max_tile_order=4,
    state_bins=10,
    action_bins=10,
    sweeps=40,
    target_sweeps=0,
    temperature=0.4,
    discount=0.9,
    step_size=0.2,
    averaging=1.0,
    replay_size=0,
    replay_updates=0,
)


def default_settings(state_dimensions: int, action_dimensions: int) -> Settings:
    """More states need more and finer tiles. More actions need wider tables, so fewer of each."""
    action_bins = 15 if action_dimensions <= 2 else 9 if action_dimensions <= 4 else 7
    table_size = action_dimensions * (action_bins + (action_dimensions - 1) / 2)
    return Settings(
        tiles=max(min(1024 * 2**state_dimensions, 8192, int(2**20 / table_size)), 1024),
        hit_probability=0.1 if state_dimensions == 1 else 0.04,
        min_tile_order=2,
        max_tile_order=6,
        action_bins=action_bins,
        smoothing=0.97,
        temperature=0.15,
        discount=0.97,
        baseline_lessons=1000,
    )
