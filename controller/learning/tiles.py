"""Random tiles, drawn once: boxes, with the bit sets that find them, and smooth bumps."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gibbsarm.controller.learning.settings import Settings
from gibbsarm.controller.numerics import Random, exp, log

SIZE_SPREAD = 0.3
BAND = 16  # as in kernels.h
WIDEST_RADIUS = 5.0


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

    def everywhere(self) -> "Tiles":
        """As many tiles, each of which covers every state."""
        first = np.zeros_like(self.first)
        return Tiles(first, first + self.last.max(axis=0))

    def __len__(self) -> int:
        return len(self.first)


@dataclass(frozen=True)
class Bumps:
    """Ellipsoids, in bands of BAND that cut the same dimensions. Ranges are about -1 to 1."""

    orders: NDArray[np.uint8]  # [band]: how many cuts it has
    dimensions: NDArray[np.int32]  # [cut], band after band
    cuts: NDArray[np.float32]  # [cut, 2, BAND]: the centres, then 1 over the radii

    def everywhere(self) -> "Bumps":
        return Bumps(self.orders, self.dimensions, np.zeros_like(self.cuts))

    def __len__(self) -> int:
        return len(self.orders) * BAND


def new_tiles(settings: Settings, states: int, actions: int, seed: int) -> Tiles | Bumps:
    if settings.layout == "smooth":
        return draw_bumps(settings, states, seed)
    action_bins = [settings.action_bins] * actions if settings.layout == "plain" else []
    return draw_tiles(settings, [settings.state_bins] * states + action_bins, seed)


def draw_bumps(settings: Settings, dimensions: int, seed: int) -> Bumps:
    random, bands = Random(seed, "tiles"), math.ceil(settings.tiles / BAND)
    most = min(settings.max_tile_order, dimensions)
    fewest = min(settings.min_tile_order, most)
    # In rising order, so that the processor can predict the kernel's loop.
    orders = fewest + np.arange(bands) * (most - fewest + 1) // bands
    shuffled = random.uniform(bands, dimensions).argsort(kind="stable")[:, :most]
    cut = shuffled[np.arange(most) < orders[:, None]]
    by_order = [_radius(order, settings.hit_probability) for order in range(1, most + 1)]
    radii = np.repeat(np.array(by_order)[orders - 1], orders)[:, None]
    centres = (2 * random.uniform(len(cut), BAND) - 1) * (1 + radii / 2)
    radii = radii * (1 + SIZE_SPREAD * (2 * random.uniform(len(cut), BAND) - 1))
    cuts = np.stack([centres, 1 / radii], axis=1)
    return Bumps(orders.astype(np.uint8), cut.astype(np.int32), cuts.astype(np.float32))


def _radius(order: int, hit_probability: float) -> float:
    """Of a ball that fills this share of the cube of centres, whose side is 2 + the radius."""
    unit_ball = (1 + order % 2) * math.prod(math.tau / k for k in range(order, 1, -2))
    ratio = exp(log(hit_probability / unit_ball) / order)
    return 2 * ratio / max(1 - ratio, 2 * ratio / WIDEST_RADIUS)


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
