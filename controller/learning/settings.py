"""The learner's settings, their limits and the presets."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from gibbsarm.controller import checks
from gibbsarm.controller.checks import bounded
from gibbsarm.controller.errors import BadInputError

LAYOUTS = ("smooth", "tables", "plain")
MOST_MODELLED_DIMENSIONS = 64


@dataclass(frozen=True)
class Settings:
    """docs/settings.md explains each setting.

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
    state_share: float = bounded(2.0, 0.1, 100)
    sweeps: int = bounded(4, 1, 10_000)
    target_sweeps: int = bounded(2, 0, 100)
    temperature: float = bounded(0.5, 0, 1e6)
    width: float = bounded(0.0, 0, 1e12)
    hold_chance: float = bounded(0.0, 0, 1)
    discount: float = bounded(0.95, 0, 1)
    step_size: float = bounded(0.2, 0, 2)
    gap_widening: float = bounded(0.0, 0, 0.95)
    averaging: float = bounded(0.05, 1e-4, 1)
    settling: float = bounded(1.0, 1, 1000)
    targets: str = "averaged"
    baseline_lessons: int = bounded(0, 0, 10**9)
    mixed_hope: float = bounded(1.0, 0, 1)
    replay_size: int = bounded(32_768, 0, 2**24)
    replay_updates: int = bounded(32, 0, 10_000)
    replay_stretch: int = bounded(1, 1, 1000)
    trace_decay: float = bounded(0.0, 0, 1)
    recent_share: float = bounded(0.0, 0, 1)
    imagined_share: float = bounded(0.0, 0, 1)
    model_features: int = bounded(192, 1, 1024)
    longest_delay: int = bounded(4, 0, 16)

    def __post_init__(self) -> None:
        checks.choice("layout", self.layout, LAYOUTS)
        checks.choice("targets", self.targets, ("averaged", "latest"))
        checks.check_bounds(self)
        if self.min_tile_order > self.max_tile_order:
            raise BadInputError("min_tile_order must not be above max_tile_order")
        if self.replay_updates and not self.replay_size:
            raise BadInputError("replay_updates needs a replay_size above 0; or set both to 0")
        if self.imagined_share and self.layout == "plain":
            raise BadInputError('imagined_share needs the "smooth" or the "tables" layout')

    @property
    def imagines(self) -> bool:
        return bool(self.imagined_share and self.replay_updates)

    @property
    def has_curves(self) -> bool:
        """Fully smoothed, a table is a parabola, and smooth tiles store it as one."""
        return self.layout == "smooth" and self.smoothing == 1

    def unpaired_weights(self, actions: int) -> int:
        """In a tile's row, before those for pairs of action dimensions."""
        return 1 + 2 * actions if self.has_curves else actions * self.action_bins

    def changed(self, changes: dict[str, Any]) -> "Settings":
        checks.check_names(changes, [field.name for field in dataclasses.fields(self)])
        most = changes.get("max_tile_order")
        if isinstance(most, int) and 1 <= most < self.min_tile_order:
            changes = {"min_tile_order": int(most)} | changes
        return dataclasses.replace(self, **changes)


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


def default_settings(state_dimensions: int, action_dimensions: int, layout: str) -> Settings:
    """Each layout has its own."""
    defaults = _smooth_defaults if layout == "smooth" else _box_defaults
    return defaults(state_dimensions, action_dimensions)


def _smooth_defaults(state_dimensions: int, action_dimensions: int) -> Settings:
    """Many actions need cooler draws, and have long rows, so fewer tiles and updates."""
    has_long_rows = action_dimensions > 16
    is_modelled = state_dimensions + action_dimensions <= MOST_MODELLED_DIMENSIONS
    return Settings(
        layout="smooth",
        tiles=1024 if has_long_rows else 2048,
        hit_probability=0.15,
        min_tile_order=4,
        max_tile_order=7,
        action_bins=31 if action_dimensions <= 3 else 15,
        smoothing=1,
        state_share=8,
        sweeps=2,
        temperature=0.35 if action_dimensions <= 5 else 0.15,
        hold_chance=0.05,
        discount=0.97,
        step_size=0.05,
        gap_widening=0.65,
        averaging=0.001,
        settling=8,
        targets="latest",
        baseline_lessons=1000,
        mixed_hope=0,
        replay_size=32_768 if state_dimensions <= 128 else 8192,
        replay_updates=32 if has_long_rows else 128,
        replay_stretch=12,
        trace_decay=0.55,
        recent_share=0.25,
        imagined_share=0.75 if is_modelled else 0,
    )


def _box_defaults(state_dimensions: int, action_dimensions: int) -> Settings:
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
