"""Random tiles, drawn once, and the bit sets that find them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller.learning.settings import Settings
from gibbsarm.controller.numerics import Random, exp, log

SIZE_SPREAD = 0.3


@dataclass(frozen=True)
class Tiles:
    """Tile t covers bins first[t, d] to last[t, d] of dimension d, both included."""

    first: NDArray[np.uint8]
    last: NDArray[np.uint8]

    def index(self, bins: int, words: int) -> NDArray[np.uint64]:
        """For each dimension and bin, the tiles that cover it, as bits in 64-bit words."""
        count, dimensions = self.first.shape
        index = np.zeros((dimensions, bins, words * 8), np.uint8)
        each_bin = np.arange(bins)[:, None]
        for dimension in range(dimensions):
            covered = (self.first[:, dimension] <= each_bin) & (each_bin <= self.last[:, dimension])
            index[dimension, :, : (count + 7) // 8] = np.packbits(covered, 1, bitorder="little")
        return index.view(np.uint64)


def tiled_bins(settings: Settings, state_dimensions: int, action_dimensions: int) -> list[int]:
    """The number of bins on each dimension that tiles cut."""
    action_bins = [settings.action_bins] * action_dimensions if settings.layout == "plain" else []
    return [settings.state_bins] * state_dimensions + action_bins


def draw_tiles(settings: Settings, bins: Sequence[int], seed: int) -> Tiles:
    """Tiles that every point, edges included, hits with mean probability `hit_probability`."""
    random = Random(seed, "tiles")
    count, dimensions = settings.tiles, len(bins)
    most = min(settings.max_tile_order, dimensions)
    fewest = min(settings.min_tile_order, most)
    orders = fewest + (random.uniform(count) * (most - fewest + 1)).astype(np.int64)
    roots = [exp(log(settings.hit_probability) / order) for order in range(1, most + 1)]
    coverage = np.array(roots)[orders - 1]

    first = np.zeros((count, dimensions), np.uint8)
    last = np.zeros_like(first)
    still_needed = orders.copy()
    for dimension, bin_count in enumerate(bins):
        # Selection sampling: every set of `order` dimensions is equally likely.
        cut = random.uniform(count) * (dimensions - dimension) < still_needed
        still_needed -= cut
        starts, ends = _draw_intervals(random, coverage, bin_count)
        first[:, dimension] = np.where(cut, starts, 0)
        last[:, dimension] = np.where(cut, ends, bin_count - 1)
    return Tiles(first, last)


def _draw_intervals(
    random: Random, coverage: NDArray[np.float64], bins: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Intervals may overhang, so one of w bins covers any bin with chance w / (bins + w - 1)."""
    count = len(coverage)
    spread = np.minimum(SIZE_SPREAD * np.minimum(coverage, 1 - coverage), coverage - 1 / bins)
    chance = np.maximum(coverage + spread.clip(0) * (2 * random.uniform(count) - 1), 1 / bins)
    narrow = np.maximum(np.floor(chance * (bins - 1) / (1 - chance)), 1)
    below, above = narrow / (bins + narrow - 1), (narrow + 1) / (bins + narrow)
    widths = narrow + (random.uniform(count) * (above - below) < chance - below)
    starts = np.floor(random.uniform(count) * (bins + widths - 1)) - (widths - 1)
    return starts.clip(0), (starts + widths - 1).clip(None, bins - 1)
